// Package suggest finds the known names nearest to a mistyped one, for a "Did you mean" hint.
package suggest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Names returns up to limit candidates that resemble name, nearest first.
func Names(name string, candidates []string, limit int) []string {
	return By(name, candidates, limit, func(s string) string { return s })
}

// By is Names for candidates that have a name.
func By[T any](name string, candidates []T, limit int, nameOf func(T) string) []T {
	const longestName = 256
	type match struct {
		candidate T
		distance  int
	}
	if len(name) > longestName {
		return nil
	}
	name = strings.ToLower(name)
	var matches []match
	for _, candidate := range candidates {
		if edits, near := distance(name, strings.ToLower(nameOf(candidate))); near {
			matches = append(matches, match{candidate, edits})
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.distance, b.distance) })
	var nearest []T
	for _, m := range matches[:min(limit, len(matches))] {
		nearest = append(nearest, m.candidate)
	}
	return nearest
}

// distance counts the edits between two names. They are near if one holds the other, or the edits are few.
func distance(name, other string) (edits int, near bool) {
	shorter := min(len(name), len(other))
	lengthGap := max(len(name), len(other)) - shorter
	if shorter >= 3 && (strings.Contains(other, name) || strings.Contains(name, other)) {
		return lengthGap, true
	}
	tolerance := max(2, len(name)/3)
	if lengthGap > tolerance {
		return 0, false
	}
	edits = levenshtein.ComputeDistance(name, other)
	return edits, edits <= tolerance && edits < len(name)
}

// Hint is " Did you mean a or b?", or "" for no names.
func Hint(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return " Did you mean " + strings.Join(names, " or ") + "?"
}
