package sandbox

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
)

// Parallelism is how many requests a sandbox keeps in flight where their order does not matter.
const Parallelism = 4

// Each calls do for every item, a few at a time, and returns the first error.
func Each[T any](items []T, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(Parallelism)
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}

// Poll asks until done says yes or the limit has passed, and reports which. Most waits are over in milliseconds.
func Poll(ctx context.Context, limit time.Duration, done func() (bool, error)) (bool, error) {
	deadline := time.Now().Add(limit)
	for pause := 2 * time.Millisecond; ; pause = min(pause*3/2, 250*time.Millisecond) {
		if ok, err := done(); ok || err != nil || time.Now().After(deadline) {
			return ok && err == nil, err
		}
		select {
		case <-ctx.Done():
			return false, context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}
