package expand

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/driftgate/driftgate/internal/child"
	"github.com/driftgate/driftgate/internal/unit"
)

// request has one field set.
type request struct {
	Chart *unit.Release `json:",omitempty"`
	Batch *Batch        `json:",omitempty"`
}

type reply struct {
	Text   string     `json:",omitempty"`
	Filled [][]Filled `json:",omitempty"`
	// Invalid is a template's own fault, and Failure any other error.
	Invalid string `json:",omitempty"`
	Failure string `json:",omitempty"`
	// Limit is the limit that was broken, for which the child has ended.
	Limit string `json:",omitempty"`
}

// Process renders in one child, under a worker's limits. The child starts when it is first needed, and again
// after it has ended. Calls may be concurrent, and take turns.
type Process struct {
	tempDir string

	mu sync.Mutex
	// running is nil while there is no child, and home is its folder.
	running *child.Process
	home    string
}

// New returns a Process whose child works in a folder under tempDir, or under the system's if that is empty.
func New(tempDir string) *Process { return &Process{tempDir: tempDir} }

// Chart is as InProcess has it.
func (p *Process) Chart(ctx context.Context, release unit.Release) (string, error) {
	answer, err := p.ask(ctx, request{Chart: &release})
	return answer.Text, err
}

// Templates is as InProcess has it.
func (p *Process) Templates(ctx context.Context, batch Batch) ([][]Filled, error) {
	answer, err := p.ask(ctx, request{Batch: &batch})
	return answer.Filled, err
}

// Close ends the child, if there is one.
func (p *Process) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stop()
}

func (p *Process) ask(ctx context.Context, question request) (reply, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	answer, err := p.exchange(ctx, question)
	switch {
	case ctx.Err() != nil:
		p.stop()
		return reply{}, unavailable(context.Cause(ctx))
	case err != nil:
		p.stop()
		return reply{}, unavailable(err)
	case answer.Limit != "":
		p.stop()
		return reply{}, unit.Invalidf("%s", answer.Limit)
	case answer.Invalid != "":
		return reply{}, unit.Invalidf("%s", answer.Invalid)
	case answer.Failure != "":
		return reply{}, unavailable(errors.New(answer.Failure))
	}
	return answer, nil
}

func (p *Process) exchange(ctx context.Context, question request) (reply, error) {
	if err := p.start(); err != nil {
		return reply{}, err
	}
	defer context.AfterFunc(ctx, p.running.Kill)()
	sendErr := p.running.Send(question)
	_, isPipe := errors.AsType[*os.PathError](sendErr)
	if sendErr != nil && !isPipe {
		return reply{}, sendErr
	}
	// If the child has died, this says how.
	var answer reply
	err := p.running.Receive(&answer)
	return answer, err
}

func (p *Process) start() error {
	if p.running != nil {
		return nil
	}
	home, err := os.MkdirTemp(p.tempDir, "driftgate-renderer-")
	if err != nil {
		return err
	}
	running, err := child.Start(child.Renderer, home, nil)
	if err != nil {
		return errors.Join(err, os.RemoveAll(home))
	}
	p.running, p.home = running, home
	return nil
}

func (p *Process) stop() {
	if p.running == nil {
		return
	}
	p.running.Stop()
	_ = os.RemoveAll(p.home) // Rendering writes nothing, so at worst an empty folder stays.
	p.running = nil
}

func unavailable(cause error) error {
	return fmt.Errorf("the renderer is %w: %w", unit.ErrUnavailable, cause)
}
