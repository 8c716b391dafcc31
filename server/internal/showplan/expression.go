package showplan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/lazy"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/tsql"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/xmltree"
)

const quotedName = `\[(?:[^\]]|\]\])*\]`

var (
	// The engine writes a column as [db].[schema].[table].[column] as [alias].[column].
	longColumn = lazy.Regexp(`'[^']*'|(?:` + quotedName + `\.){2,4}` + quotedName + `(?: as (?:` + quotedName + `\.)?` + quotedName + `)?|` + quotedName)
	namePart   = lazy.Regexp(quotedName)
	// A temporary table's name is padded to 128 characters.
	padding = lazy.Regexp(`_{20,}[0-9A-F]{12}`)
)

// tidy shortens the engine's names to what a person would write.
func tidy(text string) string {
	if !strings.Contains(text, "[") {
		return text
	}
	return longColumn().ReplaceAllStringFunc(padding().ReplaceAllString(text, ""), func(match string) string {
		if match[0] == '\'' {
			return match
		}
		if _, alias, found := strings.Cut(match, "] as ["); found {
			match = "[" + alias
		}
		parts := namePart().FindAllString(match, -1)
		parts = parts[max(len(parts)-2, 0):]
		for i, part := range parts {
			if name := unquote(part); !strings.ContainsAny(name, " .[]'") {
				parts[i] = name
			}
		}
		return strings.Join(parts, ".")
	})
}

// unquote undoes the brackets on a single name.
func unquote(name string) string {
	if len(name) < 2 || name[0] != '[' || name[len(name)-1] != ']' {
		return name
	}
	return strings.ReplaceAll(name[1:len(name)-1], "]]", "]")
}

// sqlName quotes the named attributes afresh, since a plan file may hold any text in them.
func sqlName(n *xmltree.Node, attributes ...string) string {
	var parts []string
	for _, attribute := range attributes {
		if name := n.Attr(attribute); name != "" {
			parts = append(parts, tsql.QuoteIfNeeded(padding().ReplaceAllString(unquote(name), "")))
		}
	}
	return strings.Join(parts, ".")
}

// maxExpression bounds the work on an expression with thousands of terms.
const maxExpression = 4000

func scalarText(n *xmltree.Node) string {
	text := n.Attr("ScalarString")
	return tidy(strings.ToValidUTF8(text[:min(len(text), maxExpression)], ""))
}

func isTableColumn(ref *xmltree.Node) bool { return ref.Attr("Table") != "" }

// columnsOf lists the distinct table columns under a node.
func columnsOf(n *xmltree.Node) (names []string) {
	seen := map[string]bool{}
	for ref := range n.Find("ColumnReference") {
		if name := ref.Attr("Column"); isTableColumn(ref) && !seen[name] {
			names, seen[name] = append(names, name), true
		}
	}
	return names
}

// owns reports whether a column belongs to the table that the operator reads. On the inner side
// of a join, other tables' columns are only parameters.
func (op *Operator) owns(ref *xmltree.Node) bool {
	return isTableColumn(ref) && unquote(ref.Attr("Table")) == unquote(op.object.Attr("Table")) && ref.Attr("Alias") == op.object.Attr("Alias")
}

// ownColumnIn names the first of the operator's own columns under a node, or is "".
func (op *Operator) ownColumnIn(n *xmltree.Node) string {
	for ref := range n.Find("ColumnReference") {
		if op.owns(ref) {
			return ref.Attr("Column")
		}
	}
	return ""
}

// conjuncts splits a predicate at its ANDs.
func conjuncts(scalar *xmltree.Node) (terms []*xmltree.Node) {
	if and := scalar.Child("Logical"); and.Attr("Operation") == "AND" {
		for _, term := range and.Children {
			terms = append(terms, conjuncts(term)...)
		}
	} else if scalar != nil {
		terms = append(terms, scalar)
	}
	return terms
}

var comparisons = map[string]string{"EQ": "=", "NE": "<>", "GT": ">", "GE": ">=", "LT": "<", "LE": "<="}

// SeekKeys is what a seek looks for.
func (op *Operator) SeekKeys() string {
	const mostKeys = 50
	var keys []string
	seeks := cmp.Or(op.detail.Child("SeekPredicates"), op.detail.Child("SeekPredicateNew"), op.detail.Child("SeekPredicate"))
	for _, part := range []string{"Prefix", "StartRange", "EndRange"} {
		for bound := range seeks.Find(part) {
			values := bound.Child("RangeExpressions").All()
			for i, column := range bound.Child("RangeColumns").All() {
				if i < len(values) && len(keys) < mostKeys {
					keys = append(keys, column.Attr("Column")+cmp.Or(comparisons[bound.Attr("ScanType")], " "+bound.Attr("ScanType")+" ")+scalarText(values[i]))
				}
			}
		}
	}
	return strings.Join(slices.Compact(keys), ", ")
}

// Condition is the operator's seek keys, join keys, sort order and filter.
func (op *Operator) Condition() string {
	var parts []string
	add := func(label, text string) {
		if text != "" {
			parts = append(parts, label+text)
		}
	}
	if !strings.HasSuffix(op.Physical, "Lookup") {
		add("seek ", op.SeekKeys())
	}
	keys := columnsOf(cmp.Or(op.detail.Child("HashKeysBuild"), op.detail.Child("OrderBy"), op.detail.Child("GroupBy")))
	if !op.isJoin() {
		add("where ", scalarText(op.predicate()))
	} else if add("on ", scalarText(op.predicate())); len(parts) == 0 {
		add("on ", strings.Join(keys, ", "))
	}
	if !op.isJoin() && op.Physical != "Parallelism" {
		add("by ", strings.Join(keys, ", "))
	}
	return strings.Join(parts, " ")
}
