package fleet

import (
	"fmt"

	"golang.org/x/sync/errgroup"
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
