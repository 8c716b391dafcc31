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

// isSystem reports whether a name can reach a system procedure. SQL Server looks for sp_ and xp_ names
// in sys first, unless another schema is given.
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
	if !g.isHarmlessDBCC(i + 1) {
		return g.refuse(i, "runs a command that is not known to only report")
	}
	return nil
}

// isHarmlessDBCC judges the command at token i, with its arguments.
func (s *Stream) isHarmlessDBCC(i int) bool {
	isLastArgument := func(at int, want string) bool {
		return strings.EqualFold(strings.Trim(s.Text(at), "'"), want) && s.IsSymbol(at+1, ")")
	}
	switch {
	case s.Is(i, "SQLPERF"):
		return s.IsSymbol(i+1, "(") && isLastArgument(i+2, "LOGSPACE")
	case s.Is(i, "CHECKIDENT"):
		return s.IsSymbol(i+1, "(") && s.IsSymbol(i+3, ",") && isLastArgument(i+4, "NORESEED")
	}
	return isASCII(s.Text(i)) && slices.Contains(HarmlessDBCC, strings.ToUpper(s.Text(i)))
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > '~' })
}
