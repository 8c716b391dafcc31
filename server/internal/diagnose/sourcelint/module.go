package sourcelint

import (
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

// module is a definition's tokens, with what the rules need to know of the whole.
type module struct {
	tsql.Stream
	inFilter     []bool // for each token: it is in a WHERE or an ON
	recompiles   []bool // for each token: its statement has RECOMPILE
	handlesError bool

	// These are by a variable's name in lower case.
	numeric      map[string]bool   // its type cannot hold SQL
	literal      map[string]bool   // it holds only text that the definition itself spells out
	concatenated map[string]string // the variable whose text was joined into it
}

var (
	statementStarts = strings.Fields(`SELECT INSERT UPDATE DELETE MERGE SET DECLARE IF WHILE BEGIN
		EXEC EXECUTE RETURN PRINT OPEN FETCH COMMIT ROLLBACK CREATE DROP RAISERROR`)
	numericTypes = strings.Fields("int bigint smallint tinyint bit decimal numeric date datetime datetime2")
)

func readModule(definition string) *module {
	m := &module{
		Stream:       *tsql.NewStream(definition),
		numeric:      map[string]bool{},
		literal:      map[string]bool{},
		concatenated: map[string]string{},
	}
	m.markClauses()
	for i, token := range m.Tokens {
		if token.Kind == sqltext.Variable && slices.Contains(numericTypes, strings.ToLower(m.Text(i+1))) {
			m.numeric[strings.ToLower(m.Text(i))] = true
		}
		m.handlesError = m.handlesError || m.startsErrorHandling(i)
	}
	return m
}

func (m *module) startsStatement(i int) bool {
	return m.IsSymbol(i, ";") || m.Is(i, statementStarts...)
}

func (m *module) startsErrorHandling(i int) bool {
	abortsOnError := m.Is(i, "XACT_ABORT") && !m.Is(i+1, "OFF")
	return abortsOnError || m.Spells(i, "BEGIN", "TRY") || m.Spells(i, "@@ERROR")
}

// markClauses fills inFilter and recompiles.
func (m *module) markClauses() {
	m.inFilter = make([]bool, len(m.Tokens))
	m.recompiles = make([]bool, len(m.Tokens))
	filtering := []bool{false} // for each level of parentheses
	unmarked := 0              // the statement's first token that no RECOMPILE has marked
	moduleRecompiles := false
	for i := range m.Tokens {
		depth := len(filtering) - 1
		switch {
		case m.IsSymbol(i, "("):
			filtering = append(filtering, filtering[depth])
		case m.IsSymbol(i, ")"):
			filtering = filtering[:max(depth, 1)]
		case m.Is(i, "WHERE"), m.Is(i, "ON") && m.At(i+1).Kind != sqltext.End && !m.Is(i-2, "SET"):
			filtering[depth] = true
		case m.startsStatement(i):
			filtering[depth] = false
			if depth == 0 {
				unmarked = i
			}
		case m.Is(i, "GROUP", "ORDER", "HAVING", "JOIN", "OPTION", "UNION", "WHEN"), m.Is(i, "AS") && depth == 0:
			filtering[depth] = false
		case m.Is(i, "RECOMPILE"):
			if depth == 0 { // WITH RECOMPILE, not OPTION (RECOMPILE)
				moduleRecompiles = true
			}
			for ; unmarked < i; unmarked++ {
				m.recompiles[unmarked] = true
			}
		}
		m.inFilter[i] = filtering[len(filtering)-1]
		m.recompiles[i] = moduleRecompiles
	}
}

// span is the text from one token to another, both included.
func (m *module) span(from, to int) string {
	return m.Source[m.At(from).Start:m.At(min(to, len(m.Tokens)-1)).End]
}

// groupEnd is SkipGroup within a bound, so that nested groups cost linear time.
func (m *module) groupEnd(i int) int { return m.SkipGroupWithin(i, 200) }
