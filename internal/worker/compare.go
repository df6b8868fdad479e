package worker

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/internal/experiment"
	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/unit"
)

// pair is a head and its base, which may be nil, with the checks to run on them.
type pair struct {
	head, base *render.Release
	checks     []string
	// keptValues says that the head has the base's values, and is only upgraded to.
	keptValues bool
	// upgradedApart leaves the upgrade to another pair, if this head installs.
	upgradedApart bool
	// variant is nil for the target's own values.
	variant *gate.Variant
}

// compare runs the checks on a head, and then on its base to tell old findings from new. With an error, it returns what it has.
func (e *examination) compare(ctx context.Context, p pair) (gate.Comparison, error) {
	comparison := gate.Comparison{Reconciler: e.Spec.Text, Variant: p.variant, Interrupted: p.base != nil}
	if err := e.usePrerequisites(ctx, e.Target.Prerequisites); err != nil {
		return comparison, err
	}
	head := &experiment.Series{Revision: experiment.Revision{Release: p.head, Under: e.Spec}, Handover: e.InstalledBy != nil, Removal: e.Target.Removal}
	head.MayBeUnaffected = e.Further && p.variant == nil && !p.keptValues && !p.upgradedApart && len(e.Trying) == 0
	head.SamePrerequisites = slices.EqualFunc(e.Target.Prerequisites, e.Target.BasePrerequisites, unit.Prerequisite.Equal)
	if p.base != nil {
		head.Base = &experiment.Revision{Release: p.base, Under: *cmp.Or(e.BaseSpec, &e.Spec), IsBase: true}
	}
	asked := p.checks
	if p.base == nil || p.upgradedApart {
		asked = without(asked, checks.Upgrade)
	} else {
		head.From = &experiment.Revision{Release: p.base, Under: *cmp.Or(e.InstalledBy, e.BaseSpec, &e.Spec), IsBase: true}
	}
	inFull := *head
	inFull.MayBeUnaffected = false
	run, err := e.perform(ctx, head, asked, p.keptValues)
	if err == nil && run.Unaffected() && (run.Repeat == nil || run.Repeat.Second != nil) {
		// Only an upgrade that changes nothing confirms the renders, which cannot show all: they lack the release's revision, for one.
		run, err = e.perform(ctx, &inFull, asked, p.keptValues)
	}
	if p.upgradedApart && !run.Installed() {
		asked = p.checks
	}
	comparison.Head = checks.Read(run, asked, e.presenter(p.head))
	if err != nil || p.base == nil || len(e.Trying) > 0 {
		return comparison, err
	}
	hasNews := slices.ContainsFunc(comparison.Head.Findings, func(f result.Raised) bool { return !gate.Repeats(f, e.Known) })
	if p.variant != nil && !hasNews {
		comparison.Interrupted = false
		return comparison, nil
	}
	comparison.Base, err = e.examineBase(ctx, p.base, head.Revision, run, comparison.Head)
	if err != nil {
		return comparison, fmt.Errorf("in the base, %w", err)
	}
	comparison.Interrupted = false
	return comparison, nil
}

// examineBase runs on the base the experiments that the head's findings come from.
func (e *examination) examineBase(ctx context.Context, release *render.Release, head experiment.Revision, headRun *record.Run, found checks.Reading) (*gate.Baseline, error) {
	// A base has no upgrade of its own. Its upgrade check is the one with nothing changed, which the head's findings may be from.
	asked := found.Checks
	if !slices.ContainsFunc(found.Findings, func(f result.Raised) bool { return f.Circumstance == result.EveryUpgradeFails }) {
		asked = without(asked, checks.Upgrade)
	}
	if len(found.Findings) == 0 && (headRun.Unaffected() || slices.Equal(found.Checks, []string{checks.Upgrade})) {
		return nil, nil
	}
	if err := e.usePrerequisites(ctx, e.Target.BasePrerequisites); err != nil {
		// The change may be the fix for the base's prerequisites. Such a base excuses nothing.
		return nil, e.site.Sandbox.ClusterErr()
	}
	base := &experiment.Series{
		Revision: experiment.Revision{Release: release, Under: *cmp.Or(e.BaseSpec, &e.Spec), IsBase: true},
		OnlyTrials: func(ref object.Ref, edit string) bool {
			return slices.ContainsFunc(found.Findings, func(f result.Raised) bool { return f.Edit == edit && f.Object == ref.String() })
		},
	}
	run, err := e.perform(ctx, base, asked, false)
	if err == nil && release.Borrowed && !run.Installed() && headRun.Installed() {
		// It renders the head's values into something that the server refuses.
		return e.examineBase(ctx, release.WithOwnValues(), head, headRun, found)
	}
	baseline := &gate.Baseline{Reading: checks.Read(run, checks.Names(), e.presenter(release))}
	if e.BaseSpec != nil {
		baseline.Trials = nil // A verdict that other settings make worse is no regression of the chart.
	}
	if err != nil {
		return baseline, err
	}
	upgradesFail := run.Rollout != nil && slices.ContainsFunc(run.Rollout.Versions, func(s record.VersionStep) bool { return s.Failure != nil })
	if run.Installed() && !upgradesFail {
		return baseline, nil
	}
	paper, err := e.site.OnPaper(ctx, base.Revision, head)
	if paper == nil {
		return baseline, err
	}
	baseline.OnPaper = checks.Read(paper.Run, []string{checks.Rollout}, e.presenter(release)).Findings
	if !run.Installed() && e.BaseSpec == nil {
		baseline.Alike = paper.Alike(slices.Concat(headRun.Install.Offline, headRun.Install.Hooks))
	}
	return baseline, err
}

// perform runs the checks' experiments, tells the parent of each, and times it.
func (e *examination) perform(ctx context.Context, series *experiment.Series, asked []string, keptValues bool) (*record.Run, error) {
	series.Site, series.Deployed, series.Thorough = e.site, e.Target.Deployed, e.Thorough
	series.Edits, series.ExtraEdits = e.Edits, e.ExtraEdits
	if len(e.Trying) > 0 {
		series.OnlyTrials = func(object.Ref, string) bool { return false }
	}
	run := &record.Run{
		Revision: series.Revision.Describe(), Under: series.Revision.Under,
		Deployed: e.Target.Deployed, RealPods: e.site.Sandbox.RealPods(), KeptValues: keptValues,
	}
	return run, checks.Perform(ctx, series, run, asked, func(name string) func() error {
		if series.Revision.IsBase {
			name = "base " + name
		}
		e.parent.send(reply{Progress: name})
		started, sent := time.Now(), e.site.Sandbox.Requests()
		return func() error {
			e.phases = append(e.phases, Phase{name, time.Since(started).Seconds(), e.site.Sandbox.Requests() - sent})
			return e.site.Sandbox.ClusterErr()
		}
	})
}

func (e *examination) presenter(release *render.Release) checks.Presenter {
	return checks.Presenter{Source: release, Secrets: &e.site.Sandbox.Secrets}
}

func without(names []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other == name })
}
