// Package sourcelint finds risky patterns in the source of a T-SQL module.
package sourcelint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

// Rule looks at one token, and returns the evidence if its pattern starts there.
type Rule struct {
	finding.Rule
	severity finding.Severity
	check    func(m *module, i int) string
}

// Rules is every source rule.
var Rules = []Rule{
	{finding.Rule{ID: "concatenated-sql", When: "Dynamic SQL is built by concatenating text",
		Advice: "This invites injection. Pass values to sp_executesql as parameters, and names through QUOTENAME."}, finding.Critical, concatenatedSQL},
	{finding.Rule{ID: "unhandled-transaction", When: "A transaction has no TRY, XACT_ABORT or @@ERROR check",
		Advice: "An error can leave it half done or open. Add SET XACT_ABORT ON, and roll back in CATCH."}, finding.Warning, unhandledTransaction},
	{finding.Rule{ID: "function-on-column", When: "A filter wraps a column in a function",
		Advice: "No index can seek it. Leave the column bare, and move the work to the other side."}, finding.Warning, functionOnColumn},
	{finding.Rule{ID: "catch-all-predicate", When: "A filter is optional, with no RECOMPILE",
		Advice: "One plan must serve every combination. Add OPTION (RECOMPILE), or use parameterized dynamic SQL."}, finding.Warning, catchAll},
	{finding.Rule{ID: "nolock", When: "NOLOCK or READ UNCOMMITTED",
		Advice: "It can skip rows, repeat them, or return uncommitted ones. Prefer READ_COMMITTED_SNAPSHOT."}, finding.Warning, noLock},
	{finding.Rule{ID: "cursor", When: "A cursor is declared",
		Advice: "One set-based statement is usually faster; else declare it LOCAL FAST_FORWARD."}, finding.Info, cursor},
	{finding.Rule{ID: "select-star", When: "SELECT * from a permanent table",
		Advice: "Name the columns, so that an index can cover them and a new column breaks nothing."}, finding.Info, selectStar},
}

// module is a source with what the rules need to know of the whole.
type module struct {
	tsql.Stream
	inFilter     []bool // for each token: it is in a WHERE or an ON
	recompiles   []bool // for each token: its statement has RECOMPILE
	handlesError bool
	numeric      map[string]bool   // variables, in lower case
	literal      map[string]bool   // those that hold only text from the source
	concatenated map[string]string // those that hold another's text, and whose
}

// Findings lists what is risky in a module's definition. It has no rules for the other dialects.
func Findings(dialect *sqltext.Dialect, definition string) (findings []finding.Finding) {
	if dialect != tsql.Dialect {
		return nil
	}
	m := &module{Stream: *tsql.NewStream(definition), numeric: map[string]bool{}, literal: map[string]bool{}, concatenated: map[string]string{}}
	m.survey()
	line, counted := 1, 0
	for i, token := range m.Tokens {
		m.noteAssignment(i)
		for _, rule := range Rules {
			if evidence := rule.check(m, i); evidence != "" {
				line, counted = line+strings.Count(definition[counted:token.Start], "\n"), int(token.Start)
				found := rule.Found(rule.severity, fmt.Sprint("line ", line), "%s", finding.SQL(tsql.Dialect, evidence, 120))
				findings = append(findings, found)
			}
		}
	}
	return findings
}

func (m *module) startsStatement(i int) bool {
	return m.IsSymbol(i, ";") || m.Is(i, "SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "SET", "DECLARE", "IF", "WHILE", "BEGIN",
		"EXEC", "EXECUTE", "RETURN", "PRINT", "OPEN", "FETCH", "COMMIT", "ROLLBACK", "CREATE", "DROP", "RAISERROR")
}

func (m *module) survey() {
	m.inFilter, m.recompiles = make([]bool, len(m.Tokens)), make([]bool, len(m.Tokens))
	filtering, start, always := []bool{false}, 0, false
	for i := range m.Tokens {
		top := len(filtering) - 1
		switch {
		case m.IsSymbol(i, "("):
			filtering = append(filtering, filtering[top])
		case m.IsSymbol(i, ")"):
			filtering = filtering[:max(top, 1)]
		case m.Is(i, "WHERE"), m.Is(i, "ON") && m.At(i+1).Kind != sqltext.End && !m.Is(i-2, "SET"):
			filtering[top] = true
		case m.startsStatement(i):
			if filtering[top] = false; top == 0 {
				start = i
			}
		case m.Is(i, "GROUP", "ORDER", "HAVING", "JOIN", "OPTION", "UNION", "WHEN", "AS") && (!m.Is(i, "AS") || top == 0):
			filtering[top] = false
		case m.Spells(i, "RECOMPILE"):
			always = always || top == 0 // WITH RECOMPILE on the module
			for ; start < i; start++ {
				m.recompiles[start] = true
			}
		case m.At(i).Kind == sqltext.Variable:
			kind := strings.ToLower(m.Text(i + 1))
			if slices.Contains([]string{"int", "bigint", "smallint", "tinyint", "bit", "decimal", "numeric", "date", "datetime", "datetime2"}, kind) {
				m.numeric[strings.ToLower(m.Text(i))] = true
			}
		}
		m.inFilter[i], m.recompiles[i] = filtering[len(filtering)-1], always
		m.handlesError = m.handlesError || m.Spells(i, "BEGIN", "TRY") || m.Spells(i, "XACT_ABORT") && !m.Is(i+1, "OFF") || m.Spells(i, "@@ERROR")
	}
}

// span is the source of tokens from to to, both included.
func (m *module) span(from, to int) string {
	return m.Source[m.At(from).Start:m.At(min(to, len(m.Tokens)-1)).End]
}

// groupEnd is SkipGroup within a bound, so that nested groups cost linear time.
func (m *module) groupEnd(i int) int { return m.SkipGroupWithin(i, 200) }
