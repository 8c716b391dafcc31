package deadlock

import (
	"regexp"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/lazyregexp"
)

var (
	nameStart = lazyregexp.New(`\s(?:(?:object|index|proc|host|login|currentdb|transaction)name|clientapp)="`)
	nameEnd   = lazyregexp.New(`"(?:\s+\w+=|\s*/?>)`)
	sqlStart  = lazyregexp.New(`<(?:inputbuf|frame)(?:\s[^>]*[^/>])?>`)
	sqlEnd    = lazyregexp.New(`</(?:inputbuf|frame)>`)
	// The references are matched only to be left alone.
	special = lazyregexp.New(`&(?:lt|gt|amp|quot|apos|#\d+|#x[[:xdigit:]]+);|[<>&"\x00-\x08\x0B\x0C\x0E-\x1F]`)
)

// escapeValues escapes what SQL Server does not. It writes names as they are, such as that of the index
// [<Name of Missing Index, sysname,>], and passes control characters on.
func escapeValues(graph string) string {
	graph = escapeBetween(graph, nameStart(), nameEnd())
	return escapeBetween(graph, sqlStart(), sqlEnd())
}

func escapeBetween(text string, start, end *regexp.Regexp) string {
	var out strings.Builder
	for {
		opening := start.FindStringIndex(text)
		if opening == nil {
			return out.String() + text
		}
		value := text[opening[1]:]
		closing := end.FindStringIndex(value)
		if closing == nil {
			return out.String() + text
		}
		out.WriteString(text[:opening[1]])
		out.WriteString(special().ReplaceAllStringFunc(value[:closing[0]], escape))
		text = value[closing[0]:]
	}
}

var references = map[string]string{"<": "&lt;", ">": "&gt;", "&": "&amp;", `"`: "&quot;"}

func escape(match string) string {
	if len(match) > 1 {
		return match
	}
	if reference, ok := references[match]; ok {
		return reference
	}
	return " "
}
