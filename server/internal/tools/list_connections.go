package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/fleet"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

var listConnections = define(Tool{
	Name:        "list_connections",
	Title:       "List connections",
	Description: "The connections by group, each with its server, database and write mode, and any that are disabled. Dials nothing.",
}, runListConnections)

type listConnectionsArgs struct {
	Offset int `arg:"offset"`
}

type listedConnection struct {
	Name        string           `json:"name"`
	Description string           `json:"description,omitempty"`
	Server      string           `json:"server,omitempty"`
	Database    string           `json:"database,omitempty"`
	Dialect     string           `json:"dialect,omitempty"`
	Notes       string           `json:"notes,omitempty"`
	Mode        config.WriteMode `json:"mode"`
	// Group is sent once for the group. Here it makes a page's size err on the safe side.
	Group string `json:"connectionGroup,omitempty"`
}

type listedGroup struct {
	Group       string             `json:"connectionGroup,omitempty"`
	Connections []listedConnection `json:"connections"`
}

// problems is what is wrong in the file, in a bounded size.
type problems struct {
	Disabled []config.Disabled `json:"disabled,omitempty"`
	Warnings []string          `json:"warnings,omitempty"`
}

func problemsOf(snapshot *fleet.Snapshot) problems {
	const room = result.MaxReplyBytes / 5
	var p problems
	p.Disabled, _ = result.Page(snapshot.Disabled, 0, room)
	p.Warnings, _ = result.Page(snapshot.Warnings, 0, room)
	if disabled, warnings := len(snapshot.Disabled)-len(p.Disabled), len(snapshot.Warnings)-len(p.Warnings); disabled+warnings > 0 {
		p.Warnings = append(slices.Clip(p.Warnings),
			fmt.Sprintf("%d more disabled entries and %d more warnings; mcp-sqlserver --check lists them all", disabled, warnings))
	}
	return p
}

const keptLastGood = ". The connections from before this edit are still in use."

func runListConnections(_ context.Context, call *Call, args *listConnectionsArgs) (Reply, error) {
	snapshot := call.Fleet.Current()
	if snapshot.Err != nil && len(snapshot.Entries) == 0 {
		return Reply{}, errors.Join(errors.New("no connections are loaded"), snapshot.Err)
	}
	reply := struct {
		Error string `json:"error,omitempty"`
		paging
		Groups []listedGroup `json:"groups"`
		problems
		Source string `json:"source"`
	}{Groups: []listedGroup{}, problems: problemsOf(snapshot), Source: snapshot.Location.String()}
	if snapshot.Err != nil {
		reply.Error = message(snapshot.Err) + keptLastGood
	}
	var page []listedConnection
	page, reply.paging = pageOf(byGroup(snapshot.Entries), "connections", args.Offset, reply)
	for i, c := range page {
		if snapshot.ReadOnly {
			c.Mode = config.ReadOnly
		}
		if i == 0 || c.Group != page[i-1].Group {
			reply.Groups = append(reply.Groups, listedGroup{Group: c.Group})
		}
		group := &reply.Groups[len(reply.Groups)-1]
		c.Group = ""
		group.Connections = append(group.Connections, c)
	}
	if len(snapshot.Entries)+len(snapshot.Disabled) == 0 {
		reply.Note = "The file has no entries yet. Ask the person to add one; no restart is needed."
		if call.Link != nil {
			reply.Note = "Your token reaches no connection. Ask whoever runs this server."
		}
	}
	return jsonReply(reply), nil
}

// byGroup keeps the file's order, of groups and within each.
func byGroup(entries []*config.Entry) []listedConnection {
	rank := map[string]int{}
	list := make([]listedConnection, len(entries))
	for i, e := range entries {
		if _, seen := rank[e.Group]; !seen {
			rank[e.Group] = i
		}
		list[i] = listedConnection{e.Name, strings.TrimSpace(e.Description), e.Server, e.Database, e.DialectLabel(), e.Notes, e.Mode, e.Group}
	}
	slices.SortStableFunc(list, func(a, b listedConnection) int { return rank[a.Group] - rank[b.Group] })
	return list
}
