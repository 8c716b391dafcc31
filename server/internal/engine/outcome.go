package engine

import (
	"errors"
	"fmt"
	"strings"
)

// Fate is what became of a write.
type Fate string

// The fates of a write.
const (
	FateApplied    Fate = "applied"
	FateDryRun     Fate = "dry-run"
	FateRolledBack Fate = "rolled-back"
	FateFailed     Fate = "failed" // before it had changed anything
	FatePartial    Fate = "partial"
	FateUnknown    Fate = "unknown"
)

// unchanged does not say "nothing": no rollback gives back an identity or a sequence value.
const unchanged = "no row or definition was changed."

// DryRead is the outcome of a dry run that had nothing to roll back.
const DryRead = "Dry run of a batch that only reads: nothing was changed."

// ErrLeftOpen fails a write whose changes would otherwise be lost unseen.
var ErrLeftOpen = errors.New("the batch left a transaction open, and no transaction outlives a call. " +
	"Send BEGIN and COMMIT in one call, or use dryRun")

func (r *Report) settle(fate Fate, outcome string) {
	r.Fate = fate
	r.Outcome = outcome
}

// Sending marks the moment from which a write may have happened.
func (r *Report) Sending() {
	r.Sent = true
	r.MayWrite = true
	r.Unknown()
}

// Unknown settles a write of which nothing is known.
func (r *Report) Unknown() {
	r.settle(FateUnknown, "Unknown: it was sent once, and may have been applied in full, in part or not at all. "+
		"Check with a SELECT before sending it again.")
}

// Applied settles a plain write that ran to its end.
func (r *Report) Applied() { r.settle(FateApplied, "") }

// Committed settles a write that met expectRows.
func (r *Report) Committed(count int64) {
	r.settle(FateApplied, fmt.Sprintf("Committed: %d rows, as expected.", count))
}

// RolledBack settles a write whose transaction is known to be rolled back.
func (r *Report) RolledBack() { r.settle(FateRolledBack, "Rolled back: "+unchanged) }

// LeftOpen settles a write whose open transaction was rolled back, where we cannot tell what came before it.
func (r *Report) LeftOpen() {
	r.settle(FatePartial, "The open transaction was rolled back, so the changes inside it are gone, "+
		"whatever rowsAffected says. Anything committed before it stays.")
}

// DryRun settles a dry run that worked.
func (r *Report) DryRun() { r.settle(FateDryRun, "Dry run. Rolled back: "+unchanged) }

// Add appends a sentence to the outcome.
func (r *Report) Add(sentence string) { r.Outcome = strings.TrimSpace(r.Outcome + " " + sentence) }

// PointToReach makes the outcome say that the write's own counts are not all that it did.
func (r *Report) PointToReach() {
	switch rows := r.Reach.Rows(); {
	case rows > 0 && !r.Reach.HasUncounted():
		r.Add(fmt.Sprintf("With keys and triggers, it reached %d rows in all; see reaches.", rows))
	case len(r.Reach.Tables) > 0:
		r.Add("Keys or triggers carry it further than its counts show; see reaches.")
	}
}

// Unit is what an engine runs at a time.
type Unit string

// The units.
const (
	Statement Unit = "statement"
	Batch     Unit = "batch"
)

func (u Unit) span(first, last int) string {
	plural := "statements"
	if u == Batch {
		plural = "batches"
	}
	if first == last {
		return fmt.Sprintf("%s %d", u, first)
	}
	return fmt.Sprintf("%s %d to %d", plural, first, last)
}

// Remains is how much of a unit's work stays.
type Remains uint8

// What can remain of the unit at which a write stopped.
const (
	NoneRemains Remains = iota
	SomeMayRemain
	RemainsUnknown // its answer never came
)

// Stop is how far a plain write got. Units count from 1.
type Stop struct {
	Unit  Unit
	Total int
	// At is the unit that did not finish, and Line its first. It is Total+1 if all did.
	At, Line int
	Remains  Remains
	// Kept is the last unit whose work stays. Any after it were in a transaction that is rolled back.
	Kept int
	// KeptChanges says that one of the kept units may have changed something.
	KeptChanges bool
	// OwnTransaction says that the script may have opened a transaction at a place that we cannot
	// tell, so that less than the kept units may stay.
	OwnTransaction bool
}

// Stopped settles a plain write that ended early, or that left a transaction open.
func (r *Report) Stopped(s Stop) {
	undone := s.Kept < s.At-1
	switch {
	case s.Remains == RemainsUnknown && s.Total == 1:
		r.Unknown()
		return
	case s.Remains == RemainsUnknown:
		r.settle(FateUnknown, "Unknown in part.")
	case s.Remains == SomeMayRemain && !s.KeptChanges:
		r.settle(FatePartial, "It may be applied in part.")
	case s.KeptChanges:
		r.settle(FatePartial, "Applied in part.")
	case undone:
		r.settle(FateRolledBack, "Rolled back with its transaction, whatever rowsAffected says: "+unchanged)
		return
	default:
		r.settle(FateFailed, "Not applied: "+unchanged)
		return
	}
	if s.KeptChanges {
		r.Add(s.describeKept())
	}
	held := s.Unit.span(s.Kept+1, s.At-1)
	if undone && s.Remains == RemainsUnknown {
		r.Add("The transaction round " + held + " was being committed.")
	} else if undone {
		r.Add("The transaction round " + held + " is rolled back, whatever rowsAffected says.")
	}
	if s.At <= s.Total {
		r.Add(s.describeLast())
	}
	if s.At < s.Total {
		r.Add("No later one was sent.")
	}
}

func (s Stop) describeKept() string {
	kept := "The changes of " + s.Unit.span(1, s.Kept) + " are not undone"
	if s.OwnTransaction {
		return kept + ", unless they were in a transaction that did not commit. Check before sending them again."
	}
	return kept + ": do not send them again."
}

func (s Stop) describeLast() string {
	which := fmt.Sprintf("%s %d (line %d)", s.Unit, s.At, s.Line)
	switch {
	case s.Remains == NoneRemains:
		return "Nothing stays of " + which + "."
	case s.Remains == RemainsUnknown:
		return "No answer came to " + which + ", which was sent once and may have been applied; " +
			"check with a SELECT before sending it again."
	case s.Unit == Statement:
		return "What " + which + " did before it failed can stay; check before sending it again."
	}
	return "In " + which + ", statements that succeeded are not undone, unless a transaction or the error " +
		"rolled them back; rowsAffected has their counts. Check before sending them again."
}
