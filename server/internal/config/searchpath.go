package config

import (
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/standard"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/lazyregexp"
)

// leadingSchema matches the first name of a search_path, in double quotes or bare, and the comma after it.
var leadingSchema = lazyregexp.New(`^\s*(?:"((?:[^"]|"")+)"|([^\s,"']+))\s*(,|$)`)

// searchPath reads a list of exact names, or one text as PostgreSQL writes it.
func (r *reader) searchPath() []string {
	const key = "searchPath"
	names := r.texts(key)
	if _, isList := r.settings[key].([]any); !isList && len(names) == 1 {
		var valid bool
		names, valid = splitSearchPath(names[0])
		if !valid {
			r.fail(`%q must be names with commas between them, or a list such as ["sales", "public"]`, key)
		}
	}
	if slices.ContainsFunc(names, func(name string) bool { return name == "" || strings.Contains(name, "\x00") }) {
		r.fail("%q holds a name that is empty or has a NUL character", key)
	}
	return names
}

func splitSearchPath(text string) (names []string, valid bool) {
	if strings.TrimSpace(text) == "" {
		return nil, true
	}
	for {
		match := leadingSchema().FindStringSubmatch(text)
		if match == nil {
			return nil, false
		}
		quoted, bare, comma := match[1], match[2], match[3]
		if quoted != "" {
			names = append(names, strings.ReplaceAll(quoted, `""`, `"`))
		} else {
			names = append(names, standard.Postgres.Fold(bare))
		}
		if comma == "" {
			return names, true
		}
		text = text[len(match[0]):]
	}
}
