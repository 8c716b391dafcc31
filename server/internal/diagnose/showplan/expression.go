package showplan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/xmltree"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/lazyregexp"
)

// Parts of patterns. The engine writes a column as [db].[schema].[table].[column] as [alias].[column].
const (
	stringLiteral = `'[^']*'`
	quotedName    = `\[(?:[^\]]|\]\])*\]`
	fullColumn    = `(?:` + quotedName + `\.){2,4}` + quotedName
	columnAlias   = `(?: as (?:` + quotedName + `\.)?` + quotedName + `)?`
)

var (
	// Strings are matched only so that brackets inside them are left alone.
	longColumn = lazyregexp.New(stringLiteral + `|` + fullColumn + columnAlias + `|` + quotedName)
	namePart   = lazyregexp.New(quotedName)
	// A temporary table's name is padded to 128 characters.
	padding = lazyregexp.New(`_{20,}[0-9A-F]{12}`)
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
			names = append(names, name)
			seen[name] = true
		}
	}
	return names
}

// owns reports whether a column belongs to the table that the operator reads. On the inner side
// of a join, other tables' columns are only parameters.
func (op *Operator) owns(ref *xmltree.Node) bool {
	sameTable := unquote(ref.Attr("Table")) == unquote(op.object.Attr("Table"))
	return isTableColumn(ref) && sameTable && ref.Attr("Alias") == op.object.Attr("Alias")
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

// SeekKeys is what a seek looks for. Each of its ranges is an alternative.
func (op *Operator) SeekKeys() string {
	const mostRanges = 50
	ranges := op.detail.Child("SeekPredicates").All()
	if only := cmp.Or(op.detail.Child("SeekPredicateNew"), op.detail.Child("SeekPredicate")); only != nil {
		ranges = []*xmltree.Node{only}
	}
	var texts []string
	for _, seek := range ranges[:min(len(ranges), mostRanges)] {
		texts = append(texts, rangeKeys(seek))
	}
	if len(ranges) > mostRanges {
		texts = append(texts, "...")
	}
	return strings.Join(slices.Compact(texts), " OR ")
}

func rangeKeys(seek *xmltree.Node) string {
	var keys []string
	for _, part := range []string{"Prefix", "StartRange", "EndRange"} {
		for bound := range seek.Find(part) {
			comparison := cmp.Or(comparisons[bound.Attr("ScanType")], " "+bound.Attr("ScanType")+" ")
			values := bound.Child("RangeExpressions").All()
			for i, column := range bound.Child("RangeColumns").All() {
				if name := column.Attr("Column"); name != "" && i < len(values) {
					keys = append(keys, name+comparison+scalarText(values[i]))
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
	if !op.isLookup() {
		add("seek ", op.SeekKeys())
	}
	keyed := cmp.Or(op.detail.Child("HashKeysBuild"), op.detail.Child("OrderBy"), op.detail.Child("GroupBy"))
	keys := strings.Join(columnsOf(keyed), ", ")
	filter := scalarText(op.predicate())
	if op.isJoin() {
		add("on ", cmp.Or(filter, keys))
		return strings.Join(parts, " ")
	}
	add("where ", filter)
	if filter == "" && op.probesBitmap() { // or its few rows would look like a bad estimate
		add("", "thinned by a join's bitmap")
	}
	if !op.isExchange() {
		add("by ", keys)
	}
	return strings.Join(parts, " ")
}

// variables lists the parameters and variables that the operator's own expressions name.
func (op *Operator) variables() (names []string) {
	for ref := range op.detail.Find("ColumnReference") {
		if name := ref.Attr("Column"); strings.HasPrefix(name, "@") {
			names = append(names, name)
		}
	}
	return names
}
