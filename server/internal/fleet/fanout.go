package fleet

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/near"
)

// MaxParallel is well above a usual fleet, so that dead servers wait side by side.
const MaxParallel = 64

// Each is the one fan-out. It runs work for every item, at most limit at once, and returns the
// results in order. A panic in work is raised again in the caller, who can recover it.
func Each[T, R any](items []T, limit int, work func(T) R) []R {
	results := make([]R, len(items))
	var group errgroup.Group
	group.SetLimit(limit)
	for i, item := range items {
		group.Go(func() (err error) {
			defer func() {
				if fault := recover(); fault != nil {
					err = fmt.Errorf("%v", fault)
				}
			}()
			results[i] = work(item)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		panic(err)
	}
	return results
}

// Select lists the connections of a group, of * or of comma-separated names. Disabled ones are
// among them, so that they fail by name instead of going missing.
func (s *Snapshot) Select(selector string) (names []string, _ error) {
	groups := map[string]bool{}
	add := func(name, group string) {
		if groups[group] = true; selector == "*" || strings.EqualFold(group, selector) {
			names = append(names, name)
		}
	}
	for _, entry := range s.Entries {
		add(entry.Name, entry.Group)
	}
	for _, disabled := range s.Disabled {
		if s.instances[disabled.Name] == nil {
			add(disabled.Name, disabled.Group)
		}
	}
	if names != nil {
		return names, nil
	} else if s.instances[selector] != nil {
		return []string{selector}, nil
	}
	for name := range strings.SplitSeq(selector, ",") {
		if name = strings.TrimSpace(name); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if !slices.ContainsFunc(names, func(name string) bool { return s.instances[name] != nil }) {
		hint := near.Hint(near.Names(selector, append(slices.Sorted(maps.Keys(groups)), s.Names()...), 3))
		return nil, errors.Join(fmt.Errorf("there is no group or connection %.200q.%s list_connections has them all", selector, hint), s.Err)
	}
	return names, nil
}
