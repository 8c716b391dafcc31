package cli

import (
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/fleet"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

type checked struct {
	Name     string `json:"name"`
	Group    string `json:"connectionGroup,omitempty"`
	OK       bool   `json:"ok"`
	Disabled bool   `json:"disabled,omitempty"`
	Millis   int64  `json:"ms"`
	Error    string `json:"error,omitempty"`
}

type checkReport struct {
	OK          bool      `json:"ok"`
	Error       string    `json:"error,omitempty"`
	Source      string    `json:"source,omitempty"`
	Connections []checked `json:"connections"`
	Warnings    []string  `json:"warnings,omitempty"`
	failed      int
}

func (a *app) check() error {
	report := a.checkAll(a.fleet.Current())
	if a.JSON {
		fmt.Fprintf(a.stdout, "%s\n", result.JSON(report))
	} else {
		a.printCheck(report)
	}
	if !report.OK {
		return errReported
	}
	return nil
}

func (a *app) checkAll(snapshot *fleet.Snapshot) checkReport {
	if snapshot.Err != nil {
		return checkReport{Error: snapshot.Err.Error(), Connections: []checked{}}
	}
	report := checkReport{Source: snapshot.Location.String(), Warnings: snapshot.Warnings}
	report.Connections = fleet.Each(snapshot.Entries, fleet.MaxParallel, func(entry *config.Entry) checked {
		start := time.Now()
		err := a.ping(snapshot, entry.Name)
		c := checked{Name: entry.Name, Group: entry.Group, OK: err == nil, Millis: time.Since(start).Milliseconds()}
		if err != nil {
			c.Error = err.Error()
		}
		return c
	})
	for _, d := range snapshot.Disabled {
		report.Connections = append(report.Connections, checked{Name: d.Name, Group: d.Group, Disabled: true, Error: d.Reason})
	}
	for _, c := range report.Connections {
		if !c.OK {
			report.failed++
		}
	}
	if len(report.Connections) == 0 {
		report.Error = report.Source + " has no entries yet"
	}
	report.OK = report.failed == 0 && report.Error == ""
	return report
}

func (a *app) ping(snapshot *fleet.Snapshot, name string) error {
	instance, err := snapshot.Lookup(name)
	if err != nil {
		return err
	}
	pool, err := instance.Pool()
	if err != nil {
		return err
	}
	defer pool.Retire()
	_, _, err = engine.ReadOne(a.ctx, pool, "", engine.BuiltIn{SQL: "SELECT 1;"})
	return err
}

func (a *app) printCheck(report checkReport) {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, c := range report.Connections {
		switch {
		case c.OK:
			fmt.Fprintf(table, "OK\t%s\t%s\t%d ms\n", c.Name, c.Group, c.Millis)
		case c.Disabled:
			fmt.Fprintf(table, "FAIL\t%s\t%s\tdisabled: %s\n", c.Name, c.Group, c.Error)
		default:
			fmt.Fprintf(table, "FAIL\t%s\t%s\t%s\n", c.Name, c.Group, c.Error)
		}
	}
	_ = table.Flush()
	for _, warning := range report.Warnings {
		fmt.Fprintln(a.stdout, "warning:", warning)
	}
	if report.Error != "" {
		fmt.Fprintln(a.stdout, report.Error)
		return
	}
	fmt.Fprintf(a.stdout, "\n%d of %d connections work (%s)\n", len(report.Connections)-report.failed, len(report.Connections), report.Source)
}
