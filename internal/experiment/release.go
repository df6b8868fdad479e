package experiment

import (
	"context"
	"errors"
	"slices"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile"
	"github.com/driftgate/driftgate/internal/reconcile/tools"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/source/render"
)

// release is a revision that a reconciler has installed in the sandbox, or tried to.
type release struct {
	Site
	revision   Revision
	reconciler reconcile.Reconciler
	// offline is what the revision renders without a cluster.
	offline render.Output
	// state is what followed the last action.
	state record.State
	// podsUnjudged spares the requests for upgrades that can show nothing new of the pods.
	podsUnjudged bool
}

// install empties the sandbox, and installs a revision.
func (s Site) install(ctx context.Context, revision Revision) (*release, *record.Failure, error) {
	reconciler, err := tools.New(s.Sandbox, revision.Under)
	if err != nil {
		return nil, nil, err
	}
	if err := s.Sandbox.Reset(ctx); err != nil {
		return nil, nil, err
	}
	r, in := &release{Site: s, revision: revision, reconciler: reconciler}, revision.input()
	r.offline, err = s.prepare(ctx, reconciler, in, beforeInstall)
	if err != nil {
		return nil, nil, err
	}
	failure, err := r.act(ctx, in, func() error { return reconciler.Install(ctx, in) })
	if failure == nil && err == nil {
		sandbox.AwaitPolicies(r.state.Manifests)
	}
	return r, failure, err
}

func (r *release) upgrade(ctx context.Context, in render.Input) (record.Step, error) {
	const attempts = 5
	before := r.state
	if err := r.Sandbox.ActAsControllers(ctx, before.Manifests); err != nil {
		return record.Step{}, err
	}
	failure, err := r.act(ctx, in, func() error {
		err := r.reconciler.Upgrade(ctx, in)
		for attempt := 1; attempt < attempts && sandbox.LostRace(err); attempt++ {
			err = r.reconciler.Upgrade(ctx, in)
		}
		return err
	})
	return record.Step{Before: before, After: r.state, Failure: failure}, err
}

// act runs an action, waits for real pods, and looks at the release and its simulated pods.
func (r *release) act(ctx context.Context, in render.Input, action func() error) (*record.Failure, error) {
	earlier := r.earlier()
	r.judgePods(made(r.reconciler, in, r.offline), earlier)
	defer r.Sandbox.JudgePods(nil)
	failure, err := r.attempt(ctx, func() error {
		if err := action(); err != nil {
			return err
		}
		return r.Sandbox.AwaitReady(ctx, object.Objects(r.reconciler.Manifests()))
	})
	if err != nil {
		return nil, err
	}
	if err := r.look(ctx); err != nil {
		return nil, err
	}
	if failure == nil {
		// Now it is known what the chart renders with a cluster to look in.
		r.judgePods(object.SetOf(slices.Concat(r.offline.Hooks, r.state.Manifests)), earlier)
		err = r.Sandbox.StartPods(ctx, r.state.Live)
	}
	r.state.Pods = r.Sandbox.TakeStarts()
	return failure, err
}

func (r *release) look(ctx context.Context) error {
	manifests := r.reconciler.Manifests()
	live, err := r.Sandbox.Snapshot(ctx, manifests)
	r.state = record.NewState(manifests, live)
	if noter, hasNotes := r.reconciler.(reconcile.Noter); hasNotes {
		r.state.Notes = noter.Notes()
	}
	return errors.Join(r.Sandbox.ClusterErr(), err)
}
