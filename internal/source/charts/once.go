package charts

import (
	"context"
	"sync"
)

// once does each keyed piece of work once, and keeps the outcome, failure included.
type once[T any] struct {
	entries sync.Map
}

type outcome[T any] struct {
	turn  chan struct{}
	done  bool
	value T
	err   error
}

func (o *once[T]) do(ctx context.Context, key string, work func() (T, error)) (T, error) {
	entry, _ := o.entries.LoadOrStore(key, &outcome[T]{turn: make(chan struct{}, 1)})
	kept := entry.(*outcome[T])
	select {
	case kept.turn <- struct{}{}:
		defer func() { <-kept.turn }()
	case <-ctx.Done():
		var none T
		return none, unavailable("the chart", ctx.Err())
	}
	if !kept.done {
		kept.value, kept.err = work()
		// One caller's deadline must not become the next caller's failure.
		kept.done = kept.err == nil || ctx.Err() == nil
	}
	return kept.value, kept.err
}
