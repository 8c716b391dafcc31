package sqlserver

import (
	"slices"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/check"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
)

// A view may give nothing for some databases, and no error either. This file names those under notRun.

func skipDatabases(d *check.Diagnosis, names []string, why string, rules ...string) {
	if len(names) == 0 {
		return
	}
	for _, rule := range rules {
		d.Skip(rule, "skipped "+finding.List(names, 20)+": "+why)
	}
}

func (h *instance) nameUnreadStores(d *check.Diagnosis) {
	var names []string
	for _, store := range h.Stores {
		if h.shouldRecord(store) && store.Options.Actual == "" {
			names = append(names, h.database(store.DatabaseID).Name)
		}
	}
	why := "not readable here, or needs VIEW DATABASE STATE"
	if h.CutShort != "" {
		why = h.CutShort
	}
	skipDatabases(d, names, why, "query-store-state")
}

func (h *instance) nameUnchecked(d *check.Diagnosis) {
	if managedByAzure(h.Facts) != "" || noCheckDates(h) != "" {
		return
	}
	var names []string
	for _, database := range h.online() {
		if database.CheckedDays == nil && database.Name != tempdb {
			names = append(names, database.Name)
		}
	}
	skipDatabases(d, names, "closed, or not readable here", "no-checkdb")
}

func (h *instance) nameUnsizedLogs(d *check.Diagnosis) {
	if !logsProbe.Answered(h.Facts) {
		return
	}
	sized := map[int]bool{}
	for _, log := range h.Logs {
		sized[log.DatabaseID] = log.SizeKB > 0
	}
	var names []string
	for _, database := range h.online() {
		if !sized[database.ID] {
			names = append(names, database.Name)
		}
	}
	skipDatabases(d, names, "closed, or a secondary", "log-held", "many-vlfs")
}

// nameHiddenDatabases finds them by their log files. A snapshot is not listed either, but it has no log.
func (h *instance) nameHiddenDatabases(d *check.Diagnosis) {
	if !databasesProbe.Answered(h.Facts) {
		return
	}
	var names []string
	for _, file := range h.Files {
		if file.IsLog && h.databases[file.DatabaseID] == nil && file.DatabaseID < resourceDatabase {
			names = append(names, h.database(file.DatabaseID).Name)
		}
	}
	skipDatabases(d, slices.Compact(names), "hidden from this login, as offline ones are", "database-offline")
}
