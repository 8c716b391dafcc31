package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

var getRelationships = define(Tool{
	Name:        "get_relationships",
	Title:       "Get relationships",
	Description: "A table's foreign keys in and out, and the modules that use it. With to: the shortest join path, as a FROM clause.",
}, onTarget(runGetRelationships))

type getRelationshipsArgs struct {
	Where
	Table   string `arg:"table,required"`
	To      string `arg:"to" help:"A second table"`
	Diagram bool   `arg:"diagram" help:"Add a Mermaid diagram"`
	Offset  int    `arg:"offset"`
}

type relationships struct {
	paging
	Metadata     result.Metadata `json:"metadata"`
	Table        string          `json:"table"`
	From         string          `json:"from,omitempty"`
	Alternatives []string        `json:"otherKeysOnThePath,omitempty"`
	References   []string        `json:"references,omitempty"`
	ReferencedBy []string        `json:"referencedBy,omitempty"`
	UsedBy       []string        `json:"usedBy,omitempty"`
	Diagram      string          `json:"mermaid,omitempty"`
}

func texts(links []catalog.Link) (lines []string) {
	for _, link := range links {
		lines = append(lines, link.String())
	}
	return lines
}

func runGetRelationships(ctx context.Context, t *target, args *getRelationshipsArgs) (Reply, error) {
	table, err := t.find(ctx, args.Table, catalog.Table, catalog.View)
	if err != nil {
		return Reply{}, err
	}
	graph, to, err := graphOf(ctx, t, table, args.To)
	if err != nil {
		return Reply{}, err
	}
	reply := relationships{Metadata: t.metadata(), Table: table.FullName()}
	out, in := graph.Links()
	drawn := slices.Concat(out, in)
	if args.To != "" {
		if drawn = graph.Path(to); drawn == nil {
			return Reply{}, fmt.Errorf("no chain of foreign keys joins %s to %s; search_schema can find columns that they share", reply.Table, to.FullName())
		}
		reply.From, reply.Alternatives = graph.From(drawn), texts(graph.Alternatives(drawn))
	}
	if args.Diagram && args.Offset == 0 {
		const mostDrawn = 60
		if reply.Diagram = catalog.Mermaid(drawn[:min(len(drawn), mostDrawn)]); len(drawn) > mostDrawn {
			reply.Diagram += fmt.Sprintf("\n  %%%% %d more are not drawn", len(drawn)-mostDrawn)
		}
	}
	if args.To == "" {
		reply.list(texts(out), texts(in), graph.Users(), args.Offset)
	} else if result.Room(reply) < 0 {
		return Reply{}, errors.New("the path is too long for a reply; ask for a table part of the way")
	}
	return jsonReply(reply), nil
}

// graphOf reads the keys around a table, and finds the second table if one is named.
func graphOf(
	ctx context.Context, t *target, table *catalog.Object, to string,
) (*catalog.Graph, *catalog.Object, error) {
	if to == "" {
		graph, err := t.catalog().Graph(ctx, table)
		return graph, nil, err
	}
	name, err := t.locate(to)
	if err != nil {
		return nil, nil, err
	}
	return t.catalog().GraphTo(ctx, table, name)
}

// list pages the three lists as one.
func (r *relationships) list(out, in, users []string, offset int) {
	var page []string
	if page, r.paging = pageOf(slices.Concat(out, in, users), "relationships", offset, r); len(page) == 0 && offset == 0 {
		r.Note = "It has no foreign keys in or out, and no source that this login can see names it."
	}
	for i, line := range page {
		switch at := offset + i; {
		case at < len(out):
			r.References = append(r.References, line)
		case at < len(out)+len(in):
			r.ReferencedBy = append(r.ReferencedBy, line)
		default:
			r.UsedBy = append(r.UsedBy, line)
		}
	}
}
