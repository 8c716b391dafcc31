package diagnose

import "testing"

const shopID = 5

func healthy() *instance {
	db := func(id int, name string) database {
		return database{ID: id, Name: name, State: "ONLINE", Recovery: "FULL", PageVerify: "CHECKSUM", LogHeldBy: "NOTHING", Compatibility: 160,
			CreatesStatistics: true, UpdatesStatistics: true, AgeDays: 400, CheckedDays: new(2.0)}
	}
	return &instance{
		server:    server{Version: "16.0.4135.4"},
		machine:   machine{CPUs: 16, MemoryKB: 64 << 20, UptimeDays: 10},
		settings:  map[string]float64{"max server memory (MB)": 50_000, "max degree of parallelism": 8, "cost threshold for parallelism": 50},
		counters:  map[string]float64{},
		databases: []database{db(shopID, "Sh]op"), db(2, tempdb)},
		backups:   []backup{{shopID, "D", `\\nas\b.bak`, 1}, {shopID, "L", "", 0.01}},
		stores:    []queryStore{{DatabaseID: shopID, Enabled: true, Desired: "READ_WRITE", Actual: "READ_WRITE", LimitMB: 100}, {DatabaseID: 2}},
		files: []file{{DatabaseID: shopID, FileID: 1, Name: "o'data", Path: `D:\s.mdf`, SizeKB: 4 << 20}, {DatabaseID: shopID, FileID: 2, IsLog: true, SizeKB: 1 << 20},
			{DatabaseID: 2, FileID: 1}, {DatabaseID: 2, FileID: 3}},
		fileIO: []fileIO{{DatabaseID: shopID, FileID: 1}, {DatabaseID: 2, FileID: 1, SizeKB: 1000}, {DatabaseID: 2, FileID: 3, SizeKB: 1000}},
		logs:   []logUse{{shopID, 50, 1 << 20, 1000}},
		waits:  []wait{{Type: "SLEEP_TASK", MS: 1e12, SignalMS: 1e12}},
	}
}

func TestHealthChecks(t *testing.T) {
	type h = instance
	const tenthOfUptime = 86_400_000
	everyCheck(t, HealthChecks, healthy, func(f *h, r *Diagnosis) { judge(HealthChecks, f, nil, r) }, map[string]fixture[h]{
		"no-full-backup":       {func(h *h, o bool) { h.backups[0].AgeDays = pick(o, 7.5, 7) }, "critical | Sh]op | The last full backup was 7.5 days ago."},
		"no-log-backup":        {func(h *h, o bool) { h.backups, h.databases[0].Recovery = h.backups[:1], pick(o, "FULL", "SIMPLE") }, "No log backup is on record."},
		"backup-on-data-drive": {func(h *h, o bool) { h.backups[0].Path = pick(o, `d:\b.bak`, `E:\b.bak`) }, "backed up to D:"},
		"no-checkdb":           {func(h *h, o bool) { *h.databases[0].CheckedDays = pick(o, 46_000.0, 14) }, "never had a clean check. | DBCC CHECKDB ([Sh]]op])"},
		"suspect-pages":        {func(h *h, o bool) { h.suspects = pick(o, []suspect{{shopID, 3}}, nil) }, "critical | Sh]op | 3 damaged"},
		"page-verify":          {func(h *h, o bool) { h.databases[pick(o, 0, 1)].PageVerify = "NONE" }, "ALTER DATABASE [Sh]]op] SET PAGE_VERIFY CHECKSUM;"},
		"database-offline": {func(h *h, o bool) {
			h.databases[0].State, h.databases[0].AutoClose = pick(o, "SUSPECT", "ONLINE"), o
		}, "critical | Sh]op | It is SUSPECT."},
		"replica-unhealthy": {func(h *h, o bool) {
			h.replicas = []replica{{shopID, "b", pick(o, "NOT_HEALTHY", "HEALTHY"), "x", 0, 0}}
		}, "Sh]op on b"},
		"replica-behind":       {func(h *h, o bool) { h.replicas = []replica{{shopID, "b", "HEALTHY", "", 0, pick(o, 2e6, 1e5)}} }, "critical | Sh]op on b | 0 KB of log is not sent, and 1.91 GB"},
		"recent-restart":       {func(h *h, o bool) { h.machine.UptimeDays = pick(o, 0.5, 1) }, "12 h ago"},
		"memory-dumps":         {func(h *h, o bool) { h.dumps = []struct{ AgeDays float64 }{{pick(o, 40.0, 400)}} }, "warning |  | 1 dumps"},
		"max-memory":           {func(h *h, o bool) { h.settings["max server memory (MB)"] = pick(o, 2147483647.0, 62_000) }, "'max server memory (MB)', 58982;"},
		"maxdop":               {func(h *h, o bool) { h.settings["max degree of parallelism"], h.machine.CPUs = 0, pick(o, 9.0, 8) }, "with 9 CPUs"},
		"cost-threshold":       {func(h *h, o bool) { h.settings["cost threshold for parallelism"] = pick(o, 5.0, 6) }, "parallelism', 5; RECONFIGURE;"},
		"priority-boost":       {func(h *h, o bool) { h.settings["priority boost"] = pick(o, 1.0, 0) }, "'priority boost', 0"},
		"auto-shrink":          {func(h *h, o bool) { h.databases[0].AutoShrink = o }, "AUTO_SHRINK OFF; | ALTER DATABASE [Sh]]op] SET AUTO_SHRINK ON;"},
		"auto-close":           {func(h *h, o bool) { h.databases[0].AutoClose = o }, "AUTO_CLOSE is ON"},
		"auto-statistics-off":  {func(h *h, o bool) { h.databases[0].UpdatesStatistics = !o }, "SET AUTO_UPDATE_STATISTICS ON;"},
		"query-store-off":      {func(h *h, o bool) { h.stores[0], h.databases[0].ReadOnly = queryStore{DatabaseID: shopID}, !o }, "QUERY_STORE = ON"},
		"query-store-state":    {func(h *h, o bool) { h.stores[0].Actual, h.stores[0].Reason = "READ_ONLY", pick(o, 65536, 8) }, "its 100 MB are full"},
		"old-compatibility":    {func(h *h, o bool) { h.databases[0].Compatibility = pick(o, 140, 150) }, "COMPATIBILITY_LEVEL = 160;"},
		"volume-full":          {func(h *h, o bool) { h.volumes = []volume{{"", "/data/s.mdf", 1000, pick(o, 40.0, 100)}} }, "critical | the volume of /data/s.mdf"},
		"tempdb-one-file":      {func(h *h, o bool) { h.files, h.machine.CPUs = h.files[:3], pick(o, 2.0, 1) }, "one data file"},
		"tempdb-uneven":        {func(h *h, o bool) { h.fileIO[2].SizeKB = pick(o, 1101.0, 1090) }, "from 1000 KB to 1.08 MB"},
		"percent-growth":       {func(h *h, o bool) { h.files[pick(o, 0, 2)].GrowthPercent = 10 }, "(NAME = N'o''data', FILEGROWTH = 10%);"},
		"log-larger-than-data": {func(h *h, o bool) { h.files[1].SizeKB = pick(o, 5<<20, 4.0*(1<<20)) }, "log is 5 GB, and its data 4 GB"},
		"log-held":             {func(h *h, o bool) { h.databases[0].LogHeldBy, h.logs[0].ActiveKB = "REPLICATION", pick(o, 8e5, 7e5) }, "76% of its 1 GB log is held by REPLICATION"},
		"many-vlfs":            {func(h *h, o bool) { h.logs[0].VirtualFiles = pick(o, 1000.0, 999) }, "has 1000"},
		"slow-io":              {func(h *h, o bool) { h.fileIO[0].Reads, h.fileIO[0].ReadMS = 1e4, pick(o, 1e6, 2e5) }, `critical | Sh]op, D:\s.mdf | 10K reads averaged 100 ms`},
		"poison-wait":          {func(h *h, o bool) { h.waits = append(h.waits, wait{Type: "THREADPOOL", MS: pick(o, 1.2e6, 1.1e6)}) }, "20 min in 10 days"},
		"dominant-wait": {func(h *h, o bool) {
			h.waits = append(h.waits, wait{"WRITELOG", tenthOfUptime - pick(o, 0.0, 1), 0, 1e7})
		}, "24 h in 10 days, 8.64 ms each"},
		"signal-waits": {func(h *h, o bool) {
			h.waits = append(h.waits, wait{"A", 5e7, 0, 1}, wait{"B", 5e7, pick(o, 2.5e7, 2.4e7), 1})
		}, "25% of"},
		"pending-grants": {func(h *h, o bool) { h.counters["Memory Grants Pending"] = pick(o, 2.0, 0) }, "2 queries"},
		"deadlock-rate":  {func(h *h, o bool) { h.counters["Number of Deadlocks/sec"] = pick(o, 91.0, 90) }, "warning |  | 91 deadlocks"},
		"failed-job":     {func(h *h, o bool) { h.jobs = []job{{"Load", "Step 2 failed.", true, o, 20260301}} }, "failed on 2026-03-01: Step 2"},
		"silent-jobs":    {func(h *h, o bool) { h.jobs = []job{{Name: "Load", Notifies: !o}} }, "1 of 1 jobs: Load."},
		"sysadmins":      {func(h *h, o bool) { h.sysadmins = []struct{ Name string }{{"sa"}, {pick(o, "app", `NT Service\x`)}} }, "1 members: app."},
		"trustworthy":    {func(h *h, o bool) { h.databases[0].Trustworthy = o }, "TRUSTWORTHY OFF"},
		"xp-cmdshell":    {func(h *h, o bool) { h.settings["xp_cmdshell"] = pick(o, 1.0, 0) }, "'xp_cmdshell', 0"},
	})
}

func TestActivityChecks(t *testing.T) {
	type a = activity
	quiet := func() *a { return &a{sessions: []session{{Session: 51, IdleSeconds: new(90.0)}, {Session: 52}}} }
	everyCheck(t, ActivityChecks, quiet, func(f *a, r *Diagnosis) { f.judge(nil, r) }, map[string]fixture[a]{
		"head-blocker":       {func(a *a, o bool) { a.sessions[1].BlockedBy, a.sessions[1].WaitMS = 51, pick(o, 30_000.0, 999) }, "critical | session 51 | It blocks 1 sessions, for up to 30 s. It is sleeping for 90 s. | KILL 51;"},
		"open-transaction":   {func(a *a, o bool) { a.sessions[pick(o, 0, 1)].TransactionSeconds = new(100.0) }, "open for 100 s"},
		"waiting-for-memory": {func(a *a, o bool) { a.grants = []grant{{Session: 52, RequestedKB: 2048, WaitMS: 3000, Waiting: o}} }, "3 s for 2 MB"},
		"large-grant":        {func(a *a, o bool) { a.grants = []grant{{Session: 52, GrantedKB: gigabyte - pick(o, 0.0, 1)}} }, "holds 1 GB"},
		"tempdb-use":         {func(a *a, o bool) { a.tempdb = []tempdbUser{{52, gigabyte - pick(o, 0.0, 1)}} }, "holds 1 GB"},
		"stalling-wait": {func(a *a, o bool) {
			a.waits = waitsBetween([]wait{{Type: "THREADPOOL", MS: 5000}}, []wait{{Type: "THREADPOOL", MS: pick(o, 5400.0, 5000)}})
		}, "400 ms during"},
	})
}

func TestEverySessionIsInOneTree(t *testing.T) {
	a, report := &activity{sessions: []session{{Session: 1, BlockedBy: 2}, {Session: 2, BlockedBy: 1}, {Session: 3, BlockedBy: 3}, {Session: 4, BlockedBy: -2}}}, new(Diagnosis)
	for id := 10; id < 2010; id++ {
		a.sessions = append(a.sessions, session{Session: id, BlockedBy: id - 1})
	}
	a.judge(nil, report)
	var count func(*Process) int
	count = func(s *Process) int {
		n := 1 + s.MoreBlocked
		for _, below := range s.Blocks {
			n += count(below)
		}
		return n
	}
	total := 0
	for _, item := range report.Items {
		total += count(item.(*Process))
	}
	if total != len(a.sessions) || len(report.Items) != 4 {
		t.Errorf("%d sessions in %d trees", total, len(report.Items))
	}
}
