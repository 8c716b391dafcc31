package serve

import (
	"context"
	"net/url"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/tools"
)

const (
	resourceRoot = "sqlfleet://connections/"
	jsonType     = "application/json"
	pageSize     = 100
)

func (s *Server) newCall() *tools.Call { return &tools.Call{Fleet: s.Fleet, Link: s.Link} }

func (s *Server) addResources() {
	s.MCP.AddResourceTemplate(&mcp.ResourceTemplate{
		Name: "connection", URITemplate: resourceRoot + "{connection}", MIMEType: jsonType,
		Description: "A connection's notes, and the schemas of its pinned tables",
	}, s.readResource)
	s.MCP.AddResourceTemplate(&mcp.ResourceTemplate{
		Name: "table", URITemplate: resourceRoot + "{connection}/tables/{table}", MIMEType: jsonType,
		Description: "A table's schema",
	}, s.readResource)
}

func (s *Server) readResource(ctx context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	connection, table, isTable := strings.Cut(strings.TrimPrefix(req.Params.URI, resourceRoot), "/tables/")
	connection, _ = url.PathUnescape(connection)
	table, _ = url.PathUnescape(table)
	var text string
	var err error
	if isTable {
		text, err = s.newCall().TableResource(ctx, connection, table)
	} else {
		text, err = s.newCall().ConnectionResource(ctx, connection)
	}
	if err != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: err.Error()}
	}
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: req.Params.URI, MIMEType: jsonType, Text: text}}}, nil
}

// listResources fills the list from the current snapshot, since the SDK's own is fixed.
func (s *Server) listResources(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		asked, isList := req.(*mcp.ListResourcesRequest)
		if !isList {
			return next(ctx, method, req)
		}
		offset := 0
		if asked.Params != nil {
			offset, _ = strconv.Atoi(asked.Params.Cursor)
			asked.Params.Cursor = ""
		}
		res, err := next(ctx, method, req)
		if err != nil {
			return nil, err
		}
		list, entries := res.(*mcp.ListResourcesResult), s.Fleet.Current().Entries
		if entries = entries[min(max(offset, 0), len(entries)):]; len(entries) > pageSize {
			entries, list.NextCursor = entries[:pageSize], strconv.Itoa(offset+pageSize)
		}
		for _, e := range entries {
			uri := resourceRoot + strings.ReplaceAll(url.QueryEscape(e.Name), "+", "%20")
			list.Resources = append(list.Resources, &mcp.Resource{URI: uri, Name: e.Name, Description: "Notes and pinned tables. " + e.Description, MIMEType: jsonType})
		}
		return list, nil
	}
}

func (s *Server) complete(ctx context.Context, req *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
	connection := ""
	if req.Params.Context != nil {
		connection = req.Params.Context.Arguments["connection"]
	}
	values := s.newCall().Complete(ctx, req.Params.Argument.Name, req.Params.Argument.Value, connection)
	shown := append([]string{}, values[:min(len(values), pageSize)]...)
	return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: shown, Total: len(values), HasMore: len(values) > pageSize}}, nil
}
