package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A value from the file is nil, a bool, a number, a string, a []any or an object.
type (
	number string
	object []member // in the file's order, repeats included
	member struct {
		key   string
		value any
	}
)

// DecodeText turns a saved file into UTF-8, by its byte order mark if it has one.
func DecodeText(content []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), content)
	return text, err
}

// parseJSON reads JSON with comments and trailing commas.
func parseJSON(content []byte) (any, error) {
	text, err := DecodeText(content)
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New(`it is empty; it should hold {"connections": [...]}`)
	}
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		at := bytes.IndexFunc(text, func(r rune) bool { return r == utf8.RuneError || r == 0 })
		return nil, syntaxError(text, at, "the text is not UTF-8; save the file as UTF-8")
	}
	// The parser recurses, so depth must be bounded. This is far above what 10,000 entries hold.
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > 20*maxEntries {
		return nil, errors.New("it holds more objects and lists than 10,000 entries could need")
	}
	root, err := hujson.Parse(append(text, '\n')) // a // comment must end with a line feed
	if err != nil {
		return nil, explainSyntax(text, err)
	}
	return plain(root.Value), nil
}

func plain(value hujson.ValueTrimmed) any {
	switch v := value.(type) {
	case *hujson.Object:
		members := make(object, len(v.Members))
		for i, m := range v.Members {
			members[i] = member{m.Name.Value.(hujson.Literal).String(), plain(m.Value.Value)}
		}
		return members
	case *hujson.Array:
		items := make([]any, len(v.Elements))
		for i, element := range v.Elements {
			items[i] = plain(element.Value)
		}
		return items
	case hujson.Literal:
		switch v.Kind() {
		case '"':
			return v.String()
		case 't', 'f':
			return v.Bool()
		case '0':
			return number(v)
		}
	}
	return nil
}

// explainSyntax keeps only the position of the parser's error, whose text quotes the file.
func explainSyntax(text []byte, err error) error {
	var line, column int
	if _, scanErr := fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column); scanErr != nil {
		return errors.New("it is not valid JSON")
	}
	at := 0
	for range line - 1 {
		at += bytes.IndexByte(text[at:], '\n') + 1
	}
	at = min(max(at+column-1, 0), len(text))
	next, _ := utf8.DecodeRune(text[at:])
	cause := "a value is expected: text needs double quotes, and true, false and null are lower case"
	switch message := err.Error(); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		cause = "the file ends too soon: a closing quote, bracket or brace is missing, or it is still being saved"
	case next == '\'' || next == '“' || next == '”' || next == '‘':
		cause = `text must be in straight double quotes (")`
	case next == '`':
		cause = "a Markdown code fence, as copied from a chat; delete its line"
	case next == '\u00a0':
		cause = "a no-break space, as pasted from a web page; type a plain space"
	case next == '"' && strings.Contains(message, "invalid literal"):
		at, cause = explainString(text, at)
	case strings.Contains(message, "after object name"):
		cause = "a colon is missing after the key"
	case strings.Contains(message, "after object value"), strings.Contains(message, "after array value"):
		cause = `a comma is missing before this, or a quote inside the text before it is not written \"`
	case strings.Contains(message, "after top-level"):
		cause = "there is more text after the closing brace"
	case next == ',' || next == '}' || next == ']':
		cause = "a value is missing, or there is a comma or bracket too many"
	}
	return syntaxError(text, at, cause)
}

func explainString(text []byte, start int) (at int, cause string) {
	for at = start + 1; at < len(text) && text[at] >= ' '; at++ {
		if text[at] != '\\' {
			continue
		}
		if !isShortEscape(text[at:]) && !isUnicodeEscape(text[at:]) {
			return at, `a single backslash; write it twice, as in "HOST\\INSTANCE"`
		}
		at++
	}
	return start, "this text has no closing quote on its line, or holds a tab"
}

func isShortEscape(text []byte) bool {
	return len(text) >= 2 && strings.ContainsRune(`"\/bfnrt`, rune(text[1]))
}

func isUnicodeEscape(text []byte) bool {
	return len(text) >= 6 && text[1] == 'u' && len(bytes.Trim(text[2:6], "0123456789abcdefABCDEF")) == 0
}

func syntaxError(text []byte, at int, cause string) error {
	before := text[:at]
	line := 1 + bytes.Count(before, []byte("\n"))
	lineStart := bytes.LastIndexByte(before, '\n') + 1
	column := 1 + utf8.RuneCount(before[lineStart:])
	return fmt.Errorf("line %d, column %d: %s", line, column, cause)
}
