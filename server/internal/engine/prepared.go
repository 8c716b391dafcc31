package engine

import (
	"context"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

// Prepared is a request that has passed the guard and the write mode. Nothing has been sent yet.
type Prepared struct {
	writes bool
	send   Send
}

// Send is an engine's own way to run one request. It fills in the report as it goes.
type Send func(context.Context, result.Sink, *Report) error

// PrepareRead is for SQL that the guard has found to be a plain read.
func PrepareRead(send Send) *Prepared { return &Prepared{send: send} }

// Writes reports whether Run may change data.
func (p *Prepared) Writes() bool { return p.writes }

// Run sends the request, and streams its rows into the sink. The report is never nil.
func (p *Prepared) Run(ctx context.Context, sink result.Sink) (*Report, error) {
	report := new(Report)
	err := p.send(ctx, sink, report)
	return report, err
}
