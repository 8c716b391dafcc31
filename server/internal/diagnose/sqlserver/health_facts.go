package sqlserver

import (
	"slices"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

// Database is the settings and state of one database.
type Database struct {
	ID, Compatibility                            int
	Name, State, Recovery, PageVerify, LogHeldBy string
	ReadOnly, AutoShrink, AutoClose, Trustworthy bool
	CreatesStatistics, UpdatesStatistics         bool
	Replicated                                   bool
	AgeDays                                      float64
	// CheckedDays is the age of the last clean CHECKDB; nil if the server cannot say.
	CheckedDays *float64
}

const (
	tempdb           = "tempdb"
	resourceDatabase = 32767 // the id of the hidden one that holds the system objects
)

func (d *Database) isOnline() bool { return d.State == "ONLINE" }

func (d *Database) isSystem() bool {
	return slices.Contains([]string{"master", "model", "msdb", tempdb}, d.Name)
}

func (d *Database) alter(action string) string {
	return "ALTER DATABASE " + tsql.Quote(d.Name) + " " + action + ";"
}

// Backup is a database's newest backup of a type: D is full, and L is log.
type Backup struct {
	DatabaseID int
	Type, Path string
	AgeDays    float64
}

// Suspect counts a database's damaged pages.
type Suspect struct{ DatabaseID, Pages int }

// Replica is a database on one server of an availability group.
type Replica struct {
	DatabaseID            int
	Server, Health, State string
	SendKB, RedoKB        float64
}

// Dump is a memory dump.
type Dump struct{ AgeDays float64 }

// QueryStore says whether a database has one.
type QueryStore struct {
	DatabaseID          int
	Enabled, Accessible bool
	Options             StoreOptions
}

// StoreOptions are the state of a Query Store. They are empty if they were not read.
type StoreOptions struct {
	Desired, Actual          string
	Reason                   int // why it is read-only, as bits
	LimitMB, IntervalMinutes float64
}

// File is a data or log file.
type File struct {
	DatabaseID, FileID, GrowthPercent int
	Name, Path                        string
	IsLog                             bool
	SizeKB                            float64
}

// FileIO is a file's reads and writes since the start.
type FileIO struct {
	DatabaseID, FileID                     int
	Reads, ReadMS, Writes, WriteMS, SizeKB float64
}

// Volume is one that holds database files.
type Volume struct {
	Mount, SampleFile string
	TotalKB, FreeKB   float64
}

// LogUse is the state of a database's log.
type LogUse struct {
	DatabaseID                     int
	VirtualFiles, SizeKB, ActiveKB float64
}

// Job is an enabled Agent job, with its last outcome.
type Job struct {
	Name, Message    string
	Notifies, Failed bool
	RunDate          int // yyyymmdd
}

// Principal is a login or a group.
type Principal struct{ Name string }

// NamedValue is a setting or a counter.
type NamedValue struct {
	Name  string
	Value float64
}
