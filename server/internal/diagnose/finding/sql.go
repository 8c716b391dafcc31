package finding

import (
	"math"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/shorten"
)

// SQL shortens a statement to at most n bytes without changing what it means. Its lines are joined,
// but a line with "--" keeps its end, since the comment would take in all that follows.
func SQL(dialect *sqltext.Dialect, text string, n int) string {
	const mostSkipped = 64 << 10 // of space and comments
	if len(text)-mostSkipped > n {
		text = text[:n+mostSkipped]
	}
	tokens := dialect.Lex(text)
	short := joinTokens(text, tokens, n, math.MaxInt)
	if len(short) > n && len(tokens) > 0 {
		// Long comments are dropped to make room. Short ones stay, since they often say where the SQL is from.
		short = joinTokens(text, tokens, n, n/4)
	}
	return shorten.Cut(short, n)
}

// joinTokens stops once it is past n bytes. It drops the comments that do not fit in commentRoom.
func joinTokens(text string, tokens []sqltext.Token, n, commentRoom int) string {
	var out strings.Builder
	writeGap := func(gap string) {
		if gap == "" {
			return
		}
		out.WriteByte(' ')
		comments := joinLines(gap)
		if comments == "" || len(comments) > commentRoom {
			return
		}
		commentRoom -= len(comments)
		out.WriteString(comments)
	}
	end := 0
	for _, token := range tokens {
		writeGap(text[end:token.Start])
		end = int(token.End)
		word := text[token.Start:end]
		if strings.ContainsAny(word, "\r\n") { // most often dynamic SQL
			word = strings.TrimSpace(joinLines(word))
		}
		out.WriteString(word)
		if out.Len() > n+1 {
			return strings.TrimSpace(out.String())
		}
	}
	writeGap(text[end:])
	return strings.TrimSpace(out.String())
}

// joinLines ends each line that has words with a space, or with a line feed if it has "--".
func joinLines(text string) string {
	var out strings.Builder
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
		words := strings.Join(strings.Fields(line), " ")
		switch {
		case strings.Contains(words, "--"):
			out.WriteString(words + "\n")
		case words != "":
			out.WriteString(words + " ")
		}
	}
	return out.String()
}
