package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

var recoveryChecks = []Check[instance]{
	check("no-full-backup", "databases backups", "No full backup in 7 days",
		"Schedule full backups, and test a restore.", noFullBackup),
	check("no-log-backup", "databases backups", "Full or bulk-logged recovery, and no log backup in a day",
		"The log grows until it is backed up. Schedule log backups, or use simple recovery if losing a day's work is acceptable.", noLogBackup),
	check("backup-on-data-drive", "databases backups files", "The last full backup is on a Windows drive that holds the database",
		"One failed drive would take both. Back up to other storage.", backupOnDataDrive),
	check("no-checkdb", "databases checkdb", "No clean `DBCC CHECKDB` in 14 days",
		"Corruption can outlive every backup unnoticed. Check weekly, at a quiet time.", eachOnline(noCheckDB)),
	check("suspect-pages", "databases suspect_pages", "Damaged pages are on record",
		"Keep every backup, check the database now, and have the storage examined. Restore rather than repair.", suspectPages),
	check("page-verify", "databases", "Page verification is not `CHECKSUM`",
		"Damage may go unnoticed. Pages gain a checksum as they are next written.", eachOnline(pageVerify)),
}

var availabilityChecks = []Check[instance]{
	check("database-offline", "databases", "A database is not online; other checks skip it",
		"Other checks skip it. If this is not intended, the error log says why.", databaseOffline),
	check("replica-unhealthy", "databases replicas", "An availability replica is not healthy",
		"A failover could lose data, and the primary's log cannot be cleared. Check the replica's error log and endpoint.", replicaUnhealthy),
	check("replica-behind", "databases replicas", "A send or redo queue of 100 MB (1 GB)",
		"Unsent log is lost in a failover, and log not yet redone delays it. Check the network, and readers that block redo.", replicaBehind),
	check("recent-restart", "machine", "The server started in the last day",
		"If nobody planned it, read the previous error log. Waits and index usage cover only this time.", recentRestart),
	check("memory-dumps", "dumps", "Memory dumps in the last year (30 days)",
		"A dump means a crash or a stall. Apply the latest cumulative update, and read the error log.", memoryDumps),
}

func (h *instance) newestBackups(kind string) map[int]*backup {
	newest := map[int]*backup{}
	for i, b := range h.backups {
		if b.Type == kind {
			newest[b.DatabaseID] = &h.backups[i]
		}
	}
	return newest
}

// overdue reports each database that needs a kind of backup and has none so recent.
func overdue(h *instance, report found, kind, name string, limitDays float64, needs func(*database) bool) {
	newest := h.newestBackups(kind)
	eachOnline(func(_ *instance, d *database, _ found) {
		b := newest[d.ID]
		if d.Name == tempdb || !needs(d) || b != nil && b.AgeDays <= limitDays {
			return
		}
		evidence, age := "No "+name+" backup is on record.", d.AgeDays
		if b != nil {
			evidence, age = "The last "+name+" backup was "+days(b.AgeDays)+" ago.", b.AgeDays
		}
		severity := critical
		if d.Replicated {
			severity, evidence = warning, evidence+" Another replica may take them."
		} else if d.ReadOnly && b != nil || d.Name == "model" {
			severity = info
		}
		report(severity, d.Name, "%s", evidence).Weight = age
	})(h, report)
}

func noFullBackup(h *instance, report found) {
	overdue(h, report, "D", "full", 7, func(*database) bool { return true })
}

func noLogBackup(h *instance, report found) {
	overdue(h, report, "L", "log", 1, func(d *database) bool { return d.Recovery != "SIMPLE" && !d.ReadOnly && d.Name != "model" })
}

func drive(path string) string {
	if len(path) > 2 && path[1] == ':' {
		return strings.ToUpper(path[:2])
	}
	return ""
}

func backupOnDataDrive(h *instance, report found) {
	newest := h.newestBackups("D")
	for _, f := range h.files {
		if b := newest[f.DatabaseID]; b != nil && drive(b.Path) != "" && drive(b.Path) == drive(f.Path) {
			report(warning, h.database(f.DatabaseID).Name, "It is backed up to %s, which holds its file %s.", drive(b.Path), f.Name)
			delete(newest, f.DatabaseID)
		}
	}
}

func checkDB(d *database) string {
	return "DBCC CHECKDB (" + tsql.Quote(d.Name) + ") WITH NO_INFOMSGS;"
}

func noCheckDB(_ *instance, d *database, report found) {
	const never = 100 * 365 // the server says 1900
	if d.Name == tempdb || d.CheckedDays == nil || *d.CheckedDays <= 14 || *d.CheckedDays > never && d.AgeDays <= 14 {
		return
	}
	evidence := "The last clean check was " + days(*d.CheckedDays) + " ago."
	if *d.CheckedDays > never {
		evidence = "It has never had a clean check."
	}
	if d.ReadOnly {
		report(info, d.Name, "%s A read-only database does not record one.", evidence)
		return
	}
	f := report(warning, d.Name, "%s", evidence)
	f.SQL, f.Weight = checkDB(d), *d.CheckedDays
}

func suspectPages(h *instance, report found) {
	for _, s := range h.suspects {
		d := h.database(s.DatabaseID)
		report(critical, d.Name, "%d damaged pages are not marked as repaired.", s.Pages).SQL = checkDB(d)
	}
}

func pageVerify(_ *instance, d *database, report found) {
	if d.PageVerify != "CHECKSUM" && d.Name != tempdb {
		report(warning, d.Name, "Page verification is %s.", d.PageVerify).SQL = d.alter("SET PAGE_VERIFY CHECKSUM")
	}
}

func databaseOffline(h *instance, report found) {
	for _, d := range h.databases {
		if slices.Contains([]string{"SUSPECT", "RECOVERY_PENDING", "EMERGENCY"}, d.State) {
			report(critical, d.Name, "It is %s.", d.State)
		} else if d.State != "ONLINE" {
			report(info, d.Name, "It is %s.", d.State)
		}
	}
}

func (h *instance) place(r replica) string {
	return h.database(r.DatabaseID).Name + " on " + cmp.Or(r.Server, "a replica")
}

func replicaUnhealthy(h *instance, report found) {
	for _, r := range h.replicas {
		if r.Health != "HEALTHY" {
			report(critical, h.place(r), "It is %s and %s.", r.Health, r.State)
		}
	}
}

func replicaBehind(h *instance, report found) {
	for _, r := range h.replicas {
		if behind := max(r.SendKB, r.RedoKB); behind >= 100<<10 {
			report(gradeFrom(behind, 1<<20), h.place(r), "%s of log is not sent, and %s is not redone.", kilobytes(r.SendKB), kilobytes(r.RedoKB)).Weight = behind
		}
	}
}

func recentRestart(h *instance, report found) {
	if h.machine.UptimeDays < 1 {
		report(warning, "", "It started %s ago.", days(h.machine.UptimeDays))
	}
}

func memoryDumps(h *instance, report found) {
	count, newest := 0, 365.0
	for _, dump := range h.dumps {
		if dump.AgeDays <= 365 {
			count, newest = count+1, min(newest, dump.AgeDays)
		}
	}
	if count > 0 {
		report(gradeFrom(-newest, -30), "", "%d dumps in a year, the last %s ago.", count, days(newest))
	}
}
