package diagnose

import (
	"fmt"
	"slices"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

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

const tempdb, resourceDatabase = "tempdb", 32767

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
