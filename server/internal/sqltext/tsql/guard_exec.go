package tsql

import (
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

// HarmlessDBCC are the DBCC commands that only report, whatever their arguments.
var HarmlessDBCC = strings.Fields(`DBINFO HELP INPUTBUFFER LOGINFO MEMORYSTATUS OPENTRAN OUTPUTBUFFER PROCCACHE
SHOW_STATISTICS SHOWCONTIG SHOWFILESTATS TRACESTATUS USEROPTIONS`)

func (g *guard) execute(i int) *sqltext.Refusal {
	if g.IsSymbol(i+1, "(") {
		return g.executeText(i)
	}
	at := i + 1
	if g.At(at).Kind == sqltext.Variable && g.IsSymbol(at+1, "=") {
		at += 2
	}
	if !g.At(at).IsName() {
		return g.refuse(i, "runs code that cannot be checked")
	}
	return g.procedure(at)
}

func (g *guard) procedure(i int) *sqltext.Refusal {
	g.LeavesState = true
	parts, arguments := g.NameAt(i)
	name, ok := sqltext.NameOf(parts)
	switch {
	case !ok:
		return g.refuse(i, "names a procedure on another server, or none")
	case slices.ContainsFunc(g.listed, func(listed sqltext.Name) bool { return reaches(name, listed) }):
		g.CallsListed = true
		return nil
	case isSystem(name) && g.isNamed(arguments-1, "sp_executesql"):
		return g.executeSQL(arguments - 1)
	case isSystem(name) && g.isNamed(arguments-1, describingProcedures...):
		return g.describe(arguments - 1)
	}
	reason := g.objection(name, arguments)
	if reason == "" {
		if g.isTemp(arguments) { // as in sp_help #t
			g.cleared = arguments
		}
		return nil
	}
	r := g.refuse(i, reason)
	if len(parts) > 1 {
		r.Word = Dialect.Format(name)
	}
	return r
}

// isSystem: SQL Server looks for sp_ and xp_ names in sys first, unless another schema is given.
func isSystem(n sqltext.Name) bool {
	return isASCII(n.Object) && (inDbo(n) || strings.EqualFold(n.Schema, "sys"))
}

func inDbo(n sqltext.Name) bool { return n.Schema == "" || strings.EqualFold(n.Schema, "dbo") }

// reaches reports whether a call to n reaches the listed procedure. No schema means dbo, and an
// sp_ procedure is also found in master.
func reaches(n, listed sqltext.Name) bool {
	schema := func(name sqltext.Name) string {
		if name.Schema == "" {
			return "dbo"
		}
		return name.Schema
	}
	database := func(name sqltext.Name) string {
		if strings.EqualFold(name.Database, "master") && strings.HasPrefix(strings.ToLower(name.Object), "sp_") {
			return ""
		}
		return name.Database
	}
	return strings.EqualFold(n.Object, listed.Object) && strings.EqualFold(schema(n), schema(listed)) &&
		strings.EqualFold(database(n), database(listed))
}

func (g *guard) dbcc(i int) *sqltext.Refusal {
	command := strings.ToUpper(g.Text(i + 1))
	argument := func(at int, want string) bool {
		return strings.EqualFold(strings.Trim(g.Text(at), "'"), want) && g.IsSymbol(at+1, ")")
	}
	switch {
	case !isASCII(g.Text(i + 1)):
	case slices.Contains(HarmlessDBCC, command):
		return nil
	case g.Is(i+1, "SQLPERF") && g.IsSymbol(i+2, "(") && argument(i+3, "LOGSPACE"):
		return nil
	case g.Is(i+1, "CHECKIDENT") && g.IsSymbol(i+2, "(") && g.IsSymbol(i+4, ",") && argument(i+5, "NORESEED"):
		return nil
	}
	return g.refuse(i, "runs a command that is not known to only report")
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > '~' })
}
