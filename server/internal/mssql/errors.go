package mssql

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	gomssql "github.com/microsoft/go-mssqldb"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

// ServerErrors are the errors that the server raised for a request.
type ServerErrors struct{ All []result.ServerError }

func (e *ServerErrors) Error() string {
	first := e.All[0]
	text := fmt.Sprintf("SQL Server error %d: %s", first.Number, result.Clip(first.Message, 400))
	for _, each := range e.All {
		if advice, ok := errorAdvice[each.Number]; ok {
			return text + " " + advice
		}
	}
	return text
}

// Has reports whether any error has one of the numbers.
func (e *ServerErrors) Has(numbers ...int) bool {
	return slices.ContainsFunc(e.All, func(each result.ServerError) bool { return slices.Contains(numbers, each.Number) })
}

const askForGrant = "The login lacks a permission; tell the person, who can GRANT it."

const noDistributedTransaction = "Reads run in a transaction, which this linked server cannot join; query that server through a connection of its own."

var errorAdvice = map[int]string{
	207:   "get_schema lists a table's columns.",
	208:   "get_schema lists the tables; check the schema and the database too.",
	229:   askForGrant,
	230:   askForGrant,
	262:   askForGrant,
	297:   askForGrant,
	300:   askForGrant,
	1205:  "The server rolled this transaction back to end a deadlock.",
	1222:  "Another session holds a lock that this needs.",
	3951:  "Put SET TRANSACTION ISOLATION LEVEL at the very start of the SQL.",
	7391:  noDistributedTransaction,
	8501:  noDistributedTransaction,
	40508: "Pass the database argument instead of USE.",
	41368: "Reads run in a transaction, so put WITH (SNAPSHOT) after each memory-optimized table.",
}

func serverError(e gomssql.Error, lineOffset int) result.ServerError {
	line := int(e.LineNo)
	if e.ProcName == "" && line > 0 {
		line += lineOffset
	}
	return result.ServerError{Number: int(e.Number), Line: line, Procedure: e.ProcName, Message: e.Message}
}

// linkError is a connection that failed under a request.
type linkError struct{ cause error }

func (e *linkError) Error() string {
	cause := e.cause
	if stream, ok := errors.AsType[gomssql.StreamError](cause); ok {
		cause = stream.InnerError
	}
	if fatal, ok := errors.AsType[gomssql.Error](cause); ok {
		return "the server ended the connection: " + fatal.Message
	}
	if errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) {
		return "the connection was lost before the answer was complete"
	}
	return fmt.Sprintf("the connection was lost before the answer was complete (%v)", cause)
}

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
