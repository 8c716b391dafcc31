package sqlserver

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/check"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/shorten"
)

var agentAndSecurityChecks = []healthCheck{
	{
		ID:       "failed-job",
		When:     "An enabled job's last run failed",
		Advice:   "The job's history has the failing step's output.",
		Requires: probes{jobsProbe},
		Run:      failedJobs,
	},
	{
		ID:       "silent-jobs",
		When:     "Enabled jobs that notify no operator",
		Advice:   "Nobody hears when they fail, unless a monitoring tool watches them.",
		Requires: probes{jobsProbe},
		Run:      silentJobs,
	},
	{
		ID:       "sysadmins",
		When:     "Members of sysadmin besides sa and the service accounts",
		Advice:   "Each can do anything on the server. Keep only those who must.",
		Requires: probes{sysadminsProbe},
		Run:      sysadmins,
	},
	{
		ID:   "trustworthy",
		When: "`TRUSTWORTHY` is on",
		Advice: "Its db_owner members can act as its owner on the whole server. Sign the modules that need more " +
			"instead.",
		Requires: probes{databasesProbe},
		Run:      turnOff("TRUSTWORTHY", func(d *Database) bool { return d.Trustworthy && d.Name != "msdb" }),
	},
	{
		ID:       "xp-cmdshell",
		When:     "`xp_cmdshell` is on",
		Advice:   "It runs system commands as the service account. Check that no job needs it.",
		Requires: probes{settingsProbe},
		Run:      settingOn("xp_cmdshell"),
	},
}

func failedJobs(h *instance, report check.Found) {
	for _, job := range h.Jobs {
		if job.Failed {
			date := fmt.Sprintf("%04d-%02d-%02d", job.RunDate/10000, job.RunDate/100%100, job.RunDate%100)
			message := cmp.Or(shorten.OneLine(job.Message, 240), "no message")
			f := report(warning, job.Name, "It failed on %s: %s", date, message)
			f.Weight = float64(job.RunDate)
		}
	}
}

func silentJobs(h *instance, report check.Found) {
	var names []string
	for _, j := range h.Jobs {
		if !j.Notifies && j.Name != "syspolicy_purge_history" {
			names = append(names, j.Name)
		}
	}
	if names != nil {
		report(info, "", "%d of %d jobs: %s.", len(names), len(h.Jobs), finding.List(names, 8))
	}
}

func sysadmins(h *instance, report check.Found) {
	var names []string
	for _, member := range h.Sysadmins {
		if member.Name != "sa" && !strings.HasPrefix(strings.ToUpper(member.Name), `NT SERVICE\`) {
			names = append(names, member.Name)
		}
	}
	if names != nil {
		report(info, "", "%d members: %s.", len(names), finding.List(names, 12))
	}
}
