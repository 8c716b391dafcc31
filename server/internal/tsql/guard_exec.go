package tsql

import (
	"slices"
	"strings"
)

// HarmlessProcedures are system procedures that only report, whatever their arguments.
var HarmlessProcedures = strings.Fields(`sp_columns sp_databases sp_depends sp_describe_first_result_set
sp_describe_undeclared_parameters sp_fkeys sp_help sp_helpconstraint sp_helpdb sp_helpfile sp_helpfilegroup
sp_helpindex sp_helplanguage sp_helplogins sp_helprole sp_helprolemember sp_helprotect sp_helpserver sp_helpsort
sp_helpsrvrolemember sp_helpstats sp_helptext sp_helptrigger sp_helpuser sp_linkedservers sp_lock sp_pkeys
sp_readerrorlog sp_server_info sp_special_columns sp_sproc_columns sp_statistics sp_stored_procedures
sp_tables sp_help_job sp_help_jobactivity sp_help_jobhistory sp_help_jobschedule sp_help_jobstep sp_who sp_who2 xp_fixeddrives xp_msver xp_readerrorlog`)

// OneArgumentProcedures report when given at most the named argument, and write with a second.
var OneArgumentProcedures = map[string]string{"sp_configure": "@configname", "sp_spaceused": "@objname"}

// HarmlessDBCC are the DBCC commands that only report, whatever their arguments.
var HarmlessDBCC = strings.Fields(`DBINFO HELP INPUTBUFFER LOGINFO MEMORYSTATUS OPENTRAN OUTPUTBUFFER PROCCACHE
SHOW_STATISTICS SHOWCONTIG SHOWFILESTATS TRACESTATUS USEROPTIONS`)

func (g *guard) execute(i int) *Refusal {
	at := i + 1
	if g.At(at).Kind == Variable && g.IsSymbol(at+1, "=") {
		at += 2
	}
	if !g.At(at).IsName() {
		return g.refuse(i, "runs code that cannot be checked")
	}
	return g.procedure(at)
}

func (g *guard) procedure(i int) *Refusal {
	g.LeavesState = true
	parts, next := g.NameAt(i)
	name, ok := nameOf(parts)
	switch {
	case ok && slices.ContainsFunc(g.listed, name.matches):
		g.CallsListed = true
		return nil
	case ok && name.isSystem() && g.reports(strings.ToLower(name.Object), next):
		if g.isTemp(next) { // an argument, as in sp_help #t
			g.cleared = next
		}
		return nil
	}
	r := g.refuse(i, "would run as a procedure, which may write (the person can list a harmless one in allowProcedures)")
	if ok && len(parts) > 1 {
		r.Word = name.String()
	}
	return r
}

// isSystem: SQL Server looks for sp_ and xp_ names in sys first, unless another schema is given.
func (n Name) isSystem() bool {
	if strings.HasPrefix(strings.ToLower(n.Object), "sp_help_job") { // these are msdb's own
		return strings.EqualFold(n.Database, "msdb") && (n.Schema == "" || strings.EqualFold(n.Schema, "dbo"))
	}
	return isASCII(n.Object) && (n.Schema == "" || strings.EqualFold(n.Schema, "sys") || strings.EqualFold(n.Schema, "dbo"))
}

// matches reports whether a call to n reaches the listed procedure. No schema means dbo, and an
// sp_ procedure is also found in master.
func (n Name) matches(listed Name) bool {
	schema := func(name Name) string {
		if name.Schema == "" {
			return "dbo"
		}
		return name.Schema
	}
	database := func(name Name) string {
		if strings.EqualFold(name.Database, "master") && strings.HasPrefix(strings.ToLower(name.Object), "sp_") {
			return ""
		}
		return name.Database
	}
	return strings.EqualFold(n.Object, listed.Object) && strings.EqualFold(schema(n), schema(listed)) &&
		strings.EqualFold(database(n), database(listed))
}

// reports says whether a system procedure only reports, given the arguments at token i.
func (g *guard) reports(procedure string, i int) bool {
	if slices.Contains(HarmlessProcedures, procedure) {
		return true
	}
	argument, ok := OneArgumentProcedures[procedure]
	if !ok {
		return false
	}
	if g.At(i).Kind == Variable && g.IsSymbol(i+1, "=") {
		if !strings.EqualFold(g.Text(i), argument) {
			return false
		}
		i += 2
	}
	if t := g.At(i); t.Kind == String || t.Kind == Variable || t.IsName() {
		i++
	}
	// sp_configure;1 'x', 1 is a numbered call, which statementStart refuses.
	return g.At(i).Kind == End || g.IsSymbol(i, ";") || g.At(i).keyword.reserved() && !g.Is(i, "NULL", "DEFAULT")
}

func (g *guard) dbcc(i int) *Refusal {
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
