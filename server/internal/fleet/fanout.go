package fleet

import "golang.org/x/sync/errgroup"

// maxParallel is well above a usual fleet, so that dead servers wait side by side.
const maxParallel = 64

// Each runs work for every item, in parallel with a bound, and returns the results in order.
func Each[T, R any](items []T, work func(T) R) []R {
	results := make([]R, len(items))
	var group errgroup.Group
	group.SetLimit(maxParallel)
	for i, item := range items {
		group.Go(func() error {
			results[i] = work(item)
			return nil
		})
	}
	_ = group.Wait()
	return results
}
