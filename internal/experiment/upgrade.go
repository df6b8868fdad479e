package experiment

import (
	"context"
	"slices"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile"
	"github.com/driftgate/driftgate/internal/reconcile/tools"
	"github.com/driftgate/driftgate/internal/record"
)

// Upgrade installs the base, and upgrades it to the revision. It is nil if there is no base.
func (s *Series) Upgrade(ctx context.Context) (*record.Upgrade, error) {
	if s.From == nil {
		return nil, nil
	}
	upgrade, upgraded, err := s.upgradeFrom(ctx, *s.From, s.Revision)
	if err == nil && !upgrade.Attempted() && s.From.Borrowed {
		// It renders the head's values into something that the server refuses.
		s.From.Release = s.From.WithOwnValues()
		upgrade, upgraded, err = s.upgradeFrom(ctx, *s.From, s.Revision)
	}
	switch {
	case err != nil || !upgrade.Attempted() || s.Removal != "":
	case upgrade.Failure != nil && !s.Handover:
		err = s.examineFailure(ctx, upgrade, upgraded)
	case upgrade.Failure == nil:
		err = s.examineSuccess(ctx, upgrade, upgraded)
	}
	return upgrade, err
}

// examineSuccess lets the reconciler correct what differs from a fresh install, rolls back, and tries the values.
func (s *Series) examineSuccess(ctx context.Context, upgrade *record.Upgrade, upgraded *release) (err error) {
	if s.Revision.Under.Compares() {
		if err := upgraded.correct(ctx, object.Sorted(upgrade.Divergence(s.fresh, s.repeat.Unstable()))); err != nil {
			return err
		}
	}
	upgrade.Withheld = upgraded.withheld(ctx, s.fresh, object.Sorted(upgrade.Divergence(s.fresh, s.repeat.Unstable())))
	// No rollback brings data back, and one would race with the end of a Namespace or a CRD.
	if !s.Handover && len(upgrade.Deleted) == 0 {
		upgrade.Rollback, err = upgraded.rollBack(ctx, upgrade.Before)
		if err != nil {
			return err
		}
	}
	if len(upgrade.Divergence(s.fresh, s.repeat.Unstable())) > 0 && s.repeat != nil {
		again, err := s.installAgain(ctx)
		if err != nil {
			return err
		}
		upgrade.SecondInstall = &again.state
	}
	upgrade.Values, err = s.tryValues(ctx)
	return err
}

// correct gives the reconciler one round on each of these objects, and updates the release's state in place.
func (r *release) correct(ctx context.Context, refs []object.Ref) error {
	for _, ref := range refs {
		r.reconciler.Correct(ctx, ref) // If it fails, the object stays as the upgrade left it.
		live, err := r.Sandbox.Settled(ctx, r.state.Rendered[ref])
		if err != nil {
			return err
		}
		r.state.Live[ref] = live
	}
	return r.Sandbox.ClusterErr()
}

// withheld returns those of the objects that differ from a fresh install only where the reconciler is told to leave them alone.
func (r *release) withheld(ctx context.Context, fresh record.State, refs []object.Ref) []object.Ref {
	withholder, withholds := r.reconciler.(reconcile.Withholder)
	return slices.DeleteFunc(refs, func(ref object.Ref) bool {
		rendered := r.state.Rendered[ref]
		return !withholds || !withholder.Withholds(ctx, object.WithoutAllocated(rendered, fresh.Live[ref]), object.WithoutAllocated(rendered, r.state.Live[ref]))
	})
}

func (s *Series) upgradeFrom(ctx context.Context, from, to Revision) (*record.Upgrade, *release, error) {
	upgrade := &record.Upgrade{From: from.Describe(), Removal: s.Removal}
	if s.Handover {
		upgrade.InstalledBy = from.Under.Text
	}
	r, failure, err := s.install(ctx, from)
	if failure != nil || err != nil {
		upgrade.BaseFailure = failure
		return upgrade, nil, err
	}
	upgrade.Grown, err = r.expandClaims(ctx, s.fresh)
	if err != nil {
		return nil, nil, err
	}
	data, err := r.data(ctx)
	if err != nil {
		return nil, nil, err
	}
	advance := r.upgradeTo
	if s.Removal != "" {
		advance = r.replaceWith
	}
	upgrade.Step, err = advance(ctx, to)
	if err != nil {
		return nil, nil, err
	}
	upgrade.Kept, err = r.addDropped(ctx, upgrade.Step)
	if err != nil {
		return nil, nil, err
	}
	upgrade.Deleted, err = r.deleted(ctx, data)
	accountForNeighbours(upgrade, to.Neighbours)
	return upgrade, r, err
}

// upgradeTo upgrades to another revision, whose reconciler takes over if it is another.
func (r *release) upgradeTo(ctx context.Context, to Revision) (record.Step, error) {
	if to.Under.Text != r.revision.Under.Text {
		next, err := tools.New(r.Sandbox, to.Under)
		if err != nil {
			return record.Step{}, err
		}
		if successor, inherits := next.(reconcile.Successor); inherits {
			successor.Inherit(r.reconciler)
		}
		r.reconciler = next
	}
	in := to.input()
	in.Later = true
	offline, err := r.prepare(ctx, r.reconciler, in, beforeUpgrade)
	if err != nil {
		return record.Step{}, err
	}
	r.revision, r.offline = to, offline
	return r.upgrade(ctx, in)
}

// addDropped adds to a step's live objects those that are no longer rendered and still exist.
// It returns those of them that the reconciler leaves on purpose.
func (r *release) addDropped(ctx context.Context, step record.Step) (kept []object.Ref, err error) {
	dropped := slices.DeleteFunc(slices.Clone(step.Before.Manifests), func(m object.Manifest) bool { return step.After.Rendered[m.Ref()] != nil })
	live, err := r.Sandbox.Snapshot(ctx, dropped)
	if err != nil {
		return nil, err
	}
	for _, ref := range object.Sorted(live) {
		if !object.Present(live[ref]) {
			continue
		}
		step.After.Live[ref] = live[ref]
		if r.reconciler.Keeps(live[ref]) {
			kept = append(kept, ref)
		}
	}
	return kept, nil
}

// examineFailure rolls back an upgrade that was left half applied, and tries it again with client-side apply.
func (s *Series) examineFailure(ctx context.Context, upgrade *record.Upgrade, failed *release) error {
	serverSide := failed.reconciler.ServerSide()
	if len(record.Differences(upgrade.Before.Live, upgrade.After.Live)) > 0 {
		var err error
		upgrade.Rollback, err = failed.rollBack(ctx, upgrade.Before)
		if err != nil {
			return err
		}
	}
	if !serverSide {
		return nil
	}
	from, to := *s.From, s.Revision
	from.Under, to.Under = to.Under.ClientSideOnly(), to.Under.ClientSideOnly()
	again, _, err := s.upgradeFrom(ctx, from, to)
	upgrade.WorksClientSide = again.Worked()
	return err
}

func (r *release) rollBack(ctx context.Context, to record.State) (*record.Rollback, error) {
	if err := r.Sandbox.ActAsControllers(ctx, r.state.Manifests); err != nil {
		return nil, err
	}
	failure, err := r.attempt(ctx, func() error { return r.reconciler.Rollback(ctx) })
	if err != nil {
		return nil, err
	}
	live, err := r.Sandbox.Snapshot(ctx, to.Manifests)
	return &record.Rollback{Failure: failure, Live: live}, err
}
