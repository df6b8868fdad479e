package lab

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/trial"
)

// Session is the examination of one release. Checks run in turn, and leave here what later ones need.
type Session struct {
	Job
	Report
	Sandbox *sandbox.Sandbox
	// NewReconciler makes a reconciler that has installed nothing yet.
	NewReconciler func(spec.Spec) (reconcile.Reconciler, error)
	// Render is render.Offline under the worker's time limit.
	Render func(context.Context, render.Input) (render.Output, error)

	// Release is the one examined, and Base the one that it replaces, if any.
	Release, Base *render.Release
	// Compared is set when Release is itself a base: it holds the findings of the release that replaces it.
	Compared *Report

	// Reconciler is the one that installed Release, and Fresh what that gave.
	Reconciler reconcile.Reconciler
	Fresh      State
	// Subjects are the objects that the reconciler is content with, and Unsettled the others.
	Subjects  []*trial.Subject
	Unsettled map[object.Ref]bool
	// Doomed are the objects of which every upgrade fails, for a cause that has been reported.
	Doomed map[object.Ref]bool
	// HasHooks says that Release renders hooks, which a chart for a migration may consist of.
	HasHooks bool
	// Upgraded says that the release is no longer as it was installed.
	Upgraded bool
	// Unstable holds the fields that change from one render to the next.
	Unstable map[object.Ref]object.Changes

	sources map[object.Ref]string
}

// State is a release at one moment: as rendered, and as the server holds it.
type State struct {
	Manifests []object.Manifest
	Rendered  object.Set
	Live      object.Set
}

// Revisions that Flux puts in a chart's version, for a source that tracks them.
const (
	baseRevision = "+0123456789ab"
	headRevision = "+a1b2c3d4e5f6"
)

// Input is the plain render of a release under a reconciler.
func (s *Session) Input(release *render.Release, under spec.Spec) render.Input {
	in := render.Input{Release: release}
	if under.Source.TracksRevisions() {
		in.Version = WithRevision(release.Chart.Version)
		if release == s.Base {
			in.Version = withoutBuild(release.Chart.Version) + baseRevision
		}
	}
	return in
}

// Install installs a release afresh. A *Failure is the chart's; any other error means that nothing can be said.
func (s *Session) Install(ctx context.Context, release *render.Release, under spec.Spec) (reconcile.Reconciler, State, error) {
	r, err := s.NewReconciler(under)
	if err != nil {
		return nil, State{}, err
	}
	if err := s.Sandbox.Reset(ctx); err != nil {
		return nil, State{}, err
	}
	in := s.Input(release, under)
	if err := s.Prepare(ctx, in, under, true); err != nil {
		return nil, State{}, err
	}
	state, err := s.act(ctx, r, func() error { return r.Install(ctx, in) })
	if err == nil {
		sandbox.AwaitPolicies(state.Manifests)
	}
	return r, state, err
}

// Upgrade upgrades a release. It returns the state that followed even with a *Failure.
func (s *Session) Upgrade(ctx context.Context, r reconcile.Reconciler, in render.Input) (State, error) {
	return s.act(ctx, r, func() error {
		const attempts = 5
		err := r.Upgrade(ctx, in)
		for attempt := 1; attempt < attempts && sandbox.LostRace(err); attempt++ {
			err = r.Upgrade(ctx, in)
		}
		return err
	})
}

func (s *Session) act(ctx context.Context, r reconcile.Reconciler, action func() error) (State, error) {
	failure := s.Attempt(func() error {
		if err := action(); err != nil {
			return err
		}
		return s.Sandbox.AwaitReady(ctx, object.Objects(r.Manifests()))
	})
	state, err := s.Look(ctx, r)
	if err := errors.Join(s.Sandbox.ClusterErr(), ctx.Err()); err != nil {
		return state, err
	}
	if err != nil {
		return state, err
	}
	return state, failure
}

// Look returns the present state of a reconciler's release.
func (s *Session) Look(ctx context.Context, r reconcile.Reconciler) (State, error) {
	state := State{Manifests: r.Manifests(), Rendered: object.Set{}}
	for _, manifest := range state.Manifests {
		state.Rendered[manifest.Ref()] = manifest.Unstructured
	}
	s.noteSources(state.Manifests)
	var err error
	state.Live, err = s.Sandbox.Snapshot(ctx, state.Manifests)
	return state, err
}

func (s *Session) noteSources(manifests []object.Manifest) {
	if s.sources == nil {
		s.sources = map[object.Ref]string{}
	}
	for _, manifest := range manifests {
		s.sources[manifest.Ref()] = manifest.Source
	}
}

// Find records a finding about an object, and about these of its fields, and points it at the template.
func (s *Session) Find(ref object.Ref, fields object.Changes, f result.Finding) {
	f.Object, f.Group, f.Namespace, f.Reconciler = ref.String(), ref.Group, ref.Namespace, s.Spec.Text
	var path object.Path
	if len(fields) > 0 {
		f.Fields, path = slices.Compact(fields.Fields()), fields[0].Path
		f.Field = f.Fields[0]
	}
	if place, found := s.Locate(ref, path); found && f.File == "" {
		f.File, f.Line = s.FileName(place.File.Path), place.Line
	}
	s.Findings = append(s.Findings, f)
}

// Found reports whether the rule has a finding about the object.
func (s *Session) Found(rule string, ref object.Ref) bool {
	return slices.ContainsFunc(s.Findings, func(f result.Finding) bool {
		return f.Rule == rule && f.Object == ref.String() && f.Namespace == ref.Namespace && f.Group == ref.Group
	})
}

// Excerpt shows changes to an object, with secrets masked.
func (s *Session) Excerpt(ref object.Ref, changes object.Changes) string {
	return changes.Excerpt(ref, &s.Sandbox.Secrets)
}

// Skip records something that could not be judged.
func (s *Session) Skip(entry result.NotChecked) {
	entry.Reconciler = s.Spec.Text
	s.NotChecked = append(s.NotChecked, entry)
}

// Note records a fact that gates nothing.
func (s *Session) Note(text string) {
	if !slices.Contains(s.Notes, text) {
		s.Notes = append(s.Notes, text)
	}
}

// Present reports whether a live object exists and is not on its way out.
func Present(live *unstructured.Unstructured) bool {
	return live != nil && live.GetDeletionTimestamp() == nil
}
