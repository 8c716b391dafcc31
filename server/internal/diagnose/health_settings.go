package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/shorten"
)

var settingChecks = []Check[instance]{
	check("max-memory", "hardware settings machine", "Max server memory is unset, or 95% of RAM",
		"The system is left to page. Keep back 10% or 4 GB, and more if other programs run here.", maxMemory),
	check("maxdop", "settings machine", "`MAXDOP` is 0 on more than 8 CPUs",
		"One query can take every CPU. Start at 8, or at the CPUs of one NUMA node if fewer.", maxDOP),
	check("cost-threshold", "hardware settings", "The cost threshold for parallelism is 5 or less",
		"Small queries go parallel. Start at 50; changing it clears the plan cache.", costThreshold),
	check("priority-boost", "settings", "Priority boost is on",
		"It can starve the network and the cluster. Turning it off needs a restart.", settingOn("priority boost")),
	check("auto-shrink", "databases", "Auto-shrink is on",
		"Shrinking fragments indexes, and the files only grow again.", databaseOption("AUTO_SHRINK", "OFF", func(d *database) bool { return d.AutoShrink })),
	check("auto-close", "databases", "Auto-close is on",
		"Each close drops the database's cached pages and plans.", databaseOption("AUTO_CLOSE", "OFF", func(d *database) bool { return d.AutoClose })),
	check("auto-statistics-off", "databases", "Statistics are not created or not updated automatically",
		"Plans rest on guesses. Turn it on, unless the application's maker says otherwise.", autoStatisticsOff),
	check("query-store-off", "databases query_stores", "Query Store is off in a user database",
		"It keeps the history that shows which query got slower, and when.", queryStoreOff),
	check("query-store-state", "databases query_stores", "Query Store is not in its requested state",
		"It has stopped recording. If it is full, raise MAX_STORAGE_SIZE_MB first.", queryStoreState),
	check("old-compatibility", "databases", "A compatibility level more than one version behind the server's",
		"It misses newer optimizations. Raise it after a test, with Query Store on to catch regressions.", oldCompatibility),
}

var agentAndSecurityChecks = []Check[instance]{
	check("failed-job", "jobs", "An enabled job's last run failed",
		"The job's history has the failing step's output.", failedJobs),
	check("silent-jobs", "jobs", "Enabled jobs that notify no operator",
		"Nobody hears when they fail, unless a monitoring tool watches them.", silentJobs),
	check("sysadmins", "sysadmins", "Members of sysadmin besides sa and the service accounts",
		"Each can do anything on the server. Keep only those who must.", sysadmins),
	check("trustworthy", "databases", "`TRUSTWORTHY` is on",
		"Its db_owner members can act as its owner on the whole server. Sign the modules that need more instead.",
		databaseOption("TRUSTWORTHY", "OFF", func(d *database) bool { return d.Trustworthy && d.Name != "msdb" })),
	check("xp-cmdshell", "settings", "`xp_cmdshell` is on",
		"It runs system commands as the service account. Check that no job needs it.", settingOn("xp_cmdshell")),
}

// configure offers a new value for a setting, and the way back.
func (h *instance) configure(f *finding.Finding, name string, value float64) {
	const format = "EXEC sp_configure 'show advanced options', 1; RECONFIGURE; EXEC sp_configure '%s', %.0f; RECONFIGURE;"
	f.SQL, f.Undo = fmt.Sprintf(format, name, value), fmt.Sprintf("EXEC sp_configure '%s', %.0f; RECONFIGURE;", name, h.settings[name])
}

func maxMemory(h *instance, report found) {
	const name, unset = "max server memory (MB)", 2147483647
	ram, limit := h.machine.MemoryKB/1024, h.settings[name]
	if limit < 0.95*ram {
		return
	}
	value := kilobytes(limit * 1024)
	if limit == unset {
		value = "unset"
	}
	h.configure(report(warning, "", "It is %s, with %s of RAM.", value, kilobytes(h.machine.MemoryKB)), name, max(ram-max(ram/10, 4096), ram/2))
}

func maxDOP(h *instance, report found) {
	const name = "max degree of parallelism"
	if value, known := h.settings[name]; known && value == 0 && h.machine.CPUs > 8 && h.Edition != azureDatabase {
		h.configure(report(warning, "", "It is 0, with %.0f CPUs.", h.machine.CPUs), name, 8)
	}
}

func costThreshold(h *instance, report found) {
	const name = "cost threshold for parallelism"
	if value, known := h.settings[name]; known && value <= 5 && h.settings["max degree of parallelism"] != 1 {
		h.configure(report(info, "", "It is %.0f.", value), name, 50)
	}
}

func settingOn(name string) func(*instance, found) {
	return func(h *instance, report found) {
		if h.settings[name] == 1 {
			h.configure(report(warning, "", "%s is on.", name), name, 0)
		}
	}
}

func databaseOption(option, wanted string, isWrong func(*database) bool) func(*instance, found) {
	now := map[string]string{"ON": "OFF", "OFF": "ON"}[wanted]
	return eachOnline(func(_ *instance, d *database, report found) {
		if isWrong(d) {
			f := report(warning, d.Name, "%s is %s.", option, now)
			f.SQL, f.Undo = d.alter("SET "+option+" "+wanted), d.alter("SET "+option+" "+now)
		}
	})
}

func autoStatisticsOff(h *instance, report found) {
	databaseOption("AUTO_CREATE_STATISTICS", "ON", func(d *database) bool { return !d.CreatesStatistics })(h, report)
	databaseOption("AUTO_UPDATE_STATISTICS", "ON", func(d *database) bool { return !d.UpdatesStatistics })(h, report)
}

func queryStoreOff(h *instance, report found) {
	for _, store := range h.stores {
		if d := h.database(store.DatabaseID); !store.Enabled && !d.isSystem() && !d.ReadOnly && d.State == "ONLINE" {
			report(info, d.Name, "Query Store is off.").SQL = d.alter("SET QUERY_STORE = ON (QUERY_CAPTURE_MODE = AUTO)")
		}
	}
}

func queryStoreState(h *instance, report found) {
	const readOnlyDatabase, secondaryReplica, full = 1, 8, 65536
	for _, store := range h.stores {
		if store.Desired == store.Actual || store.Reason&(readOnlyDatabase|secondaryReplica) != 0 {
			continue
		}
		d, reason := h.database(store.DatabaseID), fmt.Sprint("reason ", store.Reason)
		if store.Reason&full != 0 {
			reason = "its " + kilobytes(store.LimitMB*1024) + " are full"
		}
		report(warning, d.Name, "It is %s, not %s: %s.", store.Actual, store.Desired, reason).SQL = d.alter("SET QUERY_STORE (OPERATION_MODE = READ_WRITE)")
	}
}

func oldCompatibility(h *instance, report found) {
	newest := 10 * h.major()
	if h.managed() {
		newest = 160
	}
	eachOnline(func(_ *instance, d *database, _ found) {
		if d.Compatibility < newest-10 && !d.isSystem() {
			f := report(info, d.Name, "Its level is %d, and the server offers %d.", d.Compatibility, newest)
			f.SQL, f.Undo = d.alter(fmt.Sprint("SET COMPATIBILITY_LEVEL = ", newest)), d.alter(fmt.Sprint("SET COMPATIBILITY_LEVEL = ", d.Compatibility))
		}
	})(h, report)
}

func failedJobs(h *instance, report found) {
	for _, j := range h.jobs {
		if j.Failed {
			report(warning, j.Name, "It failed on %04d-%02d-%02d: %s", j.RunDate/10000, j.RunDate/100%100, j.RunDate%100,
				cmp.Or(shorten.OneLine(j.Message, 240), "no message")).Weight = float64(j.RunDate)
		}
	}
}

func silentJobs(h *instance, report found) {
	var names []string
	for _, j := range h.jobs {
		if !j.Notifies && j.Name != "syspolicy_purge_history" {
			names = append(names, j.Name)
		}
	}
	if names != nil {
		report(info, "", "%d of %d jobs: %s.", len(names), len(h.jobs), finding.List(names, 8))
	}
}

func sysadmins(h *instance, report found) {
	var names []string
	for _, member := range h.sysadmins {
		if member.Name != "sa" && !strings.HasPrefix(strings.ToUpper(member.Name), `NT SERVICE\`) {
			names = append(names, member.Name)
		}
	}
	if names != nil {
		report(info, "", "%d members: %s.", len(names), finding.List(names, 12))
	}
}
