// Package sqlserver has the probes and checks for SQL Server.
package sqlserver

import (
	"context"
	"embed"
	"fmt"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/probe"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/shorten"
)

// Facts is all that the probes can learn of a server. Each field is one probe's result set, and the
// Log says which of them were gathered.
type Facts struct {
	probe.Log
	// Grantee is who a suggested GRANT is for.
	Grantee string

	Server  Server
	Machine Machine
	Waits   []Wait

	// Health
	Settings, Counters []NamedValue
	Databases          []Database
	Backups            []Backup
	Suspects           []Suspect
	Replicas           []Replica
	Dumps              []Dump
	Stores             []QueryStore
	Files              []File
	FileIO             []FileIO
	Volumes            []Volume
	Logs               []LogUse
	Jobs               []Job
	Sysadmins          []Principal

	// Indexes of the current database
	IndexSizes      []IndexSize
	IndexUsage      []IndexUsage
	IndexOperations []IndexOperations
	IndexStorage    []IndexStorage
	Compressed      []CompressedPartition
	UsageAge        UsageAge
	TableHistory    []TableHistory
	MissingIndexes  []MissingIndex
	Statistics      []Statistic
	Identities      []Identity

	// Activity
	Clients   []Client
	Grants    []Grant
	TempdbUse []TempdbUse
	// EarlierWaits are the waits SampleMS before Waits.
	EarlierWaits []Wait
	SampleMS     float64

	// Queries and deadlocks
	CurrentStore                 StoreOptions
	StoredQueries                []PlanTotals[int64]
	CachedQueries                []PlanTotals[string]
	Plan                         Document
	DeadlockEvents, EventTargets []Document
}

// Document is some XML, with its name if it has one.
type Document struct{ Name, XML string }

type (
	aProbe = probe.Probe[*Facts]
	probes = []*aProbe
)

//go:embed sql
var statements embed.FS

// statement reads a file of sql/. A missing one stops every test, since probes are made at the start.
func statement(name string) string {
	sql, err := statements.ReadFile("sql/" + name + ".sql")
	if err != nil {
		panic(err)
	}
	return string(sql)
}

// begin proves that the source answers, and learns what it is. Probes that no version or edition rules
// out can leave in the same round trip.
func begin(ctx context.Context, reader catalog.Reader, also ...*aProbe) (*Facts, error) {
	f := &Facts{Grantee: reader.Grantee}
	requests := append([]catalog.Request{serverProbe.Vital(f)}, probe.Requests(f, also...)...)
	return f, reader.Read(ctx, requests...)
}

// WhyRefused tells a missing permission from a missing view.
func (f *Facts) WhyRefused(raised *engine.ServerErrors, permission string) string {
	first := raised.All[0]
	switch {
	case raised.Has(229, 230, 262, 297, 300, 371, 916, 15562):
		return "needs " + permission
	case raised.Has(207, 208, 40515):
		return "this version or edition lacks a view: " + shorten.OneLine(first.Message, 120)
	}
	return fmt.Sprintf("error %d: %s", first.Number, shorten.OneLine(first.Message, 160))
}
