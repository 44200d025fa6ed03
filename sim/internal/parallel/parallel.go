// Package parallel spreads independent pieces of work over goroutines.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Workers returns how many goroutines Each uses for n pieces. Zero jobs means one for each core.
func Workers(n, jobs int) int {
	if jobs <= 0 {
		jobs = runtime.GOMAXPROCS(0)
	}
	return min(n, jobs)
}

// Each calls do for 0 up to n, beginning them in order, and tells it which worker it runs on.
// The first error ends the context of the others and is returned.
func Each(ctx context.Context, n, jobs int, do func(ctx context.Context, worker, i int) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var next atomic.Int64
	var failure error
	var first sync.Once
	var workers sync.WaitGroup
	for worker := range Workers(n, jobs) {
		workers.Go(func() {
			for i := int(next.Add(1) - 1); i < n; i = int(next.Add(1) - 1) {
				err := ctx.Err()
				if err == nil {
					err = do(ctx, worker, i)
				}
				if err != nil {
					first.Do(func() { failure = err })
					stop()
					return
				}
			}
		})
	}
	workers.Wait()
	return failure
}
