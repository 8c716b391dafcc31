// Package shorten cuts text to a number of bytes, for quoting it in a reply.
package shorten

import "strings"

// OneLine puts text on one line of at most n bytes. For a statement, use finding.SQL.
func OneLine(text string, n int) string {
	var line strings.Builder
	for word := range strings.FieldsSeq(text) {
		if line.Len() > 0 {
			line.WriteByte(' ')
		}
		line.WriteString(word[:min(len(word), n+1)])
		if line.Len() > n {
			break
		}
	}
	return Cut(line.String(), n)
}

// Cut keeps at most n bytes, and marks the cut.
func Cut(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return strings.ToValidUTF8(text[:n], "") + "..."
}
