package checks

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/lab"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/result"
)

const upgradeName = "upgrade"

var upgrade = Check{
	Name: upgradeName, NeedsBase: true, Run: runUpgrade,
	Rules: []Rule{upgradeFails, upgradeDiverges, upgradeDeletesData, missedRollout, replicasReset},
}

var upgradeFails = Rule{
	Name: "upgrade-fails", Severity: result.Error,
	Title: "The upgrade from the base to this version fails",
	Why:   "A fresh install works, but everyone who runs the base is stopped, perhaps half way.",
	Mend:  "Keep the field as it was, or give the object a new name so that it is replaced. If the break is meant, raise the major version and document the manual step.",
	More:  "The finding says what was left half applied, whether a rollback recovers, and whether the failure needs server-side apply. On a major version bump, all upgrade rules warn.",
}

// passage is one upgrade from the base.
type passage struct {
	*lab.Session
	reconciler reconcile.Reconciler
	// before and after have the live objects of both versions.
	before, after lab.State
	// data are the claims, namespaces and CRDs that were there before.
	data    []*unstructured.Unstructured
	failure *lab.Failure
}

func runUpgrade(ctx context.Context, s *lab.Session) error {
	p, err := upgradeFromBase(ctx, s, *cmp.Or(s.InstalledBy, s.BaseSpec, &s.Spec), s.Spec)
	if failure, err := lab.AsFailure(err); failure != nil || err != nil {
		if failure != nil {
			s.Skip(result.NotChecked{Check: upgradeName, Blocking: s.Demands(upgradeName), Reason: "the base does not install: " + failure.Error()})
		}
		return err
	}
	if err := p.findDeletedData(ctx); err != nil {
		return err
	}
	if p.failure != nil {
		return p.reportFailure(ctx)
	}
	p.describeChange()
	p.findMissedRollouts()
	p.findResetReplicas()
	return p.findDivergence(ctx)
}

// upgradeFromBase returns a *lab.Failure if the base does not install. A failed upgrade is part of the passage.
func upgradeFromBase(ctx context.Context, s *lab.Session, installer, upgrader spec.Spec) (*passage, error) {
	p := &passage{Session: s}
	var err error
	if p.reconciler, p.before, err = s.Install(ctx, s.Base, installer); err != nil {
		return nil, err
	}
	if err := expandClaims(ctx, s, p.before); err != nil {
		return nil, err
	}
	if p.data, err = dataIn(ctx, s, p.before); err != nil {
		return nil, err
	}
	if installer.Text != upgrader.Text {
		previous := p.reconciler
		if p.reconciler, err = s.NewReconciler(upgrader); err != nil {
			return nil, err
		}
		if heir, inherits := p.reconciler.(reconcile.Successor); inherits {
			heir.Inherit(previous)
		}
	}
	in := s.Input(s.Release, upgrader)
	in.Later = true
	if err := s.Prepare(ctx, in, upgrader, false); err != nil {
		return nil, err
	}
	p.after, err = s.Upgrade(ctx, p.reconciler, in)
	if p.failure, err = lab.AsFailure(err); err != nil {
		return nil, err
	}
	for _, manifest := range p.before.Manifests {
		if p.after.Rendered[manifest.Ref()] != nil {
			continue
		}
		live, err := s.Sandbox.Get(ctx, manifest.Unstructured)
		if err != nil {
			return nil, err
		}
		if lab.Present(live) {
			p.after.Live[manifest.Ref()] = live
		}
	}
	return p, nil
}

func (p *passage) reportFailure(ctx context.Context) error {
	message := fmt.Sprintf("The upgrade from %s fails.", p.Base.Chart.Version)
	var applied []string
	for _, ref := range object.Sorted(differences(p.before.Live, p.after.Live)) {
		applied = append(applied, ref.String())
	}
	if len(applied) == 0 {
		message += " It changes no object."
	} else {
		recovery, err := p.tryRollback(ctx)
		if err != nil {
			return err
		}
		message += fmt.Sprintf(" It is left half applied: %s changed. %s", some(applied), recovery)
	}
	onlyServerSide, err := p.onlyServerSide(ctx)
	if err != nil {
		return err
	}
	if onlyServerSide {
		message += " It fails only under server-side apply, which a release first made by Helm 3 does not use."
	}
	for _, ref := range object.Sorted(p.failure.Reasons) {
		if p.Doomed[ref] {
			p.Skip(result.NotChecked{Check: upgradeName, Object: ref.String(), Reason: doomedReason})
			continue
		}
		f := upgradeFails.finding(message)
		if p.before.Rendered[ref] != nil {
			f.Diff = p.Excerpt(ref, named(object.Diff(p.before.Rendered[ref], p.after.Rendered[ref]).Except(p.Unstable[ref]), p.failure.Reasons[ref]))
		}
		p.FindFailure(ref, p.failure, f)
	}
	return nil
}

func (p *passage) tryRollback(ctx context.Context) (string, error) {
	if p.InstalledBy != nil {
		return "No rollback was tried across reconcilers.", nil
	}
	failure, err := lab.AsFailure(p.Attempt(func() error { return p.reconciler.Rollback(ctx) }))
	if failure != nil || err != nil {
		return "A rollback fails too.", err
	}
	live, err := p.Sandbox.Snapshot(ctx, p.before.Manifests)
	for _, manifest := range p.before.Manifests {
		ref := manifest.Ref()
		stated := object.Content(manifest.Unstructured)
		lost := object.Diff(p.before.Live[ref], live[ref]).Unordered().Where(func(c object.Change) bool { return c.Path.In(stated) != nil })
		if len(lost) > 0 && !manifest.FromCRDFolder() {
			return "A rollback succeeds, but does not restore " + ref.String() + ".", err
		}
	}
	return "A rollback recovers.", err
}

// onlyServerSide tries the same upgrade with client-side apply.
func (p *passage) onlyServerSide(ctx context.Context) (bool, error) {
	if !p.reconciler.ServerSide() || p.InstalledBy != nil {
		return false, nil
	}
	clientSide := p.Spec.ClientSideOnly()
	again, err := upgradeFromBase(ctx, p.Session, clientSide, clientSide)
	_, err = lab.AsFailure(err)
	return again != nil && again.failure == nil, err
}
