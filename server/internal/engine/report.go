package engine

import "github.com/sqlfleet/mcp-sqlserver/server/internal/result"

// Report is what became of a request, whether or not it failed.
type Report struct {
	Database string // the one that answered; "" if none did
	Log      result.Log
	Sent     bool
	MayWrite bool
	Plans    Plans
	// Cancelled says that a read was stopped at the sink's cap.
	Cancelled bool
	// RowsRead counts the rows that came back, the dropped ones too.
	RowsRead int64

	// Fate is what became of a write that was sent, and Affected the sum of its counts.
	Fate     Fate
	Affected int64
	// Outcome words the fate, where the counts do not say it all.
	Outcome string
	Reach   result.Reach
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
	p.bytes += len(xml)
	if p.bytes > mostBytes {
		p.Dropped++
	} else {
		p.XML = append(p.XML, xml)
	}
}
