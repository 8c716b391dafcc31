package diagnose

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/tsql"
)

// HealthChecks are the checks of Health, in the order of the docs.
var HealthChecks = slices.Concat(recoveryChecks, availabilityChecks, settingChecks, fileChecks, pressureChecks, agentAndSecurityChecks)

// instance is the facts about a server. Each list is one probe's rows.
type instance struct {
	server
	machine   machine
	settings  map[string]float64
	counters  map[string]float64
	databases []database
	byID      map[int]*database
	backups   []backup
	suspects  []suspect
	replicas  []replica
	dumps     []struct{ AgeDays float64 }
	stores    []queryStore
	files     []file
	fileIO    []fileIO
	volumes   []volume
	logs      []logUse
	waits     []wait
	jobs      []job
	sysadmins []struct{ Name string }
}

type machine struct{ CPUs, MemoryKB, UptimeDays float64 }

type database struct {
	ID, Compatibility                            int
	Name, State, Recovery, PageVerify, LogHeldBy string
	ReadOnly, AutoShrink, AutoClose, Trustworthy bool
	CreatesStatistics, UpdatesStatistics         bool
	Replicated                                   bool
	AgeDays                                      float64
	CheckedDays                                  *float64
}

const tempdb = "tempdb"

func (d *database) isSystem() bool {
	return slices.Contains([]string{"master", "model", "msdb", tempdb}, d.Name)
}

func (d *database) alter(action string) string {
	return "ALTER DATABASE " + tsql.Quote(d.Name) + " " + action + ";"
}

type backup struct {
	DatabaseID int
	Type, Path string
	AgeDays    float64
}

type suspect struct{ DatabaseID, Pages int }

type replica struct {
	DatabaseID            int
	Server, Health, State string
	SendKB, RedoKB        float64
}

type queryStore struct {
	DatabaseID, Reason       int
	Enabled, Accessible      bool
	Desired, Actual          string
	LimitMB, IntervalMinutes float64
}

type fileID struct{ DatabaseID, FileID int }

type file struct {
	DatabaseID, FileID, GrowthPercent int
	Name, Path                        string
	IsLog                             bool
	SizeKB                            float64
}

type fileIO struct {
	DatabaseID, FileID                     int
	Reads, ReadMS, Writes, WriteMS, SizeKB float64
}

type volume struct {
	Mount, SampleFile string
	TotalKB, FreeKB   float64
}

type logUse struct {
	DatabaseID                     int
	VirtualFiles, SizeKB, ActiveKB float64
}

type wait struct {
	Type                string
	MS, SignalMS, Tasks float64
}

type job struct {
	Name, Message    string
	Notifies, Failed bool
	RunDate          int
}

type namedValue struct {
	Name  string
	Value float64
}

func byName(rows []namedValue) map[string]float64 {
	values := map[string]float64{}
	for _, row := range rows {
		values[row.Name] = row.Value
	}
	return values
}

func (h *instance) database(id int) *database {
	if h.byID == nil {
		h.byID = map[int]*database{}
		for i := range h.databases {
			h.byID[h.databases[i].ID] = &h.databases[i]
		}
	}
	if d := h.byID[id]; d != nil {
		return d
	}
	return &database{Name: fmt.Sprint("database ", id)}
}

// eachOnline makes a check of a test for one database.
func eachOnline(test func(*instance, *database, found)) func(*instance, found) {
	return func(h *instance, report found) {
		for i := range h.databases {
			if d := &h.databases[i]; d.State == "ONLINE" {
				test(h, d, report)
			}
		}
	}
}

// Health runs every health check on the source's server.
func Health(ctx context.Context, reader catalog.Reader) (*Report, error) {
	s, err := begin(ctx, reader)
	if err != nil {
		return nil, err
	}
	report := new(Report)
	h := s.readInstance(ctx, report)
	judge(HealthChecks, h, s.failed, report)
	if s.failed["machine"] == "" {
		report.note("Version %s, up for %s.", s.server.Version, days(h.machine.UptimeDays))
	}
	if !s.server.SeesDatabases && s.server.Edition != azureDatabase {
		report.skip("other databases", "needs GRANT VIEW ANY DATABASE TO "+s.Grantee)
	}
	return report, context.Cause(ctx)
}

func (s *survey) readInstance(ctx context.Context, report *Report) *instance {
	h := &instance{server: s.server}
	s.ruleOut(s.server.managed(), "Azure manages this", "backups", "checkdb", "hardware", "dumps", "volumes", "replicas")
	s.ruleOut(s.server.Edition == azureDatabase, "Azure SQL Database has no such view", "files", "jobs", "suspect_pages", "sysadmins", "logs")
	s.ruleOut(!s.server.SeesDefinitions, "needs GRANT VIEW ANY DEFINITION TO "+s.Grantee, "files", "volumes", "sysadmins")
	s.ruleOut(s.server.major() < 13, "needs SQL Server 2016 SP2", "logs", "query_stores")

	var machines []machine
	var settings, counters []namedValue
	state, inMsdb := s.serverState(), func(table string) string { return "SELECT on msdb.dbo." + table }
	for _, p := range []struct {
		name, needs string
		into        any
	}{
		{"machine", state, &machines}, {"settings", state, &settings}, {"databases", "VIEW ANY DATABASE", &h.databases},
		{"backups", inMsdb("backupset"), &h.backups}, {"suspect_pages", inMsdb("suspect_pages"), &h.suspects},
		{"replicas", state, &h.replicas}, {"dumps", state, &h.dumps}, {"query_stores", "VIEW ANY DATABASE", &h.stores},
		{"files", "VIEW ANY DEFINITION", &h.files}, {"file_io", state, &h.fileIO}, {"volumes", state, &h.volumes}, {"logs", state, &h.logs},
		{"waits", state, &h.waits}, {"counters", state, &counters},
		{"jobs", inMsdb("sysjobs and sysjobhistory"), &h.jobs}, {"sysadmins", "VIEW ANY DEFINITION", &h.sysadmins},
	} {
		s.probe(ctx, p.name, p.needs, nil, p.into)
	}
	h.machine, h.settings, h.counters = first(machines), byName(settings), byName(counters)
	s.ruleOut(len(h.files) == 0, "the server lists no files", "files")
	s.ruleOut(len(counters) == 0, "the server's performance counters are off", "counters")
	s.ruleOut(!slices.ContainsFunc(h.databases, func(d database) bool { return d.CheckedDays != nil }), "needs SQL Server 2016 SP2", "checkdb")
	s.readQueryStores(ctx, h, report)
	return h
}

// readQueryStores asks each database by name, since the view knows only its own.
func (s *survey) readQueryStores(ctx context.Context, h *instance, report *Report) {
	var unread []string
	for i := range h.stores {
		store := &h.stores[i]
		d := h.database(store.DatabaseID)
		if !store.Enabled || d.isSystem() || d.State != "ONLINE" {
			continue
		}
		sql := statement("query_store")
		if h.Edition != azureDatabase { // there, only the current database is listed, and names have two parts
			sql = strings.Replace(sql, "FROM ", "FROM "+tsql.Quote(d.Name)+".", 1)
		}
		var rows []queryStore
		if !store.Accessible || s.run(ctx, sql, nil, &rows) != nil || len(rows) == 0 {
			unread = append(unread, d.Name)
			continue
		}
		rows[0].DatabaseID, rows[0].Enabled = store.DatabaseID, true
		*store = rows[0]
	}
	if unread != nil {
		report.skip("query-store-state", "skipped "+finding.List(unread, 20)+": not readable here, or needs VIEW DATABASE STATE")
	}
}
