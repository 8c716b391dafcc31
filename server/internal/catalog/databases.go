package catalog

import (
	"context"
	"regexp"
	"slices"
	"strings"
)

// Database is one database of a server.
type Database struct {
	Name, State        string
	Accessible, System bool
}

// Databases lists those that match a pattern, in which * or % is any text and ? is one character.
// System databases match only their own name.
func (r Reader) Databases(ctx context.Context, pattern string) (databases []Database, _ error) {
	wildcards := strings.NewReplacer(`\*`, ".*", "%", ".*", `\?`, ".")
	matches, err := regexp.Compile("(?is)^" + wildcards.Replace(regexp.QuoteMeta(pattern)) + "$")
	if err == nil {
		err = r.Read(ctx, Scan(r.sql("databases"), nil, &databases))
	}
	return slices.DeleteFunc(databases, func(d Database) bool {
		return !matches.MatchString(d.Name) || d.System && !strings.EqualFold(d.Name, pattern)
	}), err
}
