package sqltext

import (
	"errors"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/lazyregexp"
)

// Name is an object's name. Database and Schema may be empty.
type Name struct{ Database, Schema, Object string }

var (
	errBadName = errors.New("write the name as Orders, sales.Orders or [sales].[Order Lines]")
	quotedPart = lazyregexp.New(`^(?:\[(?:[^\]]|\]\])*\]|"(?:[^"]|"")*")`)
)

// ParseName reads a name as people type it, for any engine. Spaces and keywords need no quotes.
func ParseName(text string) (Name, error) {
	var parts []string
	for more := true; more; {
		part, rest, err := cutPart(strings.TrimSpace(text))
		if err != nil {
			return Name{}, err
		}
		parts = append(parts, part)
		text, more = strings.CutPrefix(rest, ".")
	}
	name, ok := NameOf(parts)
	if !ok {
		return Name{}, errBadName
	}
	return name, nil
}

// cutPart takes the first part of a name. The rest is empty, or starts with a dot.
func cutPart(text string) (part, rest string, _ error) {
	if !strings.HasPrefix(text, "[") && !strings.HasPrefix(text, `"`) {
		part, _, _ = strings.Cut(text, ".")
		return strings.TrimSpace(part), text[len(part):], nil
	}
	quoted := quotedPart().FindString(text)
	rest = strings.TrimSpace(text[len(quoted):])
	if quoted == "" || rest != "" && rest[0] != '.' {
		return "", "", errBadName
	}
	return Unquote(quoted), rest, nil
}

// NameOf makes a name of up to three parts.
func NameOf(parts []string) (name Name, ok bool) {
	if len(parts) == 0 || len(parts) > 3 {
		return Name{}, false
	}
	var padded [3]string
	copy(padded[3-len(parts):], parts)
	name = Name{Database: padded[0], Schema: padded[1], Object: padded[2]}
	return name, name.Object != ""
}

// LowerASCII folds a name as PostgreSQL and SQLite do, which leave other alphabets alone.
func LowerASCII(name string) string {
	return strings.Map(func(letter rune) rune {
		if 'A' <= letter && letter <= 'Z' {
			return letter - 'A' + 'a'
		}
		return letter
	}, name)
}
