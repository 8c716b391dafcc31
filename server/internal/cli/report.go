package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/htmlpage"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/tools"
)

type reportCommand struct {
	Group  string `required:"" placeholder:"NAME" help:"A connectionGroup, * for all, or names with commas between."`
	Output string `short:"o" required:"" placeholder:"FILE.html" help:"The page to write."`
}

func (c *reportCommand) Run(a *app) error {
	if err := htmlpage.CanSave(c.Output); err != nil {
		return err
	}
	health, indexes, err := (&tools.Call{Fleet: a.fleet}).Review(a.ctx, c.Group)
	if err != nil {
		return err
	}
	report := htmlpage.Review{Title: "Server review: " + c.Group, Time: time.Now(), Sources: indexes.Sources}
	for _, source := range health.Sources {
		same := func(other result.Metadata) bool { return other.Connection == source.Connection }
		if !slices.ContainsFunc(report.Sources, same) {
			unaudited := result.Metadata{Connection: source.Connection, Server: source.Server}
			report.Sources = append(report.Sources, unaudited)
		}
	}
	report.Sections = []htmlpage.Section{section("Health", health), section("Indexes", indexes)}
	if len(report.Sources) == 0 {
		reasons := strings.Join(report.Sections[0].Gaps, "\n")
		return fmt.Errorf("no server answered, so no report was written:\n%s", reasons)
	}
	return a.writePage(c.Output, report.Write)
}

func section(title string, d *tools.Diagnosis) htmlpage.Section {
	s := htmlpage.Section{Title: title, Findings: d.Findings, Notes: d.Notes}
	for _, f := range d.Failures {
		s.Gaps = append(s.Gaps, f.Connection+": "+f.Error)
	}
	for _, n := range d.NotRun {
		s.Gaps = append(s.Gaps, fmt.Sprintf("%s: %s (%s)", strings.Join(n.Connections, ", "), strings.Join(n.Checks, ", "), n.Why))
	}
	return s
}
