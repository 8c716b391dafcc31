package serve

import (
	"context"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/tools"
)

func (s *Server) addPrompts() {
	for _, p := range tools.Prompts {
		prompt := &mcp.Prompt{Name: p.Name, Title: p.Title, Description: p.Title}
		for _, name := range p.Arguments {
			prompt.Arguments = append(prompt.Arguments, &mcp.PromptArgument{Name: name, Required: true})
		}
		s.MCP.AddPrompt(prompt, promptHandler(p))
	}
}

func promptHandler(p tools.Prompt) mcp.PromptHandler {
	return func(_ context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		var pairs []string
		for _, name := range p.Arguments {
			value := req.Params.Arguments[name]
			if value == "" {
				missing := "argument " + name + " is required"
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: missing}
			}
			pairs = append(pairs, "{"+name+"}", strconv.Quote(value))
		}
		text := strings.NewReplacer(pairs...).Replace(p.Text)
		message := &mcp.PromptMessage{Role: "user", Content: &mcp.TextContent{Text: text}}
		return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{message}}, nil
	}
}
