package deadlock

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
)

// Rule recognises a kind of deadlock by one of its locks. It returns the evidence, or "".
type Rule struct {
	finding.Rule
	check func(*Deadlock, *Lock) string
}

// Rules is every deadlock rule.
var Rules = []Rule{
	{
		Rule: finding.Rule{
			ID:     "opposite-order",
			When:   "Writers in a cycle each hold what the next wants",
			Advice: "Make every transaction change these in the same order, and keep it short.",
		},
		check: oppositeOrder,
	},
	{
		Rule: finding.Rule{
			ID:     "reader-writer",
			When:   "A read under READ COMMITTED, with no locking hint, takes part",
			Advice: "READ_COMMITTED_SNAPSHOT takes readers out of it; test it first, as it changes what they see.",
		},
		check: readerWriter,
	},
	{
		Rule: finding.Rule{
			ID:   "locking-read",
			When: "A read locks because of a hint, or an isolation level above READ COMMITTED",
			Advice: "Row versions would not change this read as it stands. If it need not lock, " +
				"remove the hint or lower the level; if it must, take the tables in the writers' order.",
		},
		check: lockingRead,
	},
	{
		Rule: finding.Rule{
			ID:   "foreign-key-check",
			When: "A write waits to read a table that it does not name",
			Advice: "Most often that checks a foreign key, which locks even with row versions. Index the key's " +
				"columns, and change parent and child in one order. If it is read through a view, treat it as a " +
				"plain read.",
		},
		check: foreignKeyCheck,
	},
	{
		Rule: finding.Rule{
			ID:   "two-indexes",
			When: "Two indexes of one table are locked in opposite order",
			Advice: "If one side reads, make its nonclustered index cover the read. " +
				"If both write, have them find their rows through the same index.",
		},
		check: twoIndexes,
	},
	{
		Rule: finding.Rule{
			ID:     "lock-conversion",
			When:   "Sessions read the same thing, and then want to change it",
			Advice: "Read it WITH (UPDLOCK), or change it in one statement.",
		},
		check: conversion,
	},
	{
		Rule: finding.Rule{
			ID:   "range-locks",
			When: "Key-range locks take part",
			Advice: "They come from SERIALIZABLE (.NET's TransactionScope default), HOLDLOCK or a cascade. " +
				"Use a lower level where it is enough.",
		},
		check: rangeLocks,
	},
	{
		Rule: finding.Rule{
			ID:   "coarse-locks",
			When: "Page or table locks take part",
			Advice: "Different rows collide. " +
				"Index the filter so that fewer are touched, work in smaller batches, and check ALLOW_ROW_LOCKS.",
		},
		check: coarseLocks,
	},
	{
		Rule: finding.Rule{
			ID:   "schema-lock",
			When: "A change of schema takes part",
			Advice: "DDL, TRUNCATE and partition switches exclude even reads of row versions. " +
				"Give them a short transaction of their own.",
		},
		check: schemaLock,
	},
	{
		Rule: finding.Rule{
			ID:     "heap-scan",
			When:   "A writer searches a heap",
			Advice: "It locks each row that it passes. Index the columns in its WHERE.",
		},
		check: heapScan,
	},
	{
		Rule: finding.Rule{
			ID:     "parallel-deadlock",
			When:   "Threads of a parallel query wait for one another",
			Advice: "Index the query so that it needs no parallel plan, or try OPTION (MAXDOP 1).",
		},
		check: parallel,
	},
}

func (d *Deadlock) diagnose() []finding.Finding {
	findings := []finding.Finding{}
	for _, rule := range Rules {
		for _, lock := range d.Locks {
			if evidence := rule.check(d, lock); evidence != "" {
				findings = append(findings, rule.Found(finding.Warning, lock.Object, "%s", evidence))
				break
			}
		}
	}
	return findings
}

// find returns the first claim that passes the test, or nil.
func find(claims []Claim, test func(Claim) bool) *Claim {
	if i := slices.IndexFunc(claims, test); i >= 0 {
		return &claims[i]
	}
	return nil
}

func (l *Lock) findClaim(test func(Claim) bool) *Claim {
	return cmp.Or(find(l.Owners, test), find(l.Waiters, test))
}

func writes(c Claim) bool { return strings.ContainsAny(c.Mode, "XU") }

func reads(c Claim) bool { return c.Mode == "S" || c.Mode == "IS" }

func converts(c Claim) bool { return c.request == "convert" }

// writerWaitsForWriter reports whether a process wants to change what another has changed, or is queued to.
func (p *Process) writerWaitsForWriter() bool {
	isWriter := func(owner Claim) bool { return writes(owner) && !converts(owner) }
	return writes(p.claim) && find(p.wanted.Owners, isWriter) != nil
}

// oppositeOrder looks at each cycle alone, since one graph may hold several deadlocks.
func oppositeOrder(d *Deadlock, lock *Lock) string {
	if !slices.ContainsFunc(lock.Waiters, func(c Claim) bool { return c.amongWriters }) {
		return ""
	}
	var objects []string
	for _, p := range d.Processes {
		if p.amongWriters {
			objects = append(objects, cmp.Or(p.wanted.Object, "an unnamed "+p.wanted.Kind))
		}
	}
	writers := len(objects)
	slices.Sort(objects)
	return fmt.Sprintf("%d writers cross on %s.", writers, finding.List(slices.Compact(objects), 6))
}

// whyItLocks names what makes a read lock whatever the database's settings, or is "".
func (p *Process) whyItLocks() string {
	switch {
	case p.sql.hint != "":
		return "in a statement with the hint " + p.sql.hint
	case p.Isolation == "repeatable read" || p.Isolation == "serializable":
		return "under " + strings.ToUpper(p.Isolation)
	}
	return ""
}

// readsUnnamed reports whether the process runs a write that does not name the locked table.
func (p *Process) readsUnnamed(lock *Lock) bool {
	return p.sql.writes && lock.Object != "" && !p.sql.mentions(lock.Object)
}

func readerWriter(_ *Deadlock, lock *Lock) string {
	reader := find(lock.Waiters, func(c Claim) bool {
		return reads(c) && c.Isolation == "read committed" && c.whyItLocks() == "" && !c.readsUnnamed(lock)
	})
	if reader == nil {
		return ""
	}
	evidence := fmt.Sprintf("Session %s waits only to read.", reader.Session)
	switch {
	case !reader.sql.visible:
		evidence += " The graph lacks its statement: if that has a locking hint or checks a foreign key, " +
			"row versions will not help."
	case reader.sql.writes:
		evidence += " It reads for a write: if that is to check a foreign key, or in the table that it changes, " +
			"row versions will not help."
	}
	return evidence
}

func lockingRead(_ *Deadlock, lock *Lock) string {
	reader := find(lock.Waiters, func(c Claim) bool {
		selectsWithHint := writes(c) && c.sql.hint != "" && !c.sql.writes
		return reads(c) && c.whyItLocks() != "" && !c.readsUnnamed(lock) || selectsWithHint
	})
	if reader == nil {
		return ""
	}
	return fmt.Sprintf("Session %s waits to read, %s.", reader.Session, reader.whyItLocks())
}

func foreignKeyCheck(_ *Deadlock, lock *Lock) string {
	if c := find(lock.Waiters, func(c Claim) bool { return reads(c) && c.readsUnnamed(lock) }); c != nil {
		return fmt.Sprintf("Session %s writes, and waits to read this table, which its statement does not name.",
			c.Session)
	}
	return ""
}

// twoIndexes finds a session that holds a lock on one index, and wants one on another index of the same table.
func twoIndexes(_ *Deadlock, lock *Lock) string {
	for _, owner := range lock.Owners {
		other := owner.wanted
		if other == nil || other.Object != lock.Object {
			continue
		}
		if lock.Index != "" && other.Index != "" && other.Index != lock.Index {
			return fmt.Sprintf("Session %s holds %s and wants %s.", owner.Session, lock.Index, other.Index)
		}
	}
	return ""
}

// conversion needs the holder of the read lock to be converting too. A lone writer that raises U to X
// past a reader gains nothing from UPDLOCK.
func conversion(_ *Deadlock, lock *Lock) string {
	readsThenWrites := func(owner Claim) bool { return !writes(owner) && converts(owner.claim) }
	if c := find(lock.Waiters, converts); c != nil && find(lock.Owners, readsThenWrites) != nil {
		return fmt.Sprintf("Session %s wants to raise its lock to %s.", c.Session, c.Mode)
	}
	return ""
}

func rangeLocks(_ *Deadlock, lock *Lock) string {
	// RangeI-N is how every insert tests for the range locks of others.
	c := lock.findClaim(func(c Claim) bool { return strings.HasPrefix(c.Mode, "Range") && c.Mode != "RangeI-N" })
	if c == nil {
		return ""
	}
	cause := cmp.Or(c.whyItLocks(), "under "+strings.ToUpper(c.Isolation))
	return fmt.Sprintf("Session %s, %s, has or wants %s.", c.Session, cause, c.Mode)
}

func coarseLocks(_ *Deadlock, lock *Lock) string {
	if lock.Kind != "page" && lock.Kind != "object" {
		return ""
	}
	// An intent lock only marks that rows below are locked.
	c := lock.findClaim(func(c Claim) bool {
		return !strings.HasPrefix(c.Mode, "I") && !strings.HasPrefix(c.Mode, "Sch")
	})
	if c == nil {
		return ""
	}
	verb := "wants"
	if c.granted() {
		verb = "holds"
	}
	whole := strings.Replace(lock.Kind, "object", "table", 1)
	return fmt.Sprintf("Session %s %s a whole %s in mode %s.", c.Session, verb, whole, c.Mode)
}

func schemaLock(_ *Deadlock, lock *Lock) string {
	if c := lock.findClaim(func(c Claim) bool { return c.Mode == "Sch-M" }); c != nil {
		return fmt.Sprintf("Session %s has or wants Sch-M.", c.Session)
	}
	return ""
}

func heapScan(_ *Deadlock, lock *Lock) string {
	if c := find(lock.Waiters, func(c Claim) bool { return c.Mode == "U" }); c != nil && lock.Kind == "rid" {
		return fmt.Sprintf("Session %s waits for an update lock on a heap's row.", c.Session)
	}
	return ""
}

func parallel(_ *Deadlock, lock *Lock) string {
	if lock.Kind == "exchangeEvent" || lock.Kind == "SyncPoint" {
		return fmt.Sprintf("%d thread(s) wait on an exchange.", len(lock.Waiters))
	}
	return ""
}
