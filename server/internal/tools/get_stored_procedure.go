package tools

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/sourcelint"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

var getStoredProcedure = define(Tool{
	Name:        "get_stored_procedure",
	Title:       "Get a module's source",
	Description: "The source of a procedure, view, function or trigger, with its parameters, what it reads, writes and calls, and risky patterns by line.",
}, onTarget(runGetStoredProcedure))

type getStoredProcedureArgs struct {
	Where
	Name   string `arg:"name,required"`
	Offset int    `arg:"offset"`
}

func runGetStoredProcedure(ctx context.Context, t *target, args *getStoredProcedureArgs) (Reply, error) {
	object, err := t.find(ctx, args.Name, catalog.Procedure, catalog.View, catalog.Function, catalog.Trigger)
	if err != nil {
		return Reply{}, err
	}
	module, err := t.catalog().Module(ctx, object)
	if err != nil {
		return Reply{}, err
	}
	reply := struct {
		paging
		Metadata   result.Metadata     `json:"metadata"`
		Name       string              `json:"storedProcedure"`
		Kind       catalog.Kind        `json:"kind"`
		Parameters []catalog.Parameter `json:"parameters,omitempty"`
		Returns    string              `json:"returns,omitempty"`
		Findings   []finding.Finding   `json:"findings,omitempty"`
		catalog.References
		Definition string `json:"definition"`
	}{Metadata: t.metadata(), Name: object.FullName(), Kind: object.Kind(), Returns: module.Returns}
	if args.Offset == 0 {
		dialect := t.pool.Entry().Dialect
		reply.Findings = finding.Brief(sourcelint.Findings(dialect, module.Definition), 4)
		reply.References = fitReferences(catalog.ReferencesIn(dialect, module.Definition))
		var more int
		if reply.Parameters, more = result.Page(module.Parameters, 0, result.MaxReplyBytes/5); more > 0 {
			reply.Note = fmt.Sprintf("Lists %d of %d parameters; the source has all. ", more, len(module.Parameters))
		}
	}
	var next int
	if reply.Definition, next = result.PageText(module.Definition, args.Offset, result.Room(reply)); next > 0 {
		reply.Truncated = true
		reply.Note += fmt.Sprintf("The source has %d characters; pass offset=%d for the rest.", utf8.RuneCountInString(module.Definition), next)
	}
	return jsonReply(reply), nil
}

func fitReferences(r catalog.References) catalog.References {
	for _, names := range []*[]string{&r.Reads, &r.Writes, &r.Calls} {
		*names = fitLines(*names, result.MaxReplyBytes/12)
	}
	return r
}
