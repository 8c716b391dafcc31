package tools

import (
	"context"
	"errors"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

// ConnectionResource is a connection's notes and its pinned tables. It dials only if there are some.
func (c *Call) ConnectionResource(ctx context.Context, connection string) (string, error) {
	t, err := c.resolve(c.Fleet.Current(), &Where{Connection: connection})
	if err != nil {
		return "", err
	}
	entry := t.pool.Entry()
	var reply struct {
		paging
		Metadata result.Metadata `json:"metadata"`
		Notes    string          `json:"notes,omitempty"`
		Problems []string        `json:"problems,omitempty"`
		Schema   []tableSchema   `json:"schema,omitempty"`
	}
	var pinned []*catalog.Object
	if len(entry.PinnedTables) > 0 {
		pinned, reply.Problems = pinnedTables(ctx, t, entry.PinnedTables)
	}
	reply.Metadata, reply.Notes = t.metadata(), entry.Notes
	var more int
	if reply.Schema, more = result.Page(schemasOf(pinned), 0, result.Room(reply)); more > 0 {
		reply.paging = paging{true, "Not all pinned tables fit; get_schema gives each."}
	}
	return string(result.JSON(reply)), nil
}

func pinnedTables(ctx context.Context, t *target, names []string) (pinned []*catalog.Object, problems []string) {
	all, err := t.catalog().All(ctx, schemaParts)
	if err != nil {
		return nil, []string{message(err)}
	}
	for _, text := range names {
		name, _ := sqltext.ParseName(text)
		found := catalog.Filter(all, catalog.Named(name))
		if pinned = append(pinned, found...); len(found) == 0 {
			problems = append(problems, "pinned table "+text+" was not found")
		}
	}
	return pinned, problems
}

// TableResource is get_schema for one table.
func (c *Call) TableResource(ctx context.Context, connection, table string) (string, error) {
	c.Arguments = result.JSON(map[string]string{"connection": connection, "table": table})
	reply := getSchema.Run(ctx, c)
	if reply.IsError {
		return "", errors.New(reply.Text)
	}
	return reply.Text, nil
}

// ConnectionNames are the values for an argument that names a connection, and nil for any other.
func (c *Call) ConnectionNames(argument string) []string {
	if argument != "connection" && argument != "source" && argument != "target" {
		return nil
	}
	return c.Fleet.Current().Names()
}

// TableNames are the values for an argument that names a table. It dials.
func (c *Call) TableNames(ctx context.Context, connection string) (names []string, _ error) {
	t, err := c.resolve(c.Fleet.Current(), &Where{Connection: connection})
	if err != nil {
		return nil, err
	}
	all, err := t.catalog().All(ctx, 0)
	for _, table := range schemasOf(all) {
		names = append(names, table.Table)
	}
	return names, err
}
