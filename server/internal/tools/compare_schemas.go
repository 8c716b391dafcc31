package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/fleet"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/suggest"
)

var compareSchemas = define(Tool{
	Name:        "compare_schemas",
	Title:       "Compare two schemas",
	Description: "Only the differences between two databases: tables, columns, keys, checks, indexes, triggers and module sources.",
}, runCompareSchemas)

type compareSchemasArgs struct {
	Source         string `arg:"source,required" help:"A connection"`
	Target         string `arg:"target,required" help:"A connection"`
	SourceDatabase string `arg:"sourceDatabase"`
	TargetDatabase string `arg:"targetDatabase"`
	Table          string `arg:"table" help:"Only this table or module"`
	Offset         int    `arg:"offset"`
}

type side struct {
	*target
	schema *catalog.Schema
	err    error
}

func runCompareSchemas(ctx context.Context, call *Call, args *compareSchemasArgs) (Reply, error) {
	snapshot := call.Fleet.Current()
	sides := fleet.Each([]Where{{args.Source, args.SourceDatabase}, {args.Target, args.TargetDatabase}}, 2, func(where Where) (s side) {
		if s.target, s.err = call.resolve(snapshot, &where); s.err == nil {
			if s.schema, s.err = s.catalog().Schema(ctx, catalog.ComparedParts); s.err != nil {
				s.err = fmt.Errorf("%s: %w", where.Connection, s.err)
			}
		}
		return s
	})
	source, target := sides[0], sides[1]
	if err := errors.Join(source.err, target.err); err != nil {
		return Reply{}, err
	}
	longestText := 1200
	if args.Table != "" {
		if err := narrow(args.Table, source.schema, target.schema); err != nil {
			return Reply{}, err
		}
		longestText = 8000
	}
	comparison := catalog.Compare(source.schema, target.schema)
	reply := struct {
		Counts map[string]int `json:"counts"`
		paging
		Metadata    map[string]result.Metadata `json:"metadata"`
		Compared    int                        `json:"objectsCompared"`
		Unseen      []string                   `json:"unseen,omitempty"`
		Differences []catalog.Difference       `json:"differences"`
	}{Counts: map[string]int{}, Metadata: map[string]result.Metadata{"source": source.metadata(), "target": target.metadata()}, Compared: comparison.Compared}
	for i := range comparison.Differences {
		d := &comparison.Differences[i]
		reply.Counts[d.Kind]++
		d.Diff, d.Source, d.Target = result.Clip(d.Diff, longestText), result.Clip(d.Source, longestText), result.Clip(d.Target, longestText)
	}
	if n := len(comparison.Unseen); n > 0 {
		reply.Counts["unseen"] = n
		reply.Unseen, _ = result.Page(comparison.Unseen, 0, result.MaxReplyBytes/10)
	}
	reply.Differences, reply.paging = pageOf(comparison.Differences, "differences", args.Offset, reply)
	if reply.Unseen != nil || !source.schema.SeesAll || !target.schema.SeesAll {
		reply.Note += " What is unseen may or may not differ: it is encrypted, or a login needs GRANT VIEW DEFINITION."
	}
	return jsonReply(reply), nil
}

func narrow(text string, source, target *catalog.Schema) error {
	name, err := sqltext.ParseName(text)
	if err != nil {
		return err
	}
	all := slices.Concat(source.Objects, target.Objects)
	source.Only(name)
	if target.Only(name); len(source.Objects)+len(target.Objects) > 0 {
		return nil
	}
	var hints []string
	for _, o := range suggest.By(name.Object, all, 1, func(o *catalog.Object) string { return o.Name }) {
		hints = append(hints, o.FullName())
	}
	return fmt.Errorf("%s is in neither database.%s", text, suggest.Hint(hints))
}
