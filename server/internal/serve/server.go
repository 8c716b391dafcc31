// Package serve offers the tools over MCP.
package serve

import (
	"context"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/audit"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/fleet"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/tools"
)

// Options say whom a server serves.
type Options struct {
	Fleet   fleet.View
	Version string
	Audit   *audit.Log
	Caller  string
	// NeverAsk: the answer to a question might reach another process.
	NeverAsk bool
	// Link is as in tools.Call.
	Link func(path string) string
	// Watch, if set, hears of each call's start, and returns what hears of its end.
	Watch func() func(*audit.Record)
}

// Server is the MCP server for one caller.
type Server struct {
	Options
	MCP       *mcp.Server
	approvals approvals
	// running ends when every call must stop.
	running context.Context
	stop    context.CancelCauseFunc
}

var errStopping = errors.New("cancelled: the server is shutting down")

// New registers the tools. It reads no file and dials nothing.
func New(options Options) *Server {
	s := &Server{Options: options}
	s.running, s.stop = context.WithCancelCause(context.Background())
	s.MCP = mcp.NewServer(&mcp.Implementation{Name: "mcp-sqlserver", Title: "SQL Server fleet", Version: s.Version}, &mcp.ServerOptions{
		Instructions: tools.Instructions,
		// The default would promise logging and list changes.
		Capabilities: &mcp.ServerCapabilities{
			Tools: &mcp.ToolCapabilities{}, Resources: &mcp.ResourceCapabilities{}, Prompts: &mcp.PromptCapabilities{}, Completions: &mcp.CompletionCapabilities{},
		},
		CompletionHandler: s.complete,
	})
	for _, tool := range tools.All {
		// Not the generic AddTool: its validation refuses "50" and null, and its output rounds numbers.
		s.MCP.AddTool(describe(tool), s.handler(tool))
	}
	s.addResources()
	s.addPrompts()
	s.MCP.AddReceivingMiddleware(recoverPanics, encodeOnce, s.listResources)
	return s
}

// Stop cancels every call.
func (s *Server) Stop() { s.stop(errStopping) }

// recoverPanics covers the requests that are not tool calls, which recover by themselves.
func recoverPanics(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (_ mcp.Result, err error) {
		defer func() {
			if fault := recover(); fault != nil {
				err = &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: fmt.Sprintf("internal error in %s: %v", method, fault)}
			}
		}()
		return next(ctx, method, req)
	}
}

func describe(tool *tools.Tool) *mcp.Tool {
	hints := &mcp.ToolAnnotations{ReadOnlyHint: tool.Effect == tools.Reads, OpenWorldHint: new(false)}
	if tool.Effect != tools.Reads {
		hints.DestructiveHint = new(tool.Effect == tools.MayWrite)
	}
	return &mcp.Tool{Name: tool.Name, Title: tool.Title, Description: tool.Description, InputSchema: tool.Schema(), Annotations: hints}
}

func (s *Server) handler(tool *tools.Tool) mcp.ToolHandler {
	return func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		defer context.AfterFunc(s.running, func() { cancel(errStopping) })()

		call := s.newCall()
		call.Arguments, call.CanAsk = req.Params.Arguments, !s.NeverAsk && canAsk(req)
		if token := req.Params.GetProgressToken(); token != nil {
			call.Progress = func(done, total int64, unit string) {
				_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: float64(done), Total: float64(total), Message: fmt.Sprint(done, " ", unit)})
			}
		}
		call.Approved, call.Declined = s.approvals.redeem(req)
		reply := s.run(ctx, tool, call)
		switch {
		case reply.Question != nil && call.Approved != "":
			reply = tools.Failure(errors.New("not run: the SQL or the connection is not what the person approved; call again to ask anew"))
		case reply.Question != nil:
			return s.approvals.ask(reply.Question), nil
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: reply.Text}}, IsError: reply.IsError}, nil
	}
}

func (s *Server) run(ctx context.Context, tool *tools.Tool, call *tools.Call) tools.Reply {
	ended := func(*audit.Record) {}
	if s.Watch != nil {
		ended = s.Watch()
	}
	reply, record := s.Audit.Run(ctx, s.Caller, tool, call)
	ended(record)
	return reply
}

// textResult is a tool's result without the SDK's nested marshallers, each of which would scan the
// whole text again.
type textResult struct {
	mcp.ResultBase
	ResultType string       `json:"resultType,omitempty"`
	IsError    bool         `json:"isError,omitempty"`
	Content    [1]textBlock `json:"content"`
}

type textBlock struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// FirstStatelessProtocol is the version from which results state their type.
const FirstStatelessProtocol = "2026-07-28"

func encodeOnce(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		res, err := next(ctx, method, req)
		called, ok := res.(*mcp.CallToolResult)
		if err != nil || !ok || len(called.Content) != 1 {
			return res, err
		}
		flat := &textResult{IsError: called.IsError, Content: [1]textBlock{{"text", called.Content[0].(*mcp.TextContent).Text}}}
		if texts, streams := ctx.Value(longTextsKey{}).(*longTexts); streams && len(flat.Content[0].Text) > longText {
			flat.Content[0].Text = texts.park(flat.Content[0].Text)
		}
		if req.(*mcp.CallToolRequest).ProtocolVersion() >= FirstStatelessProtocol {
			flat.ResultType = "complete"
		}
		return flat, nil
	}
}
