package savedxml

import (
	"encoding/json"
	"html"
	"strings"
	"unicode/utf16"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/lazyregexp"
)

// unquote undoes the layers of quoting on a document. Its first tags show which there are.
func unquote(document string) string {
	const mostLayers = 4
	for range mostLayers {
		_, firstValue, _ := strings.Cut(document, "=")
		switch {
		case strings.HasPrefix(document, `\`) || strings.HasPrefix(firstValue, `\`):
			if json.Unmarshal([]byte(`"`+document+`"`), &document) != nil {
				return document
			}
		case hasDoubledQuote(firstValue):
			document = strings.ReplaceAll(document, `""`, `"`)
		case strings.HasPrefix(document, "&"):
			document = html.UnescapeString(document)
		default:
			return document
		}
	}
	return document
}

// hasDoubledQuote tells an attribute's value as CSV quotes it from one that is empty.
func hasDoubledQuote(value string) bool {
	rest, doubled := strings.CutPrefix(value, `""`)
	return doubled && rest != "" && !strings.ContainsAny(rest[:1], " \t\r\n/>&")
}

// fromLiteral undoes the doubled apostrophes of a document that stands in a T-SQL string.
func fromLiteral(before, document string) string {
	inString := strings.HasSuffix(before, "'") || strings.Contains(before, "'<")
	if inString && strings.Count(document, "'") == 2*strings.Count(document, "''") {
		return strings.ReplaceAll(document, "''", "'")
	}
	return document
}

var hardSpaces = lazyregexp.New(`\x{A0}[\s\x{A0}]*([\w:]+="|/>)`)

// withPlainSpaces mends the no-break spaces that a web page or a mail puts between attributes.
func withPlainSpaces(document string) string {
	if !strings.Contains(document, "\u00A0") {
		return document
	}
	return hardSpaces().ReplaceAllString(document, " $1")
}

// joinRows mends the output of FOR XML, which the server sends as rows of 2,033 characters that end anywhere.
func joinRows(text string) string {
	const rowLength = 2033
	var out strings.Builder
	copied := 0
	at := 0
	for line := range strings.Lines(text) {
		row := strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		// The server counts UTF-16 units, each of which is 1 to 3 bytes here.
		couldBeFull := len(row) >= rowLength && len(row) <= 3*rowLength
		if couldBeFull && len(utf16.Encode([]rune(row))) == rowLength {
			out.WriteString(text[copied : at+len(row)])
			copied = at + len(line)
		}
		at += len(line)
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}

var timestamp = lazyregexp.New(`^timestamp=(?:[\\"']|&quot;|&#34;|u0022)+(\d{4}-\d\d-\d\dT[\d:.+-]+Z?)`)

// eventTime is the time of the extended event that is still open at the end of the text, or "".
func eventTime(before string) string {
	at := strings.LastIndex(before, "timestamp=")
	if at < 0 || strings.Contains(before[at:], "/event") {
		return ""
	}
	if match := timestamp().FindStringSubmatch(before[at:]); match != nil {
		return strings.Clone(match[1])
	}
	return ""
}
