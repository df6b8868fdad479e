package kind

import (
	"context"
	"time"
)

// call is a function running in the background. Its value and err may be read once done is closed.
type call[T any] struct {
	done  chan struct{}
	value T
	err   error
}

func begin[T any](function func() (T, error)) *call[T] {
	c := &call[T]{done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.value, c.err = function()
	}()
	return c
}

// await returns the function's result, or gives up on it when the context ends.
func (c *call[T]) await(ctx context.Context) (T, error) {
	select {
	case <-c.done:
		return c.value, c.err
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	}
}

func (c *call[T]) ended() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

func (c *call[T]) endsWithin(limit time.Duration) bool {
	select {
	case <-c.done:
		return true
	case <-time.After(limit):
		return false
	}
}
