package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/shorten"
)

// Match is one thing that a search found.
type Match struct {
	Name   string `json:"name"`
	Kind   string `json:"kind"`
	Type   string `json:"type,omitempty"`
	Found  string `json:"found,omitempty"` // the description or the line, if the name did not match
	rank   int
	length int
}

// squash drops case and separators, as sources.sql does.
func squash(text string) string {
	return strings.Map(func(r rune) rune {
		switch r {
		case '_', ' ', '-', '.', '[', ']':
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}

// The ranks, from the best.
const (
	sameName = iota
	nameStarts
	nameHolds
	inDescription
	inSource
	noMatch
)

func rankName(name, wanted string) int {
	name = squash(name)
	switch {
	case name == wanted:
		return sameName
	case strings.HasPrefix(name, wanted):
		return nameStarts
	case strings.Contains(name, wanted):
		return nameHolds
	}
	return noMatch
}

// Search finds text in names, descriptions and sources, the best match first. It also names the objects
// whose columns could not be read.
func (r Reader) Search(ctx context.Context, text string) (matches []Match, unreadable []string, _ error) {
	wanted := squash(strings.Trim(text, "%*"))
	if wanted == "" || len(wanted) > 1000 {
		return nil, nil, errors.New("the text must have from 1 to 1,000 letters or digits")
	}
	schema := new(Schema)
	if err := r.Read(ctx, r.schemaRequest(schema, Columns|Sources, wanted)); err != nil {
		return nil, nil, err
	}
	qualified := strings.Contains(text, ".")
	consider := func(owner, name, description string, complete func(*Match)) bool {
		m := Match{rank: rankName(name, wanted), length: len(name)}
		if qualified && m.rank == noMatch && strings.HasSuffix(squash(owner+name), wanted) {
			m.rank = sameName
		}
		if m.rank == noMatch && description != "" && strings.Contains(squash(description), wanted) {
			m.rank = inDescription
			m.Found = shorten.OneLine(description, 120)
		}
		if m.rank != noMatch {
			complete(&m)
			matches = append(matches, m)
		}
		return m.rank != noMatch
	}
	for _, o := range WithoutShadows(schema.Objects) {
		if o.Unreadable != "" {
			unreadable = append(unreadable, o.FullName())
		}
		matched := consider(o.Schema, o.Name, o.Description, func(m *Match) {
			m.Name = o.FullName()
			m.Kind = string(o.Kind())
			m.length = 0
		})
		if !matched {
			if found := linesWith(cmp.Or(o.Definition, o.Virtual), wanted); found != "" {
				m := Match{Name: o.FullName(), Kind: string(o.Kind()), Found: found, rank: inSource}
				matches = append(matches, m)
			}
		}
		for _, c := range o.Columns {
			consider(o.Schema+o.Name, c.Name, c.Description, func(m *Match) {
				m.Name = o.FullName() + "." + o.Dialect.Quote(c.Name)
				m.Kind = "column"
				m.Type = c.Type
			})
		}
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Or(a.rank-b.rank, a.length-b.length) })
	return matches, unreadable, nil
}

// linesWith shows the first line that holds the text, and counts the others.
func linesWith(source, wanted string) string {
	var first string
	var count, number int
	for line := range strings.Lines(source) {
		number++
		if !strings.Contains(squash(line), wanted) {
			continue
		}
		count++
		if count == 1 {
			first = fmt.Sprintf("line %d: %s", number, shorten.OneLine(line, 100))
		}
	}
	if count > 1 {
		return fmt.Sprintf("%s (%d lines in all)", first, count)
	}
	return first
}
