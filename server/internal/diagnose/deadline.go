package diagnose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// DefaultDeadline ends a diagnostic call before its client gives up, which most do after a minute.
const DefaultDeadline = 50 * time.Second

type deadlineError time.Duration

func (e deadlineError) Error() string {
	return fmt.Sprintf("the call's %v ran out; raise timeoutSeconds, or ask for less", time.Duration(e))
}

// WithDeadline limits a whole diagnostic call to the time asked for, or to the default if that is zero.
func WithDeadline(ctx context.Context, asked time.Duration) (context.Context, context.CancelFunc) {
	limit := cmp.Or(asked, DefaultDeadline)
	return context.WithTimeoutCause(ctx, limit, deadlineError(limit))
}

// StatementLimit raises a connection's limit for one statement to half of the time asked for, so that
// a stuck probe still leaves time for the others. A limit of zero is none.
func StatementLimit(usual, asked time.Duration) time.Duration {
	if usual == 0 {
		return 0
	}
	return max(usual, asked/2)
}

// unlessCancelled keeps a diagnosis that the deadline cut short, but not one that the caller gave up on.
func unlessCancelled(ctx context.Context, d *Diagnosis, err error) (*Diagnosis, error) {
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, context.Cause(ctx)
	}
	return d, err
}
