package showplan

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/shorten"
)

// longestSide is how much is shown of each of two things that differ.
const longestSide = 200

// wording is a statement's tokens, to compare without regard to case, spacing and comments.
type wording struct{ tsql.Stream }

func wordingOf(text string) *wording {
	return &wording{*tsql.NewStream(text)}
}

func (w *wording) word(i int) string {
	if w.At(i).Kind == sqltext.String {
		return w.Text(i)
	}
	return strings.ToLower(w.Text(i))
}

func (s *Statement) identity() string {
	var identity strings.Builder
	w := wordingOf(s.Text)
	for i := range w.Tokens {
		identity.WriteString(w.word(i))
		identity.WriteByte(' ')
	}
	return identity.String()
}

// textDifference shows two statements from where they part to where they meet again, or is "".
func textDifference(first, second string) string {
	if first == second {
		return ""
	}
	a, b := wordingOf(first), wordingOf(second)
	shorter := min(len(a.Tokens), len(b.Tokens))
	head := 0
	for head < shorter && a.word(head) == b.word(head) {
		head++
	}
	if head == max(len(a.Tokens), len(b.Tokens)) {
		return ""
	}
	tail := 0
	for head+tail < shorter && a.word(len(a.Tokens)-1-tail) == b.word(len(b.Tokens)-1-tail) {
		tail++
	}
	x, y := fromDifference(a.between(head, tail), b.between(head, tail))
	return fmt.Sprintf("the text differs: %s → %s", cmp.Or(x, "none"), cmp.Or(y, "none"))
}

// between is the text without its first head and last tail tokens, but for a few as context.
func (w *wording) between(head, tail int) string {
	const context = 4
	from := max(head-context, 0)
	to := len(w.Tokens) - max(tail-context, 0)
	if from >= to {
		return ""
	}
	text := w.Source[w.Tokens[from].Start:w.Tokens[to-1].End]
	text = finding.SQL(tsql.Dialect, text, len(text))
	if from > 0 {
		text = "..." + text
	}
	if to < len(w.Tokens) {
		text += "..."
	}
	return text
}

// fromDifference shortens two texts so that the first place where they differ stays in view.
func fromDifference(a, b string) (string, string) {
	const context = 40
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if same > longestSide-context {
		start := same - context
		for start < same && !utf8.RuneStart(a[start]) {
			start++
		}
		a = "..." + a[start:]
		b = "..." + b[start:]
	}
	return shorten.Cut(a, longestSide), shorten.Cut(b, longestSide)
}
