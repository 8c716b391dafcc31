package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/deadlock"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/savedxml"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/showplan"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

var explainTool = define(Tool{
	Name:        "explain",
	Title:       "Explain a saved plan or deadlock",
	Description: "Analyses a saved execution plan or deadlock graph, with no database. Pass a path instead of reading the file yourself.",
}, runExplain)

type explainArgs struct {
	Path    string `arg:"path" help:"A .sqlplan, .xdl or .xml file"`
	XML     string `arg:"xml" help:"In place of path"`
	Against string `arg:"against" help:"A second plan's path or XML: says what changed from the first to it"`
	Offset  int    `arg:"offset"`
}

func runExplain(_ context.Context, call *Call, args *explainArgs) (Reply, error) {
	if (args.Path == "") == (args.XML == "") {
		return Reply{}, errors.New("give either path or xml")
	}
	first, err := call.open(args.Path+args.XML, args.XML != "")
	if err != nil {
		return Reply{}, err
	}
	if args.Against == "" {
		return jsonReply(explanationOf(first, args.Offset)), nil
	}
	second, err := call.open(args.Against, false)
	if err != nil {
		return Reply{}, err
	}
	return planChanges(first, second, args.Offset)
}

// open reads content, or the file at a path.
func (c *Call) open(source string, isContent bool) (*savedxml.Document, error) {
	if isContent || savedxml.IsContent(source) {
		d, err := savedxml.Text(source, savedxml.BriefText)
		if err != nil {
			return nil, fmt.Errorf("cannot explain the XML: %w", err)
		}
		return d, nil
	}
	if c.Link != nil {
		return nil, errors.New("a shared server opens no path; pass the file's content as xml")
	}
	path := savedxml.Path(source)
	// On Windows, opening \\host\share or \??\UNC\host sends the user's identity to that host.
	slashed := strings.ReplaceAll(path, `\`, "/")
	if strings.HasPrefix(slashed, "//") || strings.HasPrefix(slashed, "/??/") {
		return nil, errors.New("a network path is not opened; copy the file to this machine")
	}
	return savedxml.File(path, savedxml.BriefText)
}

type explanation struct {
	planDigest
	Unseen    []string             `json:"unseen,omitempty"`
	Deadlocks []*deadlock.Deadlock `json:"deadlocks,omitzero"`
}

// explanationOf gives a page of a document. Offsets count its plan's statements, and then its deadlocks.
func explanationOf(document *savedxml.Document, offset int) explanation {
	for _, d := range document.Deadlocks {
		fitDeadlock(d)
	}
	reply := explanation{Unseen: document.Unseen()}
	if document.Plan == nil {
		reply.Deadlocks, reply.paging = pageOf(document.Deadlocks, "deadlocks", offset, reply)
		return reply
	}
	statements := document.Plan.BriefLength()
	// The first page shows some of both.
	firstDeadlocks, next := result.Page(document.Deadlocks, 0, result.Room(reply)/2)
	if offset == 0 {
		reply.Deadlocks = firstDeadlocks
	}
	if offset >= statements && len(document.Deadlocks) > 0 {
		reply.Deadlocks, next = result.Page(document.Deadlocks, offset-statements, result.Room(reply))
	} else {
		reply.planDigest = digestOf(document.Plan, offset, result.Room(reply))
	}
	if next > 0 {
		more := fmt.Sprintf(" %d more deadlocks follow", len(document.Deadlocks)-next)
		if !reply.Truncated {
			more += fmt.Sprintf("; pass offset=%d for them", statements+next)
		}
		reply.paging = paging{true, strings.TrimSpace(reply.Note + more + ".")}
	}
	return reply
}

func planChanges(first, second *savedxml.Document, offset int) (Reply, error) {
	changes, notCompared, err := first.Against(second)
	if err != nil {
		return Reply{}, err
	}
	var reply struct {
		paging
		NotCompared []string          `json:"notCompared,omitempty"`
		Changes     []showplan.Change `json:"changes"`
	}
	reply.NotCompared = notCompared
	reply.Changes, reply.paging = pageOf(changes, "statements", offset, reply)
	if len(changes) == 0 {
		reply.Note = "The plans use the same indexes, joins, sorts and spools, and their figures are within 10%."
	}
	return jsonReply(reply), nil
}

// fitDeadlock keeps one graph, however large, within a reply.
func fitDeadlock(d *deadlock.Deadlock) {
	d.Cycles, _ = result.Page(d.Cycles, 0, result.MaxReplyBytes/10)
	d.Victims, _ = result.Page(d.Victims, 0, result.MaxReplyBytes/20)
	kept, _ := result.Page(d.Processes, 0, result.MaxReplyBytes/2)
	d.Processes, d.ProcessesLeftOut = kept, len(d.Processes)-len(kept)
}

type planDigest struct {
	paging
	Metadata *result.Metadata `json:"metadata,omitempty"`
	*showplan.Digest
}

// digestOf fits a digest in room: the findings, then a page of statements.
func digestOf(plan *showplan.Plan, offset, room int) planDigest {
	const mostStatements = 10
	d := planDigest{Digest: plan.Digest(showplan.Brief)}
	statements, findings := d.Statements, d.Findings
	if d.Findings, _ = result.Page(findings, 0, room/2); offset > 0 {
		d.Findings = findings[:0]
	}
	d.Statements = nil
	d.Statements, _ = result.Page(statements[:min(len(statements), offset+mostStatements)], offset, room-result.WireSize(result.JSON(d)))
	if next := offset + len(d.Statements); next < len(statements) {
		d.paging = paging{true, fmt.Sprintf("Shows the costliest statements %d to %d of %d; pass offset=%d for more. The findings cover all.", offset+1, next, len(statements), next)}
	}
	if offset == 0 && len(d.Findings) < len(findings) {
		d.Note += fmt.Sprintf(" %d milder findings are left out.", len(findings)-len(d.Findings))
	}
	return d
}
