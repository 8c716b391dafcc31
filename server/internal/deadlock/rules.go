package deadlock

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/finding"
)

// Rule recognises a kind of deadlock by one of its locks. It returns the evidence, or "".
type Rule struct {
	finding.Rule
	check func(*Deadlock, *Lock) string
}

// Rules is every deadlock rule.
var Rules = []Rule{
	{finding.Rule{ID: "opposite-order", When: "Writers each hold what another wants",
		Advice: "Make every transaction change these in the same order, and keep it short."}, oppositeOrder},
	{finding.Rule{ID: "reader-writer", When: "A read under READ COMMITTED takes part",
		Advice: "READ_COMMITTED_SNAPSHOT takes readers out of it; test it first, as it changes what they see."}, readerWriter},
	{finding.Rule{ID: "two-indexes", When: "Two indexes of one table are locked in opposite order",
		Advice: "Usually a key lookup against an update. Make the nonclustered index cover the read."}, twoIndexes},
	{finding.Rule{ID: "lock-conversion", When: "Sessions read the same thing, and then want to change it",
		Advice: "Read it WITH (UPDLOCK), or change it in one statement."}, conversion},
	{finding.Rule{ID: "range-locks", When: "Key-range locks take part",
		Advice: "They come from SERIALIZABLE (.NET's TransactionScope default), HOLDLOCK or a cascade. Use a lower level where it is enough."}, rangeLocks},
	{finding.Rule{ID: "coarse-locks", When: "Page or table locks take part",
		Advice: "Different rows collide. Index the filter so that fewer are touched, work in smaller batches, and check ALLOW_ROW_LOCKS."}, coarseLocks},
	{finding.Rule{ID: "heap-scan", When: "A writer searches a heap",
		Advice: "It locks each row that it passes. Index the columns in its WHERE."}, heapScan},
	{finding.Rule{ID: "parallel-deadlock", When: "Threads of a parallel query wait for one another",
		Advice: "Index the query so that it needs no parallel plan, or try OPTION (MAXDOP 1)."}, parallel},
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

func find(claims []Claim, test func(Claim) bool) *Claim {
	if i := slices.IndexFunc(claims, test); i >= 0 {
		return &claims[i]
	}
	return nil
}

func writes(c Claim) bool { return strings.ContainsAny(c.Mode, "XU") }

func oppositeOrder(d *Deadlock, lock *Lock) string {
	if lock != d.Locks[0] { // it is about all of them
		return ""
	}
	var objects []string
	for _, l := range d.Locks {
		if find(l.Owners, writes) == nil || find(l.Waiters, writes) == nil || conversion(d, l) != "" {
			return ""
		}
		objects = append(objects, l.Object)
	}
	return fmt.Sprintf("%d writers cross on %s.", len(d.Processes), finding.List(slices.Compact(slices.Sorted(slices.Values(objects))), 6))
}

func readerWriter(_ *Deadlock, lock *Lock) string {
	if reader := find(lock.Waiters, func(c Claim) bool { return (c.Mode == "S" || c.Mode == "IS") && c.Isolation == "read committed" }); reader != nil {
		return fmt.Sprintf("Session %s waits only to read.", reader.Session)
	}
	return ""
}

func twoIndexes(d *Deadlock, lock *Lock) string {
	for _, other := range d.Locks[:min(len(d.Locks), 100)] {
		if lock.Index != "" && other.Index != "" && other.Object == lock.Object && other.Index != lock.Index {
			return fmt.Sprintf("%s and %s are both locked.", lock.Index, other.Index)
		}
	}
	return ""
}

func conversion(_ *Deadlock, lock *Lock) string {
	if c := find(lock.Waiters, func(c Claim) bool { return c.Converting }); c != nil && find(lock.Owners, func(o Claim) bool { return !writes(o) }) != nil {
		return fmt.Sprintf("Session %s wants to raise its lock to %s.", c.Session, c.Mode)
	}
	return ""
}

func rangeLocks(_ *Deadlock, lock *Lock) string {
	if c := find(slices.Concat(lock.Owners, lock.Waiters), func(c Claim) bool { return strings.HasPrefix(c.Mode, "Range") }); c != nil {
		return fmt.Sprintf("Session %s, under %s, has or wants %s.", c.Session, c.Isolation, c.Mode)
	}
	return ""
}

func coarseLocks(_ *Deadlock, lock *Lock) string {
	if (lock.Kind == "page" || lock.Kind == "object") && len(lock.Owners) > 0 {
		return fmt.Sprintf("Session %s holds a whole %s in mode %s.", lock.Owners[0].Session, strings.Replace(lock.Kind, "object", "table", 1), lock.Owners[0].Mode)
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
