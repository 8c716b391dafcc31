package engine

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/tsql"
)

// Request is a caller's SQL, and how to run it.
type Request struct {
	SQL      string
	Database string        // "" is the entry's
	Timeout  time.Duration // from when a session is ready; zero is none
	// ReadOnly guards the request whatever the entry allows.
	ReadOnly bool
	// Reader names what only reads, if that is not the tool.
	Reader string
	// BeforeWrite, if set, is the last that can stop a write.
	BeforeWrite func() error
	// Approved: the person has allowed this very request.
	Approved   bool
	DryRun     bool
	ExpectRows *int64
	// WithPlans collects the actual plans. They follow the rows, so no cap cancels the batch.
	WithPlans bool
}

// Report is what became of a request, whether or not it failed.
type Report struct {
	Database  string // the one that answered; "" if none did
	Log       result.Log
	Sent      bool
	MayWrite  bool
	Plans     Plans
	Cancelled bool   // at the sink's cap
	Outcome   string // of a write, where the counts do not say it all
	// Fate is what became of a write that was sent, and Affected the sum of its counts.
	Fate     Fate
	Affected int64
}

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

// NeedsApproval is the error for a write on a connection that asks first. Nothing was sent.
type NeedsApproval struct{ Refusal *tsql.Refusal }

func (e *NeedsApproval) Error() string {
	return fmt.Sprintf("not run: %v. This connection asks the person before a write, and this client cannot ask. "+
		`Only the person may allow it, by setting "readOnly": false on the connection; do not edit the file yourself`, e.Refusal)
}

// Plans are a request's actual plans. A loop makes one at each turn, so they are bounded.
type Plans struct {
	XML     []string
	Dropped int
	bytes   int
}

// Add keeps a plan, or counts it.
func (p *Plans) Add(value any) {
	const mostBytes = 32 << 20
	xml, _ := value.(string)
	if p.bytes += len(xml); p.bytes > mostBytes {
		p.Dropped++
	} else {
		p.XML = append(p.XML, xml)
	}
}

// IsTrial reports whether a write runs in a transaction of ours.
func (r *Request) IsTrial() bool { return r.DryRun || r.ExpectRows != nil }

// Admit applies the write mode to a request that is more than a plain read. The refusal is why the
// SQL may write, and unfit is what else speaks against sending it.
func (r *Request) Admit(entry *config.Entry, refusal *tsql.Refusal, unfit error) error {
	switch {
	case refusal != nil && r.ReadOnly:
		return fmt.Errorf("not run: %s only reads, and %w", cmp.Or(r.Reader, "this tool"), refusal)
	case refusal != nil && entry.Mode == config.ReadOnly:
		return fmt.Errorf("not run: the connection is read-only, and %w. If that word is a name, write it as %s; "+
			"if a change is wanted, give the person the SQL to run", refusal, entry.Dialect.AlwaysQuote("name"))
	case unfit != nil:
		return unfit
	case refusal == nil:
		return errors.New("not run: expectRows is for a change to a permanent table")
	case entry.Mode == config.AskFirst && !r.Approved:
		return &NeedsApproval{refusal}
	case r.BeforeWrite != nil:
		return r.BeforeWrite()
	}
	return nil
}

// Unmet is the error if a statement's count is not the expected one.
func (r *Request) Unmet(count int64) error {
	if r.ExpectRows == nil || count == *r.ExpectRows {
		return nil
	}
	return fmt.Errorf("the statement affected %d rows, and expectRows is %d", count, *r.ExpectRows)
}

// The outcomes of a write.
const (
	Unknown   = "Unknown: it was sent once, and may have been applied in full, in part or not at all. Check with a SELECT before sending it again."
	Partial   = "Statements that succeeded are not undone, unless a transaction or the error rolled them back; rowsAffected has their counts. Check before sending them again."
	Nothing   = "Rolled back: nothing was changed."
	DryRun    = "Dry run. " + Nothing
	DryRead   = "Dry run of a batch that only reads: nothing was changed."
	Committed = "Committed: %d rows, as expected."
)

// Settle words the end of a plain write. A transaction left open, which the engine has rolled
// back, would be lost unseen, so it is an error.
func (r *Report) Settle(leftOpen bool, failure error) error {
	switch {
	case leftOpen:
		r.Outcome = "The open transaction was rolled back, so the changes inside it are gone, whatever rowsAffected says. Anything committed before it stays."
		if failure == nil {
			failure = errors.New("the batch left a transaction open, and no transaction outlives a call. Send BEGIN and COMMIT in one call, or use dryRun")
		}
	case failure != nil:
		r.Outcome = Partial
	default:
		r.Outcome = ""
	}
	return failure
}

// Irreversible is the error for a trial that could not be rolled back.
func Irreversible(why *tsql.Refusal) error {
	return fmt.Errorf("not run: dryRun and expectRows must be able to roll back, and %w", why)
}

// NotOneStatement is the error for SQL whose own count expectRows could not know.
func NotOneStatement(why *tsql.Refusal) error {
	return fmt.Errorf("not run: expectRows takes exactly one statement, and %w", why)
}
