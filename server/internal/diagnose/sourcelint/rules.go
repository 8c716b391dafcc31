package sourcelint

import (
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

// unsafeOperand names a text variable that an expression from token i joins into its result.
// Numbers, and what QUOTENAME or REPLACE wraps, are safe.
func (m *module) unsafeOperand(i int, target string, joined bool) string {
	found := ""
	for depth := 0; i < len(m.Tokens) && !m.startsStatement(i) && !m.Is(i, "FROM", "WHERE"); i++ {
		name := strings.ToLower(m.Text(i))
		switch {
		case m.IsSymbol(i, "("):
			depth++
		case m.IsSymbol(i, ")"):
			depth--
		case name == "quotename" || name == "replace" && m.doublesQuotes(i):
			i = m.groupEnd(i+1) - 1
		case m.IsSymbol(i, "+") || name == "concat":
			joined = true
		case m.Is(i, "WHEN"): // a condition adds no text
			for i < len(m.Tokens) && !m.Is(i, "THEN") && !m.startsStatement(i) {
				i++
			}
		case m.concatenated[name] != "":
			return m.concatenated[name]
		case m.At(i).Kind == sqltext.Variable && name != target && m.mayHoldAnyText(name):
			found = m.Text(i)
		}
		if depth < 0 || depth == 0 && m.IsSymbol(i, ",") {
			break
		}
	}
	if !joined {
		return ""
	}
	return found
}

// doublesQuotes reports whether the call at token i has the argument that REPLACE needs to escape quotes.
func (m *module) doublesQuotes(i int) bool {
	call := m.span(i, m.groupEnd(i+1)-1)
	return strings.Contains(call, "''''''")
}

func (m *module) mayHoldAnyText(variable string) bool {
	return !m.numeric[variable] && !m.literal[variable] && !strings.HasPrefix(variable, "@@")
}

// noteAssignment records what an assignment at token i puts in its variable: concatenated or literal text.
func (m *module) noteAssignment(i int) {
	if m.At(i).Kind != sqltext.Variable || m.inFilter[i] {
		return
	}
	if !m.Is(i-1, "SET", "SELECT", "DECLARE") && !m.IsSymbol(i-1, ",") {
		return
	}
	name := strings.ToLower(m.Text(i))
	at := i + 1
	hasType := m.At(at).IsName()
	if hasType {
		at = m.groupEnd(at + 1)
	}
	appends := m.IsSymbol(at, "+")
	if appends {
		at++
	}
	// A parameter's default says nothing of what callers pass.
	isParameter := hasType && !m.Is(i-1, "DECLARE")
	if !m.IsSymbol(at, "=") || isParameter {
		return
	}
	value := at + 1
	if operand := m.unsafeOperand(value, name, appends); operand != "" || !appends {
		m.concatenated[name] = operand
	}
	startsLiteral := m.At(value).Kind == sqltext.String || m.Is(value, "QUOTENAME")
	m.literal[name] = m.concatenated[name] == "" && (startsLiteral || m.literal[name])
}

func concatenatedSQL(m *module, i int) string {
	if !m.Is(i, "EXEC", "EXECUTE") {
		return ""
	}
	parts, at := m.NameAt(i + 1)
	switch {
	case m.IsSymbol(i+1, "("):
		at = i + 2
	case len(parts) == 0 || !strings.EqualFold(parts[len(parts)-1], "sp_executesql"):
		return ""
	case m.IsSymbol(at+1, "="):
		at += 2
	}
	if operand := m.unsafeOperand(at, "", false); operand != "" {
		return "The executed text includes " + operand + " as it is."
	}
	return ""
}

func unhandledTransaction(m *module, i int) string {
	if m.Is(i, "BEGIN") && m.Is(i+1, "TRAN", "TRANSACTION") && !m.handlesError {
		return m.span(i, i+1)
	}
	return ""
}

var wrappers = strings.Fields(`
	ABS CAST COALESCE CONCAT CONVERT DATEADD DATEDIFF DATENAME DATEPART DAY FORMAT ISNULL LEFT LOWER LTRIM MONTH
	REPLACE RIGHT RTRIM SUBSTRING TRIM UPPER YEAR
`)

func (m *module) startsCondition(i int) bool {
	return m.inFilter[i] && (m.Is(i-1, "WHERE", "ON", "AND", "OR", "NOT") || m.IsSymbol(i-1, "("))
}

func (m *module) isComparison(i int) bool {
	return m.IsSymbol(i, "=<>!") || m.Is(i, "LIKE", "BETWEEN", "IN")
}

func functionOnColumn(m *module, i int) string {
	if !m.IsSymbol(i+1, "(") || !m.startsCondition(i) || !slices.Contains(wrappers, strings.ToUpper(m.Text(i))) {
		return ""
	}
	end := m.groupEnd(i + 1)
	name := strings.ToUpper(m.Text(i))
	// A cast to date can still seek.
	castsToDate := name == "CAST" && m.Is(end-2, "DATE") || name == "CONVERT" && m.Is(i+2, "DATE")
	if !m.isComparison(end) || castsToDate {
		return ""
	}
	first := i + 2
	if name == "CONVERT" || strings.HasPrefix(name, "DATE") { // a type or a date part comes first
		first = m.groupEnd(first + 1)
	}
	for at := first; at < end; at++ {
		if m.At(at).IsName() && !m.IsSymbol(at+1, "(.") && !m.Is(at-1, "AS") && !m.Spells(at, "max") {
			return m.span(i, end-1)
		}
	}
	return ""
}

func catchAll(m *module, i int) string {
	if !m.inFilter[i] || m.recompiles[i] {
		return ""
	}
	// As in: a = @a OR @a IS NULL
	testsForNull := m.At(i).Kind == sqltext.Variable && m.Spells(i+1, "IS", "NULL")
	if testsForNull && (m.Is(i-1, "OR") || m.Is(i+3, "OR")) {
		return m.span(i, i+2)
	}
	// As in: a = ISNULL(@a, a)
	hasFallback := m.IsSymbol(i-1, "=") && m.Is(i, "ISNULL", "COALESCE") && m.At(i+2).Kind == sqltext.Variable
	if hasFallback && m.At(i+4).IsName() && !m.IsSymbol(i+5, "(") {
		return m.span(i, m.groupEnd(i+1)-1)
	}
	return ""
}

func noLock(m *module, i int) string {
	if (m.Spells(i, "NOLOCK") || m.Spells(i, "READUNCOMMITTED")) && m.IsSymbol(i-1, "(,") {
		return m.Text(i)
	}
	if m.Is(i, "READ") && m.Is(i+1, "UNCOMMITTED") {
		return m.span(i, i+1)
	}
	return ""
}

func cursor(m *module, i int) string {
	if m.Is(i, "CURSOR") && m.At(i-1).Kind != sqltext.Variable {
		return m.span(max(i-1, 0), i+1)
	}
	return ""
}

func selectStar(m *module, i int) string {
	if !m.IsSymbol(i, "*") || !m.Is(i+1, "FROM", "INTO") && !m.IsSymbol(i+1, ",") {
		return ""
	}
	inExists := m.Is(i-1, "SELECT") && m.Is(i-3, "EXISTS")
	fromOwnTable := m.Is(i+1, "FROM") && (!m.At(i+2).IsName() || strings.HasPrefix(m.Identifier(i+2), "#"))
	if inExists || fromOwnTable {
		return ""
	}
	return m.span(max(i-1, 0), i+4)
}
