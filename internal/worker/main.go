package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/driftgate/driftgate/internal/child"
	"github.com/driftgate/driftgate/internal/sandbox"
)

// parent is the worker's side of the conversation.
type parent struct {
	mu      sync.Mutex
	replies *json.Encoder
	items   []sandbox.Item
}

func (p *parent) send(message reply) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if message.Item != nil {
		p.items = append(p.items, *message.Item)
	}
	_ = p.replies.Encode(message) // If the parent is gone, Main is about to return.
}

// giveUp ends the process for a limit that was broken.
func (p *parent) giveUp(limit string) {
	p.send(reply{Limit: limit})
	os.Exit(1)
}

// Main is the child process.
func Main() int {
	p := &parent{replies: json.NewEncoder(os.Stdout)}
	// Whatever a library prints must not be taken for a reply, and may quote a secret.
	os.Stdout = os.Stderr
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())
	slog.SetDefault(slog.New(slog.DiscardHandler))
	p.limits().WatchMemory()

	var request Request
	if err := json.NewDecoder(os.Stdin).Decode(&request); err != nil {
		return child.Fatal(fmt.Errorf("the request cannot be read: %w", err))
	}
	child.Inherit(request.Environment)
	request.Sandbox.OnTrack = func(item sandbox.Item) { p.send(reply{Item: &item}) }
	go func() {
		found := examine(context.Background(), request, p)
		p.send(reply{Result: &found})
	}()
	child.AwaitParent()
	cleanUp(request.Sandbox, p)
	return 0
}

// cleanUp does the cleanup for a parent that was killed. Holding the lock stops the job from making anything more.
func cleanUp(options sandbox.Options, p *parent) {
	p.mu.Lock()
	options.OnTrack = nil
	if box, err := sandbox.Open(options); err == nil && !options.Access.Disposable {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		_ = box.StartCleanup(ctx, p.items) // There is nobody left to tell.
	}
}
