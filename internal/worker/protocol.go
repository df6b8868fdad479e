// Package worker runs one job in a child process. A template cannot be cancelled, running out of memory
// is fatal, and Helm keeps its field manager in a global; so each job gets a process that can be killed.
package worker

import (
	"context"
	"errors"
	"fmt"

	"github.com/driftgate/driftgate/internal/child"
	"github.com/driftgate/driftgate/internal/fix"
	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/sandbox"
)

// Request is what a worker is sent.
type Request struct {
	Job     Job
	Sandbox sandbox.Options
	// Environment is empty unless the kubeconfig runs a credential program, which needs it.
	Environment []string
}

// Result is what a worker found, in the release and in its base.
type Result struct {
	Comparisons   []gate.Comparison
	Plan          *Plan
	Fixes         *fix.Plan
	ServerVersion string
	// ClusterFailed says that the cluster failed, and should not be used again.
	ClusterFailed bool
	// Phases are the times that the checks took.
	Phases []Phase
}

// Phase is what one step of a job cost.
type Phase struct {
	Name     string
	Seconds  float64
	Requests int64
}

// reply is one message from a worker. It has one field set.
type reply struct {
	Item     *sandbox.Item `json:",omitempty"`
	Progress string        `json:",omitempty"`
	Result   *Result       `json:",omitempty"`
	// Limit is the limit that the chart broke.
	Limit string `json:",omitempty"`
}

// Worker is a process that waits for its request.
type Worker struct{ process *child.Process }

// Start starts a worker, which can load while its cluster does.
func Start(dir string) (*Worker, error) {
	process, err := child.Start(child.Worker, dir, nil)
	return &Worker{process}, err
}

// Stop ends the process.
func (w *Worker) Stop() { w.process.Stop() }

// Run has the worker do its one job. It returns what was made in the cluster even if the job did not finish.
func (w *Worker) Run(ctx context.Context, request Request, progress func(string)) (Result, []sandbox.Item, error) {
	defer w.Stop()
	defer context.AfterFunc(ctx, w.process.Kill)()
	_ = w.process.Send(request) // If it has died, Receive says how.
	var items []sandbox.Item
	for {
		var message reply
		switch err := w.process.Receive(&message); {
		case err != nil && ctx.Err() != nil:
			return Result{}, items, context.Cause(ctx)
		case err != nil:
			return Result{}, items, fmt.Errorf("the worker failed: %w", err)
		case message.Item != nil:
			items = append(items, *message.Item)
		case message.Result != nil:
			return *message.Result, items, nil
		case message.Limit != "":
			return Result{}, items, errors.New(message.Limit)
		default:
			progress(message.Progress)
		}
	}
}
