// Package savedxml finds the XML of execution plans and deadlock graphs in pasted text or a saved file,
// whatever it is wrapped in, and hands each to showplan or deadlock.
package savedxml

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/deadlock"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/showplan"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/xmltree"
)

// Document is all that a text held.
type Document struct {
	Plan      *showplan.Plan // the statements of all its plans, or nil
	Deadlocks []*deadlock.Deadlock
	// Unread counts the plans and graphs that could not be read.
	Unread  int
	reasons []string // for the first few of them
}

// Values of longestText: how many bytes to keep of each statement in a deadlock.
const (
	BriefText = 400
	WholeText = xmltree.MaxBytes
)

// IsContent reports whether an argument holds XML itself, and not a path to it.
func IsContent(argument string) bool {
	for range spans(argument) {
		return true
	}
	return strings.HasPrefix(strings.TrimLeft(argument, "\uFEFF \t\r\n"), "<")
}

// Text reads every plan and graph in a text. It fails only if none can be read, and its error quotes nothing.
func Text(text string, longestText int) (*Document, error) {
	if len(text) > xmltree.MaxBytes {
		return nil, xmltree.ErrTooLarge
	}
	text = joinRows(text)
	d := new(Document)
	var lastError error
	var counted, previousEnd int
	line := 1
	for s := range spans(text) {
		line += strings.Count(text[counted:s.start], "\n")
		counted = s.start
		err := d.add(s, text[previousEnd:s.start], text[s.start:s.end], longestText)
		previousEnd = s.end
		if err != nil {
			lastError = xmltree.FromLine(err, line)
			d.noteUnread(s.root, line, lastError)
		}
	}
	switch {
	case d.Plan != nil || len(d.Deadlocks) > 0:
		return d, nil
	case lastError != nil:
		return nil, lastError
	}
	return nil, whyNothing(text)
}

func (d *Document) add(s span, before, document string, longestText int) error {
	if s.noStart {
		return errors.New("the XML is cut: its beginning is missing; save it again whole")
	}
	document = withPlainSpaces(unquote(fromLiteral(before, document)))
	if s.noEnd {
		return whyUnfinished(document, s.root)
	}
	document += ">" // a span stops before it
	if s.root == deadlock.Root {
		graph, err := deadlock.Parse(document, longestText)
		if err != nil {
			return err
		}
		graph.Time = eventTime(before)
		d.Deadlocks = append(d.Deadlocks, graph)
		return nil
	}
	plan, err := showplan.Parse(document)
	if err != nil {
		return err
	}
	if d.Plan == nil {
		d.Plan = plan
	} else {
		d.Plan.Append(plan)
	}
	return nil
}

// whyUnfinished explains a document that has no end tag.
func whyUnfinished(document, root string) error {
	_, err := xmltree.Parse(document, root)
	switch {
	case err == nil && root == showplan.Root: // it is <ShowPlanXML/>
		return showplan.ErrEmpty
	case errors.Is(err, xmltree.ErrTooDeep):
		return err
	case errors.Is(err, xmltree.ErrMalformed): // perhaps only by what follows the cut
		return fmt.Errorf("%w. As it stands, it is not well formed", xmltree.ErrCut)
	}
	return xmltree.ErrCut
}

// whyNothing explains a text in which no document starts.
func whyNothing(text string) error {
	holds := func(part string) bool { return strings.Contains(text, part) }
	switch {
	case strings.TrimSpace(text) == "":
		return fmt.Errorf("%w: it is empty", xmltree.ErrForeign)
	case holds(asUTF16("ShowPlan")) || holds(asUTF16("deadlock")):
		return errors.New("it is an .xel file, or UTF-16 with no byte order mark; save the XML as UTF-8")
	case slices.ContainsFunc([]string{"<RelOp ", "<StmtSimple ", "<process-list>", "<resource-list>"}, holds):
		return errors.New("the XML is cut: this is only a part of a plan or a graph; save it again whole")
	}
	return xmltree.ErrForeign
}

// asUTF16 writes an ASCII word in little-endian UTF-16.
func asUTF16(word string) string { return strings.Join(strings.Split(word, ""), "\x00") + "\x00" }

func (d *Document) noteUnread(root string, line int, err error) {
	const mostReasons = 3
	d.Unread++
	if d.Unread > mostReasons {
		return
	}
	kind := "plan"
	if root == deadlock.Root {
		kind = "deadlock graph"
	}
	d.reasons = append(d.reasons, fmt.Sprintf("The %s at line %d could not be read: %v.", kind, line, err))
}

// Unseen says what the text held that could not be read.
func (d *Document) Unseen() []string {
	if more := d.Unread - len(d.reasons); more > 0 {
		return append(slices.Clip(d.reasons), fmt.Sprintf("%d more could not be read.", more))
	}
	return d.reasons
}

// BesidesPlan is Unseen for a reader that takes only the plan.
func (d *Document) BesidesPlan() []string {
	if len(d.Deadlocks) == 0 {
		return d.Unseen()
	}
	note := fmt.Sprintf("%d deadlock graph(s) beside the plan are left out.", len(d.Deadlocks))
	return append(slices.Clip(d.Unseen()), note)
}

// Against says what changed from this plan to another, and what in either text was not compared.
func (d *Document) Against(other *Document) (changes []showplan.Change, notCompared []string, _ error) {
	sides := []struct {
		*Document
		label string
	}{{d, "First: "}, {other, "Second: "}}
	for _, side := range sides {
		if side.Plan == nil {
			refusal := "only two plans can be compared, not deadlock graphs"
			return nil, nil, errors.New(strings.Join(append([]string{refusal}, side.Unseen()...), ". "))
		}
		for _, note := range side.BesidesPlan() {
			notCompared = append(notCompared, side.label+note)
		}
	}
	return showplan.Compare(d.Plan, other.Plan), notCompared, nil
}
