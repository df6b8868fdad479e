package expand

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/driftgate/driftgate/internal/child"
	"github.com/driftgate/driftgate/internal/unit"
)

// maxStack leaves room for text/template's own limit on depth, which gives a better error.
const maxStack = 256 << 20

// Main is the child process.
func Main() int { return serve(child.RenderLimit) }

func serve(timeLimit time.Duration) int {
	var sending sync.Mutex
	replies := json.NewEncoder(os.Stdout)
	limits := child.Limits{Subject: "it", GiveUp: func(limit string) {
		// The lock is kept, so that no other reply follows.
		sending.Lock()
		_ = replies.Encode(reply{Limit: limit}) // There is no other way to tell.
		os.Exit(1)
	}}
	// Whatever a library prints must not be taken for a reply, and may quote a secret.
	os.Stdout = os.Stderr
	slog.SetDefault(slog.New(slog.DiscardHandler))
	limits.WatchMemory()
	// A template can make a map that holds itself. Printing that would take a gigabyte of stack before it ends.
	debug.SetMaxStack(maxStack)

	for requests := json.NewDecoder(os.Stdin); ; {
		var question request
		switch err := requests.Decode(&question); {
		case errors.Is(err, io.EOF):
			return 0
		case err != nil:
			return child.Fatal(fmt.Errorf("the request cannot be read: %w", err))
		}
		// Reading goes on meanwhile, to see the parent die.
		go func() {
			timer := limits.Timer(timeLimit)
			answer := question.answer()
			timer.Stop()
			limits.CheckObjects(strings.Count("\n"+answer.Text, "\n---\n# Source: "))
			sending.Lock()
			defer sending.Unlock()
			_ = replies.Encode(answer) // If the parent is gone, serve is about to return.
		}()
	}
}

func (r request) answer() reply {
	var answer reply
	var err error
	if r.Chart != nil {
		answer.Text, err = renderChart(context.Background(), *r.Chart)
	} else {
		answer.Filled, err = r.Batch.fill()
	}
	switch {
	case errors.Is(err, unit.ErrInvalid):
		answer.Invalid = err.Error()
	case err != nil:
		answer.Failure = err.Error()
	}
	return answer
}
