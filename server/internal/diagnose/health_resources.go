package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/waits"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

var fileChecks = []Check[instance]{
	check("volume-full", "volumes", "A volume with database files has under 10% free (5%)",
		"A file that cannot grow stops its database. Free or add space.", volumeFull),
	check("tempdb-one-file", "databases files machine", "tempdb has one data file, on more than one CPU",
		"Sessions queue on its allocation pages. Use one file for each CPU up to 8, all of one size.", tempdbOneFile),
	check("tempdb-uneven", "databases files file_io", "tempdb's data files differ in size by 10%",
		"The largest takes most of the work. Give them one size and one growth.", tempdbUneven),
	check("percent-growth", "databases files", "A file of 1 GB or more grows by percent",
		"Each growth is larger and stalls for longer. Grow by a fixed amount.", percentGrowth),
	check("log-larger-than-data", "databases files", "A log of 1 GB or more is larger than its data",
		"Usually log backups were missing, or one huge transaction ran. Mend the cause before shrinking it, once.", logLargerThanData),
	check("log-held", "databases logs", "A log of 1 GB or more is 70% active (90%) and cannot be cleared",
		"It will grow until the cause ends. For ACTIVE_TRANSACTION see get_activity; for LOG_BACKUP, take one.", logHeld),
	check("many-vlfs", "databases logs", "1,000 or more virtual log files",
		"Recovery and restores are slow. At a quiet time, shrink the log and regrow it in steps of a few GB.", manyVLFs),
	check("slow-io", "databases file_io", "A file averages over 20 ms (100 ms) for a read or a write, over 10,000 of them",
		"Read less (get_top_queries by reads), or have the storage examined.", slowIO),
}

var pressureChecks = []Check[instance]{
	check("poison-wait", "waits machine", "A wait that stalls the server, for a minute and 5 s an hour",
		"While these last, the server seems frozen. Catch it with get_activity.", poisonWaits),
	check("dominant-wait", "waits machine", "One wait adds up to 10% of the uptime",
		"This is where queries lose their time; get_top_queries shows which.", dominantWaits),
	check("signal-waits", "waits machine", "25% of the waiting is for a CPU, and the waits add up to 10% of the uptime",
		"The CPUs are short. See get_top_queries by cpu.", signalWaits),
	check("pending-grants", "counters", "Queries are waiting for memory now",
		"get_activity shows who holds the grants.", pendingGrants),
	check("deadlock-rate", "counters machine", "Over 9 deadlocks a day (50)",
		"get_deadlocks shows which statements meet.", deadlockRate),
}

const gigabyte = 1 << 20 // in KB

func volumeFull(h *instance, report found) {
	for _, v := range h.volumes {
		if free := v.FreeKB / v.TotalKB; free < 0.1 {
			report(gradeFrom(-free, -0.05), cmp.Or(v.Mount, "the volume of "+v.SampleFile), "%s of %s is free (%s).",
				kilobytes(v.FreeKB), kilobytes(v.TotalKB), percent(free)).Weight = -free
		}
	}
}

func (h *instance) tempdbFiles() []file {
	return slices.DeleteFunc(slices.Clone(h.files), func(f file) bool { return f.IsLog || h.database(f.DatabaseID).Name != tempdb })
}

func tempdbOneFile(h *instance, report found) {
	if len(h.tempdbFiles()) == 1 && h.machine.CPUs > 1 {
		report(warning, tempdb, "It has one data file, with %.0f CPUs.", h.machine.CPUs)
	}
}

func tempdbUneven(h *instance, report found) {
	var sizes []float64
	files := h.tempdbFiles()
	for _, io := range h.fileIO {
		if slices.ContainsFunc(files, func(f file) bool { return f.DatabaseID == io.DatabaseID && f.FileID == io.FileID }) {
			sizes = append(sizes, io.SizeKB)
		}
	}
	if len(sizes) > 1 && slices.Max(sizes) >= 1.1*slices.Min(sizes) {
		report(warning, tempdb, "Its %d data files range from %s to %s.", len(sizes), kilobytes(slices.Min(sizes)), kilobytes(slices.Max(sizes)))
	}
}

func percentGrowth(h *instance, report found) {
	for _, file := range h.files {
		if d := h.database(file.DatabaseID); file.GrowthPercent > 0 && file.SizeKB >= gigabyte {
			f := report(info, d.Name+", "+file.Name, "At %s, it grows by %d%%.", kilobytes(file.SizeKB), file.GrowthPercent)
			grow := func(by string) string {
				return d.alter("MODIFY FILE (NAME = " + tsql.Literal(file.Name) + ", FILEGROWTH = " + by + ")")
			}
			f.SQL, f.Undo, f.Weight = grow("256MB"), grow(fmt.Sprint(file.GrowthPercent, "%")), file.SizeKB
		}
	}
}

func logLargerThanData(h *instance, report found) {
	sizes := map[bool]map[int]float64{false: {}, true: {}}
	for _, f := range h.files {
		sizes[f.IsLog][f.DatabaseID] += f.SizeKB
	}
	for _, d := range h.databases {
		if log, data := sizes[true][d.ID], sizes[false][d.ID]; log > data && log >= gigabyte && d.Name != tempdb {
			report(warning, d.Name, "Its log is %s, and its data %s.", kilobytes(log), kilobytes(data)).Weight = log
		}
	}
}

func logHeld(h *instance, report found) {
	for _, log := range h.logs {
		d, active := h.database(log.DatabaseID), log.ActiveKB/log.SizeKB
		if log.SizeKB >= gigabyte && active >= 0.7 && d.LogHeldBy != "NOTHING" && d.LogHeldBy != "CHECKPOINT" {
			report(gradeFrom(active, 0.9), d.Name, "%s of its %s log is held by %s.", percent(active), kilobytes(log.SizeKB), d.LogHeldBy).Weight = log.ActiveKB
		}
	}
}

func manyVLFs(h *instance, report found) {
	for _, log := range h.logs {
		if log.VirtualFiles >= 1000 {
			report(warning, h.database(log.DatabaseID).Name, "Its %s log has %s.", kilobytes(log.SizeKB), number(log.VirtualFiles)).Weight = log.VirtualFiles
		}
	}
}

func slowIO(h *instance, report found) {
	paths := map[fileID]string{}
	for _, f := range h.files {
		paths[fileID{f.DatabaseID, f.FileID}] = f.Path
	}
	for _, io := range h.fileIO {
		judge := func(what string, count, ms float64) {
			if count >= 10_000 && ms/count > 20 {
				where := h.database(io.DatabaseID).Name + ", " + cmp.Or(paths[fileID{io.DatabaseID, io.FileID}], fmt.Sprint("file ", io.FileID))
				report(gradeFrom(ms/count, 100), where, "%s %s averaged %s.", number(count), what, millis(ms/count)).Weight = ms
			}
		}
		judge("reads", io.Reads, io.ReadMS)
		judge("writes", io.Writes, io.WriteMS)
	}
}

// uptimeMS is at least an hour, since a start is busy in ways that say nothing.
func (h *instance) uptimeMS() float64 { return max(h.machine.UptimeDays*86_400_000, 3_600_000) }

func poisonWaits(h *instance, report found) {
	for _, w := range h.waits {
		if waits.IsPoison(w.Type) && w.MS >= max(60_000, 5000*h.uptimeMS()/3_600_000) {
			report(critical, w.Type, "%s in %s: %s", millis(w.MS), days(h.machine.UptimeDays), waits.Explain(w.Type)).Weight = w.MS
		}
	}
}

func dominantWaits(h *instance, report found) {
	for _, w := range h.waits {
		if share := w.MS / h.uptimeMS(); share >= 0.1 && !waits.IsBenign(w.Type) && !waits.IsPoison(w.Type) {
			report(info, w.Type, "%s in %s, %s each: %s", millis(w.MS), days(h.machine.UptimeDays), millis(w.MS/max(w.Tasks, 1)), waits.Explain(w.Type)).Weight = share
		}
	}
}

func signalWaits(h *instance, report found) {
	var total, signal float64
	for _, w := range h.waits {
		if !waits.IsBenign(w.Type) {
			total, signal = total+w.MS, signal+w.SignalMS
		}
	}
	if total >= 0.1*h.uptimeMS() && signal/total >= 0.25 {
		report(warning, "", "%s of %s of waiting was for a CPU.", percent(signal/total), millis(total))
	}
}

func pendingGrants(h *instance, report found) {
	if n := h.counters["Memory Grants Pending"]; n > 0 {
		report(critical, "", "%.0f queries wait for a memory grant.", n)
	}
}

func deadlockRate(h *instance, report found) {
	total := h.counters["Number of Deadlocks/sec"]
	if daily := total / max(h.machine.UptimeDays, 1); daily > 9 {
		report(gradeFrom(daily, 50), "", "%s deadlocks in %s.", number(total), days(h.machine.UptimeDays)).Weight = daily
	}
}
