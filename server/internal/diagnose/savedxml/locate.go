package savedxml

import (
	"iter"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/deadlock"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/showplan"
)

// A plan or a graph comes inside all sorts of things: a grid's cell, sqlcmd's output, an event, CSV,
// JSON, a chat message. None of these is parsed. The document is found by its own first and last tags.

// bracket is a way to write "<". Inside a document, a "<" of its data is escaped once more than its tags.
type bracket struct {
	spelling string
	escapes  int
}

var brackets = []bracket{
	{"<", 0}, {`\u003c`, 0}, {`\u003C`, 0},
	{"&lt;", 1}, {"&#60;", 1}, {"&#x3c;", 1}, {"&#x3C;", 1}, {`\u0026lt;`, 1},
	{"&amp;lt;", 2},
}

// tag is the start or end tag of a document.
type tag struct {
	bracket
	root       string
	closing    bool
	start, end int // from its bracket to the end of its name
}

// span is the place of a document, without the ">" of its end tag.
type span struct {
	root           string
	start, end     int
	noStart, noEnd bool
}

// spans finds the documents in a text, in one pass.
func spans(text string) iter.Seq[span] {
	return func(yield func(span) bool) {
		var open *tag
		for t := range tags(text) {
			if open != nil && t.escapes > open.escapes { // a statement mentions it
				continue
			}
			found := span{root: t.root, start: t.start, end: t.end, noStart: true}
			switch {
			case open != nil && t.closing && t.root == open.root:
				found = span{root: t.root, start: open.start, end: t.end}
			case open != nil:
				found = span{root: open.root, start: open.start, end: t.start, noEnd: true}
			}
			if (open != nil || t.closing) && !yield(found) {
				return
			}
			open = nil
			if !t.closing {
				open = &t
			}
		}
		if open != nil {
			yield(span{root: open.root, start: open.start, end: len(text), noEnd: true})
		}
	}
}

// tags yields the tags of both roots, in order.
func tags(text string) iter.Seq[tag] {
	indexFrom := func(from int, root string) int {
		if i := strings.Index(text[from:], root); i >= 0 {
			return from + i
		}
		return len(text)
	}
	return func(yield func(tag) bool) {
		plan := indexFrom(0, showplan.Root)
		graph := indexFrom(0, deadlock.Root)
		for min(plan, graph) < len(text) {
			var t tag
			var isTag bool
			if plan < graph {
				t, isTag = tagAt(text, plan, showplan.Root)
				plan = indexFrom(plan+1, showplan.Root)
			} else {
				t, isTag = tagAt(text, graph, deadlock.Root)
				graph = indexFrom(graph+1, deadlock.Root)
			}
			if isTag && !yield(t) {
				return
			}
		}
	}
}

// tagAt reads the tag around a root's name, if there is one.
func tagAt(text string, at int, root string) (t tag, ok bool) {
	t = tag{root: root, end: at + len(root)}
	before := text[:at]
	if prefixed, found := strings.CutSuffix(before, ":"); found { // XQuery adds a prefix, as in p1:ShowPlanXML
		before = strings.TrimRightFunc(prefixed, isNameCharacter)
	}
	before, t.closing = strings.CutSuffix(before, "/")
	if t.closing {
		before = strings.TrimSuffix(before, `\`) // FOR JSON writes \/
	}
	for _, b := range brackets {
		if strings.HasSuffix(before, b.spelling) {
			t.bracket = b
			t.start = len(before) - len(b.spelling)
			return t, t.continuesWith(text[t.end:])
		}
	}
	return t, false
}

// continuesWith tells the tag from a longer name, such as deadlock-list, and from prose about <deadlock> tags.
func (t tag) continuesWith(rest string) bool {
	if rest != "" && isNameCharacter(rune(rest[0])) {
		return false
	}
	if t.closing {
		return true
	}
	for _, end := range []string{">", "&gt;"} {
		if content, bare := strings.CutPrefix(rest, end); bare {
			// A real tag is followed by a child's tag or an escaped line end. A browser's "-" or a
			// quoted mail's ">" may come between.
			content = strings.TrimLeft(content, " \t\r\n\u00A0->")
			return content == "" || strings.ContainsAny(content[:1], `<&\`)
		}
	}
	return true
}

func isNameCharacter(r rune) bool {
	return r == '-' || r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}
