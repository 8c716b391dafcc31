package sqlserver

import (
	"testing"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/check"
)

const shopID = 5

type server struct{ *Facts }

func (s *server) facts() *Facts { return s.Facts }

func (*server) judge(f *Facts) *check.Diagnosis { return JudgeHealth(f, "") }

// set overrides a setting, since the last value of a name counts.
func (s *server) set(name string, value float64) {
	s.Settings = append(s.Settings, NamedValue{name, value})
}

func healthy() *server {
	db := func(id int, name string) Database {
		return Database{ID: id, Name: name, State: "ONLINE", Recovery: "FULL", PageVerify: "CHECKSUM", LogHeldBy: "NOTHING",
			Compatibility: 160, CreatesStatistics: true, UpdatesStatistics: true, AgeDays: 400, CheckedDays: new(2.0)}
	}
	recording := StoreOptions{Desired: "READ_WRITE", Actual: "READ_WRITE", LimitMB: 100}
	f := &Facts{
		Server:  Server{Version: "16.0.4135.4"},
		Machine: Machine{CPUs: 16, MemoryKB: 64 << 20, UptimeDays: 10},
		Settings: []NamedValue{
			{"max server memory (MB)", 50_000}, {"max degree of parallelism", 8}, {"cost threshold for parallelism", 50},
		},
		Databases: []Database{db(shopID, "Sh]op"), db(2, tempdb)},
		Backups:   []Backup{{shopID, "D", `\\nas\b.bak`, 1}, {shopID, "L", "", 0.01}},
		Stores:    []QueryStore{{DatabaseID: shopID, Enabled: true, Options: recording}, {DatabaseID: 2}},
		Files: []File{
			{DatabaseID: shopID, FileID: 1, Name: "o'data", Path: `D:\s.mdf`, SizeKB: 4 << 20},
			{DatabaseID: shopID, FileID: 2, IsLog: true, SizeKB: 1 << 20},
			{DatabaseID: 2, FileID: 1}, {DatabaseID: 2, FileID: 3},
		},
		FileIO: []FileIO{
			{DatabaseID: shopID, FileID: 1}, {DatabaseID: 2, FileID: 1, SizeKB: 1000}, {DatabaseID: 2, FileID: 3, SizeKB: 1000},
		},
		Logs:  []LogUse{{shopID, 50, 1 << 20, 1000}},
		Waits: []Wait{{Type: "SLEEP_TASK", MS: 1e12, SignalMS: 1e12}},
	}
	return &server{gathered(f, healthChecks)}
}

func TestHealthChecks(t *testing.T) {
	const tenthOfUptime = 86_400_000
	everyCheck(t, healthChecks, healthy, map[string]fixture[*server]{
		"no-full-backup": {func(h *server, o bool) { h.Backups[0].AgeDays = pick(o, 7.5, 7) }, "critical | Sh]op | The last full backup was 7.5 days ago."},
		"no-log-backup": {func(h *server, o bool) {
			h.Backups = h.Backups[:1]
			h.Databases[0].Recovery = pick(o, "FULL", "SIMPLE")
		}, "No log backup is on record."},
		"backup-on-data-drive": {func(h *server, o bool) { h.Backups[0].Path = pick(o, `d:\b.bak`, `E:\b.bak`) }, "backed up to D:"},
		"no-checkdb":           {func(h *server, o bool) { *h.Databases[0].CheckedDays = pick(o, 46_000.0, 14) }, "never had a clean check. | DBCC CHECKDB ([Sh]]op])"},
		"suspect-pages":        {func(h *server, o bool) { h.Suspects = pick(o, []Suspect{{shopID, 3}}, nil) }, "critical | Sh]op | 3 damaged"},
		"page-verify":          {func(h *server, o bool) { h.Databases[pick(o, 0, 1)].PageVerify = "NONE" }, "ALTER DATABASE [Sh]]op] SET PAGE_VERIFY CHECKSUM;"},
		"database-offline": {func(h *server, o bool) {
			h.Databases[0].State = pick(o, "SUSPECT", "ONLINE")
			h.Databases[0].AutoClose = o
		}, "critical | Sh]op | It is SUSPECT."},
		"replica-unhealthy": {func(h *server, o bool) {
			h.Replicas = []Replica{{shopID, "b", pick(o, "NOT_HEALTHY", "HEALTHY"), "x", 0, 0}}
		}, "Sh]op on b"},
		"replica-behind": {func(h *server, o bool) { h.Replicas = []Replica{{shopID, "b", "HEALTHY", "", 0, pick(o, 2e6, 1e5)}} }, "critical | Sh]op on b | 0 KB of log is not sent, and 1.91 GB"},
		"recent-restart": {func(h *server, o bool) { h.Machine.UptimeDays = pick(o, 0.5, 1) }, "12 h ago"},
		"memory-dumps":   {func(h *server, o bool) { h.Dumps = []Dump{{pick(o, 40.0, 400)}} }, "warning |  | 1 dumps"},
		"max-memory":     {func(h *server, o bool) { h.set("max server memory (MB)", pick(o, 2147483647.0, 62_000)) }, "'max server memory (MB)', 58982;"},
		"maxdop": {func(h *server, o bool) {
			h.set("max degree of parallelism", 0)
			h.Machine.CPUs = pick(o, 9.0, 8)
		}, "with 9 CPUs"},
		"cost-threshold":      {func(h *server, o bool) { h.set("cost threshold for parallelism", pick(o, 5.0, 6)) }, "parallelism', 5; RECONFIGURE;"},
		"priority-boost":      {func(h *server, o bool) { h.set("priority boost", pick(o, 1.0, 0)) }, "'priority boost', 0"},
		"auto-shrink":         {func(h *server, o bool) { h.Databases[0].AutoShrink = o }, "AUTO_SHRINK OFF; | ALTER DATABASE [Sh]]op] SET AUTO_SHRINK ON;"},
		"auto-close":          {func(h *server, o bool) { h.Databases[0].AutoClose = o }, "AUTO_CLOSE is ON"},
		"auto-statistics-off": {func(h *server, o bool) { h.Databases[0].UpdatesStatistics = !o }, "SET AUTO_UPDATE_STATISTICS ON;"},
		"query-store-off": {func(h *server, o bool) {
			h.Stores[0] = QueryStore{DatabaseID: shopID}
			h.Databases[0].ReadOnly = !o
		}, "QUERY_STORE = ON"},
		"query-store-state": {func(h *server, o bool) {
			h.Stores[0].Options.Actual = "READ_ONLY"
			h.Stores[0].Options.Reason = pick(o, 65536, 8)
		}, "its 100 MB are full"},
		"old-compatibility": {func(h *server, o bool) { h.Databases[0].Compatibility = pick(o, 140, 150) }, "COMPATIBILITY_LEVEL = 160;"},
		"volume-full":       {func(h *server, o bool) { h.Volumes = []Volume{{"", "/data/s.mdf", 1000, pick(o, 40.0, 100)}} }, "critical | the volume of /data/s.mdf"},
		"tempdb-one-file": {func(h *server, o bool) {
			h.Files = h.Files[:3]
			h.Machine.CPUs = pick(o, 2.0, 1)
		}, "one data file"},
		"tempdb-uneven":        {func(h *server, o bool) { h.FileIO[2].SizeKB = pick(o, 1101.0, 1090) }, "from 1000 KB to 1.08 MB"},
		"percent-growth":       {func(h *server, o bool) { h.Files[pick(o, 0, 2)].GrowthPercent = 10 }, "(NAME = N'o''data', FILEGROWTH = 10%);"},
		"log-larger-than-data": {func(h *server, o bool) { h.Files[1].SizeKB = pick(o, 5<<20, 4.0*(1<<20)) }, "log is 5 GB, and its data 4 GB"},
		"log-held": {func(h *server, o bool) {
			h.Databases[0].LogHeldBy = "REPLICATION"
			h.Logs[0].ActiveKB = pick(o, 8e5, 7e5)
		}, "76% of its 1 GB log is held by REPLICATION"},
		"many-vlfs": {func(h *server, o bool) { h.Logs[0].VirtualFiles = pick(o, 1000.0, 999) }, "has 1000"},
		"slow-io": {func(h *server, o bool) {
			h.FileIO[0].Reads = 1e4
			h.FileIO[0].ReadMS = pick(o, 1e6, 2e5)
		}, `critical | Sh]op, D:\s.mdf | 10K reads averaged 100 ms`},
		"poison-wait": {func(h *server, o bool) {
			h.Waits = append(h.Waits, Wait{Type: "THREADPOOL", MS: pick(o, 1.2e6, 1.1e6)})
		}, "20 min in 10 days"},
		"dominant-wait": {func(h *server, o bool) {
			h.Waits = append(h.Waits, Wait{"WRITELOG", tenthOfUptime - pick(o, 0.0, 1), 0, 1e7})
		}, "24 h in 10 days, 8.64 ms each"},
		"signal-waits": {func(h *server, o bool) {
			h.Waits = append(h.Waits, Wait{"A", 5e7, 0, 1}, Wait{"B", 5e7, pick(o, 2.5e7, 2.4e7), 1})
		}, "25% of"},
		"pending-grants": {func(h *server, o bool) { h.Counters = []NamedValue{{"Memory Grants Pending", pick(o, 2.0, 0)}} }, "2 queries"},
		"deadlock-rate":  {func(h *server, o bool) { h.Counters = []NamedValue{{"Number of Deadlocks/sec", pick(o, 91.0, 90)}} }, "warning |  | 91 deadlocks"},
		"failed-job":     {func(h *server, o bool) { h.Jobs = []Job{{"Load", "Step 2 failed.", true, o, 20260301}} }, "failed on 2026-03-01: Step 2"},
		"silent-jobs":    {func(h *server, o bool) { h.Jobs = []Job{{Name: "Load", Notifies: !o}} }, "1 of 1 jobs: Load."},
		"sysadmins":      {func(h *server, o bool) { h.Sysadmins = []Principal{{"sa"}, {pick(o, "app", `NT Service\x`)}} }, "1 members: app."},
		"trustworthy":    {func(h *server, o bool) { h.Databases[0].Trustworthy = o }, "TRUSTWORTHY OFF"},
		"xp-cmdshell":    {func(h *server, o bool) { h.set("xp_cmdshell", pick(o, 1.0, 0)) }, "'xp_cmdshell', 0"},
	})
}

func TestFactsThatWereNotGatheredAreNotHealthy(t *testing.T) {
	d := JudgeHealth(&Facts{Server: Server{SeesDatabases: true}}, "")
	if len(d.Findings) > 0 || len(d.NotRun) != 1 || len(d.NotRun[0].Checks) != len(healthChecks) {
		t.Errorf("%+v", d)
	}
}
