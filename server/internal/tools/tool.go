// Package tools holds the MCP tools: one file each, and the list of them in list.go.
package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/fleet"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

// Effect is the most that a tool can do, for its annotations.
type Effect uint8

// The effects.
const (
	Reads        Effect = iota
	ChangesLocal        // changes something on this machine, and destroys nothing
	MayWrite
)

// Tool is one tool.
type Tool struct {
	Name, Title, Description string
	Effect                   Effect
	Arguments                []Argument
	run                      func(context.Context, *Call) (Reply, error)
}

// Call is one use of a tool.
type Call struct {
	Fleet     fleet.View
	Arguments json.RawMessage
	// CanAsk: a Question in the reply will reach the person.
	CanAsk bool
	// Progress, if set, hears how far a long call has come. The total is 0 if it is unknown.
	Progress func(done, total int64, unit string)
	// Approved is the Subject of the question that the person has just said yes to.
	Approved string
	// Declined, if set, is why the answer to a question allows nothing.
	Declined error
	// Link is set for a caller on another machine. It turns an export's path into its address.
	Link func(path string) string
	// BeforeWrite, if set, runs just before a write is sent. If it fails, the write is not sent.
	BeforeWrite func() error
	Trace       Trace
}

// Reply is a tool's answer.
type Reply struct {
	Text    string
	IsError bool
	// Question, if set, must be put to the person. On a yes, the call is made again.
	Question *Question
}

// Question asks the person to allow a write.
type Question struct {
	Text string
	// Subject identifies exactly what would run, and where.
	Subject string
}

// define completes a tool from its handler, whose struct A declares the arguments.
func define[A any](t Tool, handle func(context.Context, *Call, *A) (Reply, error)) *Tool {
	t.Arguments = argumentsOf(reflect.TypeFor[A]())
	t.run = func(ctx context.Context, call *Call) (Reply, error) {
		var args A
		values := reflect.ValueOf(&args).Elem()
		if err := decodeArguments(t.Arguments, call.Arguments, values); err != nil {
			return Reply{}, err
		}
		call.Trace.noteArguments(t.Arguments, values)
		if call.Declined != nil {
			return Reply{}, call.Declined
		}
		return handle(ctx, call, &args)
	}
	return &t
}

// Run never panics, and reports every failure in its reply.
func (t *Tool) Run(ctx context.Context, call *Call) (reply Reply) {
	defer func() {
		if fault := recover(); fault != nil {
			slog.Error("a tool panicked", "tool", t.Name, "stack", string(debug.Stack()))
			err := fmt.Errorf("internal error in %s (%v); the server is still running", t.Name, fault)
			if t.Effect == MayWrite {
				err = fmt.Errorf("%w. If the SQL writes, its outcome is unknown", err)
			}
			reply = Failure(err)
		}
	}()
	reply, err := t.run(ctx, call)
	if err != nil {
		return Failure(err)
	}
	return reply
}

// Failure is the reply for an error that belongs to no connection.
func Failure(err error) Reply { return Reply{Text: "Error: " + message(err), IsError: true} }

func message(err error) string {
	return result.Clip(strings.ReplaceAll(err.Error(), "\n", "; "), 3000)
}

func jsonReply(v any) Reply { return Reply{Text: string(result.JSON(v))} }

// paging is how a reply says that its list goes on.
type paging struct {
	Truncated bool   `json:"truncated,omitempty"`
	Note      string `json:"note,omitempty"`
}

// pageOf takes the items from offset that fit in a reply beside rest.
func pageOf[T any](items []T, what string, offset int, rest any) ([]T, paging) {
	return pageWithin(items, what, offset, result.Room(rest))
}

func pageWithin[T any](items []T, what string, offset, room int) ([]T, paging) {
	page, next := result.Page(items, offset, room)
	switch {
	case next > 0:
		return page, paging{true, fmt.Sprintf("Shows %s %d to %d of %d; pass offset=%d for more.", what, offset+1, next, len(items), next)}
	case offset > 0 && len(page) == 0:
		return []T{}, paging{Note: fmt.Sprintf("There are only %d %s.", len(items), what)}
	}
	return append([]T{}, page...), paging{}
}

// fitLines keeps a list within room, and counts the rest.
func fitLines(lines []string, room int) []string {
	kept, more := result.Page(lines, 0, room)
	if more > 0 {
		return append(slices.Clip(kept), fmt.Sprintf("and %d more", len(lines)-more))
	}
	return kept
}
