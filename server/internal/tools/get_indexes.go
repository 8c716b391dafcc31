package tools

import (
	"context"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

var getIndexes = define(Tool{
	Name:        "get_indexes",
	Title:       "Get indexes",
	Description: "A table's indexes: type, key columns in order, included columns, uniqueness, filter, size and use.",
}, onTarget(runGetIndexes))

type getIndexesArgs struct {
	Where
	Table  string `arg:"table,required"`
	Offset int    `arg:"offset"`
}

func runGetIndexes(ctx context.Context, t *target, args *getIndexesArgs) (Reply, error) {
	table, err := t.find(ctx, args.Table, catalog.Table, catalog.View)
	if err != nil {
		return Reply{}, err
	}
	indexes, use, err := diagnose.IndexesOf(ctx, t.catalog(), table)
	if err != nil {
		return Reply{}, err
	}
	reply := struct {
		paging
		Metadata result.Metadata     `json:"metadata"`
		Table    string              `json:"table"`
		Use      string              `json:"readsAndWrites,omitempty"`
		Indexes  []diagnose.IndexUse `json:"indexes"`
	}{Metadata: t.metadata(), Table: table.FullName(), Use: use}
	reply.Indexes, reply.paging = pageOf(indexes, "indexes", args.Offset, reply)
	if table.Virtual != "" {
		reply.Note = "It is a virtual table, which its module indexes: " + result.Clip(table.Virtual, 500)
	}
	return jsonReply(reply), nil
}
