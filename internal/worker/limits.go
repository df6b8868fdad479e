package worker

import (
	"context"
	"time"

	"github.com/driftgate/driftgate/internal/child"
	"github.com/driftgate/driftgate/internal/experiment"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/source/sensitive"
)

// searchLimit is for all the renders that finding variants or placeholders takes.
const searchLimit = 5 * time.Minute

func (p *parent) limits() child.Limits { return child.Limits{Subject: "the chart", GiveUp: p.giveUp} }

// limitTime ends the process unless the timer is stopped in time.
func limitTime(p *parent, limit time.Duration) *time.Timer { return p.limits().Timer(limit) }

// newSite is a sandbox in which whatever runs a chart's templates is under the limits.
func newSite(box *sandbox.Sandbox, p *parent) experiment.Site {
	return experiment.Site{Sandbox: box, Render: limitedRender(box, p), LearnSecrets: func(release *render.Release) {
		defer limitTime(p, child.RenderLimit).Stop()
		sensitive.Learn(&box.Secrets, release)
	}}
}

// limitedRender is render.Offline, which every chart passes through before a reconciler gets it.
func limitedRender(box *sandbox.Sandbox, p *parent) func(context.Context, render.Input) (render.Output, error) {
	return func(ctx context.Context, in render.Input) (render.Output, error) {
		if _, _, err := box.Capabilities(); err != nil {
			return render.Output{}, err // A slow cluster is not the chart's doing.
		}
		defer limitTime(p, child.RenderLimit).Stop()
		output, err := render.Offline(ctx, box, in)
		p.limits().CheckObjects(len(output.All()))
		return output, err
	}
}
