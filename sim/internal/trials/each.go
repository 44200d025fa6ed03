// Package trials makes many independent runs at once, for sweeps, hunts and the timings of a stream scenario.
// Each and Map spread trials over goroutines, and a Runner simulates them and keeps count.
package trials

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/misim/misim/internal/ballast"
)

// Workers returns how many goroutines Each uses for n trials. Zero jobs means one for each core.
func Workers(n, jobs int) int {
	if jobs <= 0 {
		jobs = runtime.GOMAXPROCS(0)
	}
	return min(n, jobs)
}

// Each calls try for 0 up to n, beginning them in order, and tells it which worker it runs on.
// It hands each value to done as its trial ends, one at a time.
// The first error of either ends the context of the other trials and is returned.
func Each[T any](
	ctx context.Context, n, jobs int,
	try func(ctx context.Context, worker, i int) (T, error), done func(i int, value T) error,
) error {
	ballast.Take()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var delivery sync.Mutex
	one := func(worker, i int) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		value, err := try(ctx, worker, i)
		if err != nil {
			return err
		}
		delivery.Lock()
		defer delivery.Unlock()
		return done(i, value)
	}
	var next atomic.Int64
	var failure error
	var first sync.Once
	var workers sync.WaitGroup
	for worker := range Workers(n, jobs) {
		workers.Go(func() {
			for i := int(next.Add(1) - 1); i < n; i = int(next.Add(1) - 1) {
				if err := one(worker, i); err != nil {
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

// Map is Each with the values returned in order. After an error, those of unfinished trials are zero.
func Map[T any](ctx context.Context, n, jobs int, try func(ctx context.Context, i int) (T, error)) ([]T, error) {
	values := make([]T, n)
	onAnyWorker := func(ctx context.Context, _, i int) (T, error) { return try(ctx, i) }
	err := Each(ctx, n, jobs, onAnyWorker, func(i int, value T) error {
		values[i] = value
		return nil
	})
	return values, err
}
