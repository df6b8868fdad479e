package worker

import (
	"context"
	"slices"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/internal/experiment"
	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/source/render"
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
	if err != nil || kept == nil || !comparison.Head.Installed {
		return []gate.Comparison{comparison}, err
	}
	upgrade, err := e.compare(ctx, *kept)
	return []gate.Comparison{comparison, upgrade}, err
}

// pairs returns the head and the base with their own values. A chart's ci file, or its placeholders, stand for users
// who keep their values when they upgrade, so if the base's differ, the upgrade gets a second pair that has those on both sides.
func (e *examination) pairs(ctx context.Context, head, base *render.Release) (plain pair, kept *pair, err error) {
	plain = pair{head: head, checks: e.Checks, keptValues: e.Target.UpgradeOnly && e.Target.ExampleValues}
	if base == nil {
		return plain, nil, nil
	}
	plain.base = e.site.FitValues(ctx, base)
	standsForUsers := e.Target.ExampleValues || head.Placeholders || base.Placeholders
	if !standsForUsers || e.Target.UpgradeOnly || !slices.Contains(e.Checks, checks.Upgrade) {
		return plain, nil, nil
	}
	had, err := experiment.WithoutNewOptions(base, head)
	if err != nil {
		return plain, nil, err
	}
	had = e.site.FitValues(ctx, had)
	if same, err := had.HasValuesOf(head); same || err != nil {
		return plain, nil, err
	}
	plain.upgradedApart = true
	return plain, &pair{head: head.WithValuesOf(had), base: had, checks: []string{checks.Upgrade}, keptValues: true}, nil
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
