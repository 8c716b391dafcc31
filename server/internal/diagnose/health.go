package diagnose

import (
	"context"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

// HealthChecks are the checks of Health, in the order of the docs.
var HealthChecks = slices.Concat(recoveryChecks, availabilityChecks, settingChecks, fileChecks, pressureChecks, agentAndSecurityChecks)

// Health runs every health check on the source's server.
func Health(ctx context.Context, reader catalog.Reader, rule string) (*Diagnosis, error) {
	s, err := begin(ctx, reader)
	if err != nil {
		return nil, err
	}
	report := new(Diagnosis)
	h := s.readInstance(ctx, report)
	judge(HealthChecks, h, s.failed, report)
	if s.failed["machine"] == "" {
		report.note("Version %s, up for %s.", s.server.Version, days(h.machine.UptimeDays))
	}
	if !s.server.SeesDatabases && s.server.Edition != azureDatabase {
		report.skip("other databases", "needs GRANT VIEW ANY DATABASE TO "+s.Grantee)
	}
	report.keepRule(rule)
	return report, nil
}

func (s *survey) readInstance(ctx context.Context, report *Diagnosis) *instance {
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
	h.nameSkipped(s.failed, report)
	return h
}

// nameSkipped names the databases for which a view gave nothing, and no error either.
func (h *instance) nameSkipped(failed map[string]string, report *Diagnosis) {
	var unchecked, unsized, hidden []string
	sized := map[int]bool{}
	for _, log := range h.logs {
		sized[log.DatabaseID] = log.SizeKB > 0
	}
	for _, d := range h.databases {
		if d.State == "ONLINE" && d.CheckedDays == nil && d.Name != tempdb {
			unchecked = append(unchecked, d.Name)
		}
		if d.State == "ONLINE" && !sized[d.ID] {
			unsized = append(unsized, d.Name)
		}
	}
	for _, f := range h.files {
		if d := h.database(f.DatabaseID); f.IsLog && d.State == "" && f.DatabaseID < resourceDatabase { // a snapshot has no log
			hidden = append(hidden, d.Name)
		}
	}
	for _, skipped := range []struct {
		probe, checks, why string
		names              []string
	}{
		{"checkdb", "no-checkdb", "closed, or not readable here", unchecked},
		{"logs", "log-held many-vlfs", "closed, or a secondary", unsized},
		{"databases", "database-offline", "hidden from this login, as offline ones are", slices.Compact(hidden)},
	} {
		for check := range strings.FieldsSeq(skipped.checks) {
			if failed[skipped.probe] == "" && skipped.names != nil {
				report.skip(check, "skipped "+finding.List(skipped.names, 20)+": "+skipped.why)
			}
		}
	}
}

// readQueryStores asks each database by name, since the view knows only its own.
func (s *survey) readQueryStores(ctx context.Context, h *instance, report *Diagnosis) {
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
