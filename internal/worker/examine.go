package worker

import (
	"context"
	"slices"

	"github.com/driftgate/driftgate/internal/experiment"
	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/unit"
)

// examination is one job in one sandbox.
type examination struct {
	Job
	site   experiment.Site
	parent *parent
	// prerequisites are those that the sandbox has now.
	prerequisites []unit.Prerequisite
	phases        []Phase
}

func examine(ctx context.Context, request Request, p *parent) Result {
	box, err := sandbox.Open(request.Sandbox)
	if err != nil {
		return Result{Comparisons: []gate.Comparison{request.Job.NotRun(err)}}
	}
	e := &examination{Job: request.Job, parent: p, site: newSite(box, p)}
	var found Result
	found.ServerVersion, err = box.ServerVersion()
	switch {
	case err != nil:
	case len(e.PlanFor) > 0:
		found.Plan, err = e.plan(ctx, e.PlanFor)
	case e.FixFor != nil:
		found.Fixes, err = e.proposeFixes(ctx, *e.FixFor)
	default:
		found.Comparisons, err = e.run(ctx)
	}
	if err != nil {
		failure := e.NotRun(err)
		failure.Head.Skips[0].Reason = box.Shorten(err.Error())
		found.Comparisons = append(found.Comparisons, failure)
	}
	found.Phases, found.ClusterFailed = e.phases, box.ClusterErr() != nil
	return found
}

// run returns the comparisons that it got to, even with an error.
func (e *examination) run(ctx context.Context) ([]gate.Comparison, error) {
	loaded, err := e.load(ctx, e.Target)
	if err != nil {
		return nil, err
	}
	if err := e.usePrerequisites(ctx, e.Target.Prerequisites); err != nil {
		return nil, err
	}
	if len(e.Variants) > 0 {
		return e.compareVariants(ctx, loaded)
	}
	plain, kept, err := e.pairs(ctx, loaded.head, loaded.base)
	if err != nil {
		return nil, err
	}
	comparison, err := e.compare(ctx, plain)
	comparison.Head.Notes = append(comparison.Head.Notes, loaded.notes...)
	comparisons := []gate.Comparison{comparison}
	if err != nil || !comparison.Head.Installed {
		return comparisons, err
	}
	for _, p := range kept {
		upgrade, err := e.compare(ctx, p)
		// One account of what the upgrade does is enough for a reviewer.
		if slices.ContainsFunc(comparisons, func(c gate.Comparison) bool { return c.Head.Change != nil }) {
			upgrade.Head.Change = nil
		}
		comparisons = append(comparisons, upgrade)
		if err != nil {
			return comparisons, err
		}
	}
	return comparisons, nil
}

// usePrerequisites gives the sandbox these, in place of others.
func (e *examination) usePrerequisites(ctx context.Context, wanted []unit.Prerequisite) error {
	if slices.EqualFunc(wanted, e.prerequisites, unit.Prerequisite.Equal) {
		return nil
	}
	if err := e.site.Sandbox.Clear(ctx); err != nil {
		return err
	}
	e.prerequisites, e.site.HasPrerequisites = wanted, len(wanted) > 0
	return e.site.InstallPrerequisites(ctx, wanted, e.Target.Release.Namespace)
}
