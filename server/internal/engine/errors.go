package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

// ServerErrors are the errors that the server raised for a request.
type ServerErrors struct {
	Product string
	All     []result.ServerError
	Advice  string
}

func (e *ServerErrors) Error() string {
	first := e.All[0]
	return strings.TrimSpace(fmt.Sprintf("%s error %s: %s %s", e.Product, cmp.Or(first.Code, strconv.Itoa(first.Number)), result.Clip(first.Message, 400), e.Advice))
}

// Has reports whether any error has one of the numbers.
func (e *ServerErrors) Has(numbers ...int) bool {
	return slices.ContainsFunc(e.All, func(each result.ServerError) bool { return slices.Contains(numbers, each.Number) })
}

// LinkLost starts the error for a connection that failed under a request.
const LinkLost = "the connection was lost before the answer was complete"

// TimeoutError is the cause with which a call's time limit ends its context.
type TimeoutError time.Duration

func (e TimeoutError) Error() string {
	return fmt.Sprintf("no complete answer within %v, so the request was cancelled", time.Duration(e))
}

// WithTimeout limits a context, unless the timeout is zero.
func WithTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout <= 0 {
		return ctx, func() {}
	}
	return context.WithTimeoutCause(ctx, timeout, TimeoutError(timeout))
}
