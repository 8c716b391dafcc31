package tsql

import "github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"

// This file lets dynamic SQL through when its text is literal and passes the guard itself.

const notLiteral = "takes SQL that is only known when it runs; write that SQL as one N'...' literal"

// executeText judges the EXEC ( ... ) at token i.
func (g *guard) executeText(i int) *sqltext.Refusal {
	text, refusal := g.embeddedAt(i + 2)
	if refusal != nil {
		return refusal
	}
	if text == nil || !g.IsSymbol(text.last+1, ")") {
		return g.refuse(i, notLiteral)
	}
	after := text.last + 2
	switch {
	case g.Is(after, "AT"):
		return g.refuse(after, reachesOut)
	case g.Is(after, "AS"):
		return g.refuse(i, "runs as another user")
	case !g.endsCall(after):
		return g.refuse(after, unknownStatement)
	}
	return g.dynamic(i, text)
}

// executeSQL judges a call of sp_executesql, whose name ends at token i.
func (g *guard) executeSQL(i int) *sqltext.Refusal {
	text, refusal := g.soleArgumentText(i)
	if refusal != nil {
		return refusal
	}
	return g.dynamic(i, text)
}

// describe judges a call that only compiles its text, whose name ends at token i.
func (g *guard) describe(i int) *sqltext.Refusal {
	text, refusal := g.soleArgumentText(i)
	if refusal != nil {
		return refusal
	}
	return text.locate(text.checkCompileOnly(g.depth + 1))
}

// soleArgumentText is argumentText for text that must be literal. It refuses a later @stmt or @params,
// since an engine that matches arguments by name would run that one, unchecked.
func (g *guard) soleArgumentText(call int) (*embedded, *sqltext.Refusal) {
	text, refusal := g.argumentText(call)
	if refusal != nil {
		return nil, refusal
	}
	if text == nil {
		return nil, g.refuse(call, notLiteral)
	}
	list := text.last + 2
	for i := text.last + 1; !g.endsCall(i) && !g.IsSymbol(i, "()"); i++ {
		if g.isArgumentName(i, statementArguments...) || i != list && g.isArgumentName(i, "@params") {
			return nil, g.refuse(i, "must come in its place: first the statement, then the parameter list")
		}
	}
	return text, nil
}

// dynamic judges text as a batch of its own: no alias or common table expression reaches into it.
func (g *guard) dynamic(call int, text *embedded) *sqltext.Refusal {
	if g.depth >= deepestEmbedding {
		return g.refuse(call, nestedTooDeeply)
	}
	for _, i := range findGo(&text.Stream) {
		if endsLine(&text.Stream, i) {
			return text.locate(text.refuse(i, "cannot split dynamic SQL; use one EXEC for each batch"))
		}
	}
	lastUse := g.LastUse
	inner := guard{Stream: &text.Stream, scriptState: g.scriptState, depth: g.depth + 1}
	refusal := inner.batch()
	g.LastUse = lastUse // a USE ends with the text that it is in
	g.LeavesState = true
	g.Lingers = g.Lingers || text.lingers()
	return text.locate(refusal)
}
