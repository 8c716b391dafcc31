package e2e

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/deadlock"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/showplan"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/sourcelint"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/tools"
)

// generated keeps the part of a page between its markers equal to the code's own list.
func generated(t *testing.T, page, name, text string) {
	t.Helper()
	path := "../../docs/" + page
	content, err := os.ReadFile(path)
	check(t, err)
	open, end := "<!-- generated: "+name+" -->\n", "<!-- end -->"
	before, rest, found := strings.Cut(string(content), open)
	_, after, closed := strings.Cut(rest, end)
	if !found || !closed {
		t.Fatalf("%s has no place for %s", page, name)
	}
	golden(t, path, before+open+text+end+after)
}

func code(names []string) string { return "`" + strings.Join(names, "`, `") + "`" }

func TestDocsListTheTools(t *testing.T) {
	table := "| Tool | Arguments | What it does |\n|---|---|---|\n"
	for _, tool := range tools.All {
		var arguments []string
		for _, arg := range tool.Arguments {
			arguments = append(arguments, arg.Name+map[bool]string{false: "?"}[arg.Required])
		}
		table += fmt.Sprintf("| `%s` | %s | %s |\n", tool.Name, strings.ReplaceAll(code(arguments), "``", "none"), tool.Description)
	}
	generated(t, "tools.md", "tools", table)
}

func TestDocsListWhatTheGuardAllows(t *testing.T) {
	lines := []string{"Procedures: " + code(tsql.HarmlessProcedures)}
	for _, database := range slices.Sorted(maps.Keys(tsql.DatabaseProcedures)) {
		lines = append(lines, "With `"+database+".dbo.` in front: "+code(tsql.DatabaseProcedures[database]))
	}
	lines = append(lines,
		"With at most their first argument: "+code(slices.Sorted(maps.Keys(tsql.OneArgumentProcedures))),
		"With a literal, local path: "+code(tsql.PathProcedures)+
			", and `RESTORE HEADERONLY`, `FILELISTONLY` or `LABELONLY` `FROM DISK`",
		code(tsql.RegistryProcedures)+", with one of these keys of `HKEY_LOCAL_MACHINE` as a literal: "+
			code(tsql.HarmlessRegistryKeys),
		"`xp_servicecontrol 'QUERYSTATE'`",
		"`DBCC`: "+code(tsql.HarmlessDBCC)+", `SQLPERF (LOGSPACE)`, `CHECKIDENT (t, NORESEED)`",
	)
	generated(t, "security.md", "allowed", "- "+strings.Join(lines, ".\n- ")+".\n")
}

// ruleTable lists rules of any kind; each embeds a finding.Rule.
func ruleTable[R any](rules []R) string {
	table := "| Rule | When |\n|---|---|\n"
	for _, each := range rules {
		rule := reflect.ValueOf(each).FieldByName("Rule").Interface().(finding.Rule)
		table += fmt.Sprintf("| `%s` | %s |\n", rule.ID, rule.When)
	}
	return table
}

func TestDocsListTheRules(t *testing.T) {
	generated(t, "plans.md", "plan rules", ruleTable(showplan.Rules))
	generated(t, "plans.md", "source rules", ruleTable(sourcelint.Rules))
	generated(t, "diagnosis.md", "health", ruleTable(diagnose.HealthChecks))
	generated(t, "diagnosis.md", "indexes", ruleTable(diagnose.IndexChecks))
	generated(t, "diagnosis.md", "metrics", ruleTable(diagnose.MetricsChecks))
	generated(t, "diagnosis.md", "activity", ruleTable(diagnose.ActivityChecks))
	generated(t, "plans.md", "deadlock rules", ruleTable(deadlock.Rules))
}
