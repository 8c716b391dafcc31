package tools

import (
	"context"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

var getIndexes = define(Tool{
	Name:        "get_indexes",
	Title:       "Get indexes",
	Description: "A table's indexes: type, key columns in order, included columns, uniqueness and filter.",
}, onTarget(runGetIndexes))

type getIndexesArgs struct {
	Where
	Table  string `arg:"table,required"`
	Offset int    `arg:"offset"`
}

func runGetIndexes(ctx context.Context, t *target, args *getIndexesArgs) (Reply, error) {
	table, err := t.find(ctx, args.Table, catalog.Table, catalog.View)
	if err == nil {
		err = t.catalog().Load(ctx, table, catalog.Indexes)
	}
	if err != nil {
		return Reply{}, err
	}
	reply := struct {
		paging
		Metadata result.Metadata `json:"metadata"`
		Table    string          `json:"table"`
		Indexes  []catalog.Index `json:"indexes"`
	}{Metadata: t.metadata(), Table: table.FullName()}
	reply.Indexes, reply.paging = pageOf(table.Indexes, "indexes", args.Offset, reply)
	return jsonReply(reply), nil
}
