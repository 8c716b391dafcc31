// Package dialect holds the few ways in which the SQL that we write differs between engines.
package dialect

import (
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/lazyregexp"
)

// Dialect is an entry's engine.
type Dialect uint8

// The dialects.
const (
	SQLServer Dialect = iota
	Postgres
	SQLite
)

// Keys are the values of "engine", in the order of the constants.
var Keys = []string{"sqlserver", "postgres", "sqlite"}

// Key is its name in the connections file, and that of its folder of built-in SQL.
func (d Dialect) Key() string { return Keys[d] }

// Label names it in replies. SQL Server goes without saying.
func (d Dialect) Label() string { return [...]string{"", "PostgreSQL", "SQLite"}[d] }

var (
	lowerName = lazyregexp.New(`^[a-z_][a-z0-9_]*$`)
	// reserved are the words that PostgreSQL or SQLite keep and T-SQL does not.
	reserved = strings.Fields(`analyse analyze array asymmetric autoincrement binary both cast collation concurrently current_catalog current_role
		current_schema deferrable do false freeze glob ilike initially isnull lateral leading limit localtime localtimestamp natural nothing notnull
		offset only overlaps placing returning similar symmetric system_user tablesample trailing true using variadic verbose window`)
)

// Quote writes a name as the engine needs it, with quotes only where they matter.
func (d Dialect) Quote(name string) string {
	lower := strings.ToLower(name)
	switch {
	case d == SQLServer:
		return tsql.QuoteIfNeeded(name)
	case name == "public": // which only T-SQL keeps
		return name
	case (d == SQLite || name == lower) && lowerName().MatchString(lower) && tsql.QuoteIfNeeded(name) == name && !slices.Contains(reserved, lower):
		return name
	}
	return d.AlwaysQuote(name)
}

// AlwaysQuote is for SQL that is run, not read.
func (d Dialect) AlwaysQuote(name string) string {
	if d == SQLServer {
		return tsql.Quote(name)
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// List writes names with commas between.
func (d Dialect) List(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = d.Quote(name)
	}
	return strings.Join(quoted, ", ")
}

// Qualify writes schema.name, or the name alone if there is no schema.
func (d Dialect) Qualify(schema, name string) string {
	if schema == "" {
		return d.Quote(name)
	}
	return d.Quote(schema) + "." + d.Quote(name)
}

// DropIndex writes the statement.
func (d Dialect) DropIndex(schema, table, index string) string {
	if d == SQLServer {
		return "DROP INDEX " + d.Quote(index) + " ON " + d.Qualify(schema, table) + ";"
	}
	return "DROP INDEX " + d.Qualify(schema, index) + ";"
}

// Validate is the action of ALTER TABLE that checks existing rows against a constraint.
func (d Dialect) Validate() string {
	if d == SQLServer {
		return "WITH CHECK CHECK CONSTRAINT"
	}
	return "VALIDATE CONSTRAINT"
}

// AsText converts a value to short text.
func (d Dialect) AsText(expression string) string {
	return "CAST(" + expression + " AS " + [...]string{"nvarchar(200)", "varchar(200)", "text"}[d] + ")"
}
