package tsql

import "github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"

// This file judges SQL that the server compiles and does not run: for an estimated plan, or to
// describe its result.

// These compile the SQL in their first argument.
var describingProcedures = []string{"sp_describe_first_result_set", "sp_describe_undeclared_parameters"}

const describingFunction = "dm_exec_describe_first_result_set"

const (
	changesPlanMode = "would change the plan mode"
	asksOtherServer = "reaches outside the database even to be compiled, and the other side may run its text"
)

// CheckPlanOnly refuses a script that could run, here or elsewhere, while it is being planned.
func CheckPlanOnly(script *Script) *sqltext.Refusal {
	for b := range script.Batches {
		if r := script.Batches[b].checkCompileOnly(0); r != nil {
			return r
		}
	}
	return nil
}

func (s *Stream) checkCompileOnly(depth int) *sqltext.Refusal {
	for i, t := range s.Tokens {
		switch {
		case t.Kind == sqltext.Unclear:
			return s.refuseUnclear(i)
		case t.Kind != sqltext.Word && t.Kind != sqltext.Quoted:
			continue
		case s.opensRemoteData(i):
			return s.refuse(i, asksOtherServer)
		case s.changesPlanMode(i):
			return s.refuse(i, changesPlanMode)
		}
		if r := s.checkCompiledText(i, depth); r != nil {
			return r
		}
	}
	return nil
}

// checkCompiledText judges the literal SQL that token i takes, if any: it is compiled with the rest.
func (s *Stream) checkCompiledText(i, depth int) *sqltext.Refusal {
	var text *embedded
	var refusal *sqltext.Refusal
	switch {
	case s.Is(i, "EXEC", "EXECUTE") && s.IsSymbol(i+1, "("):
		text, refusal = s.embeddedAt(i + 2)
	case s.isNamed(i, "sp_executesql", describingFunction) || s.isNamed(i, describingProcedures...):
		text, refusal = s.argumentText(i)
	}
	switch {
	case text == nil: // no variable gets a value, so there is no other text to compile
		return refusal
	case depth >= deepestEmbedding:
		return s.refuse(i, nestedTooDeeply)
	}
	return text.locate(text.checkCompileOnly(depth + 1))
}

func (s *Stream) opensRemoteData(i int) bool {
	return s.Is(i, "OPENDATASOURCE", "OPENQUERY", "OPENROWSET")
}

func (s *Stream) changesPlanMode(i int) bool {
	switch s.keywordEvenIfQuoted(i) {
	case "SHOWPLAN_XML", "SHOWPLAN_ALL", "SHOWPLAN_TEXT", "NOEXEC", "PARSEONLY", "FMTONLY":
		return s.Is(i-1, "SET") || s.IsSymbol(i-1, ",") && (s.At(i).Kind == sqltext.Word || s.Is(i+1, "ON", "OFF"))
	case "XML", "PROFILE":
		return s.Is(s.listStart(i)-1, "STATISTICS")
	}
	return false
}
