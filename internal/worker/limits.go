package worker

import (
	"context"
	"fmt"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/driftgate/driftgate/internal/experiment"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/source/sensitive"
)

// A chart is untrusted. These are several times what the largest public charts need.
const (
	memoryLimit = 2 << 30
	renderLimit = 30 * time.Second
	// searchLimit is for all the renders that finding variants or placeholders takes.
	searchLimit = 5 * time.Minute
	objectLimit = 5000
)

// limitMemory lets the collector be lazy while there is room, and ends the process when there is none.
func limitMemory(p *parent) {
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(memoryLimit / 2)
	go func() {
		heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		for range time.Tick(50 * time.Millisecond) {
			if metrics.Read(heap); heap[0].Value.Uint64() > memoryLimit {
				p.giveUp(fmt.Sprintf("the chart needs more than %d GiB of memory: look for a template that builds a huge list or string", memoryLimit>>30))
			}
		}
	}()
}

// limitTime ends the process unless the timer is stopped in time. A template cannot be cancelled.
func limitTime(p *parent, limit time.Duration) *time.Timer {
	return time.AfterFunc(limit, func() {
		p.giveUp(fmt.Sprintf("the chart does not render within %s: look for a template that loops without end", limit))
	})
}

// newSite is a sandbox in which whatever runs a chart's templates is under the limits.
func newSite(box *sandbox.Sandbox, p *parent) experiment.Site {
	return experiment.Site{Sandbox: box, Render: limitedRender(box, p), LearnSecrets: func(release *render.Release) {
		defer limitTime(p, renderLimit).Stop()
		sensitive.Learn(&box.Secrets, release)
	}}
}

// limitedRender is render.Offline, which every chart passes through before a reconciler gets it.
func limitedRender(box *sandbox.Sandbox, p *parent) func(context.Context, render.Input) (render.Output, error) {
	return func(ctx context.Context, in render.Input) (render.Output, error) {
		if _, _, err := box.Capabilities(); err != nil {
			return render.Output{}, err // A slow cluster is not the chart's doing.
		}
		defer limitTime(p, renderLimit).Stop()
		output, err := render.Offline(ctx, box, in)
		if count := len(output.All()); count > objectLimit {
			p.giveUp(fmt.Sprintf("the chart renders %d objects, and the limit is %d: split it", count, objectLimit))
		}
		return output, err
	}
}
