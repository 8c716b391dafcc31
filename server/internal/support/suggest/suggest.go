// Package suggest finds the names that somebody may have meant.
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
	tolerance := max(2, len(name)/3)
	var matches []match
	for _, candidate := range candidates {
		other := strings.ToLower(nameOf(candidate))
		gap := max(len(other)-len(name), len(name)-len(other))
		if min(len(name), len(other)) >= 3 && (strings.Contains(other, name) || strings.Contains(name, other)) {
			matches = append(matches, match{candidate, gap})
		} else if gap <= tolerance {
			if d := levenshtein.ComputeDistance(name, other); d <= tolerance && d < len(name) {
				matches = append(matches, match{candidate, d})
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.distance, b.distance) })
	var nearest []T
	for _, m := range matches[:min(limit, len(matches))] {
		nearest = append(nearest, m.candidate)
	}
	return nearest
}

// Hint is " Did you mean a or b?", or "" for no names.
func Hint(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return " Did you mean " + strings.Join(names, " or ") + "?"
}
