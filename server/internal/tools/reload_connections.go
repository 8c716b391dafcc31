package tools

import (
	"context"
	"fmt"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

var reloadConnections = define(Tool{
	Name:        "reload_connections",
	Title:       "Reload connections",
	Description: "Re-reads the connections file and its secrets, and closes pooled sessions. Edits to the file apply without it.",
	Effect:      ChangesLocal,
}, runReloadConnections)

func runReloadConnections(_ context.Context, call *Call, _ *struct{}) (Reply, error) {
	snapshot := call.Fleet.Reload()
	reply := struct {
		Success bool   `json:"success"`
		Error   string `json:"error,omitempty"`
		paging
		Total int      `json:"totalConnections"`
		Names []string `json:"connectionNames"`
		problems
	}{Success: snapshot.Err == nil, Total: len(snapshot.Entries), problems: problemsOf(snapshot)}
	if snapshot.Err != nil {
		if reply.Error = message(snapshot.Err); reply.Total > 0 {
			reply.Error += keptLastGood
		}
	}
	var next int
	if reply.Names, next = result.Page(snapshot.Names(), 0, result.Room(reply)); next > 0 {
		reply.paging = paging{true, fmt.Sprintf("Only the first %d names are shown; list_connections pages through all.", next)}
	}
	return Reply{Text: string(result.JSON(reply)), IsError: !reply.Success}, nil
}
