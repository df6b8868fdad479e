package experiment

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/sandbox"
)

// collection is how long the garbage collector gets for an object whose owner has gone.
const collection = 5 * time.Second

// Uninstall removes the release after an upgrade with nothing changed, so that the hooks of upgrades count too.
func (s *Series) Uninstall(ctx context.Context) (*record.Uninstall, error) {
	if _, err := s.Repeat(ctx); err != nil {
		return nil, err
	}
	removal, err := s.release.uninstall(ctx)
	if err != nil || removal.Clean() || !s.rolledOut {
		return removal, err
	}
	// What went wrong may be the doing of the rollout's upgrades, so do it again without them.
	again, err := s.installAgain(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := repeat(ctx, again, s.Revision); err != nil {
		return nil, err
	}
	return again.uninstall(ctx)
}

// installAgain installs the revision, which has installed before.
func (s *Series) installAgain(ctx context.Context) (*release, error) {
	again, failure, err := s.install(ctx, s.Revision)
	if err == nil && failure != nil {
		err = errors.New("the chart installed once, and not a second time: " + failure.Summary())
	}
	return again, err
}

func (r *release) uninstall(ctx context.Context) (*record.Uninstall, error) {
	r.judgePods(made(r.reconciler, r.revision.input(), r.offline), r.earlier())
	failure, err := r.attempt(ctx, func() error { return r.reconciler.Uninstall(ctx) })
	r.Sandbox.JudgePods(nil)
	pods := r.Sandbox.TakeStarts()
	if failure != nil || err != nil {
		return &record.Uninstall{Failure: failure, Pods: pods}, err
	}
	held, err := r.held(ctx)
	if len(held) > 0 || err != nil {
		return &record.Uninstall{Held: held, Pods: pods}, err
	}
	left, err := r.left(ctx)
	return &record.Uninstall{Left: left, Pods: pods}, err
}

func (r *release) held(ctx context.Context) ([]record.Held, error) {
	remaining, err := r.Sandbox.Remaining(ctx)
	if err != nil {
		return nil, err
	}
	terminating, err := r.Sandbox.AwaitGone(ctx, remaining)
	var held []record.Held
	for _, live := range terminating {
		ref := object.RefOf(live)
		definedHere := slices.ContainsFunc(r.state.Manifests, func(m object.Manifest) bool {
			return m.Ref().GroupKind == object.CRDKind && object.DefinedKind(m.Unstructured) == ref.GroupKind
		})
		held = append(held, record.Held{
			Ref: ref, Finalizers: live.GetFinalizers(), OwnFinalizer: len(sandbox.PodFinalizers(live)) > 0,
			ForeignKind: sandbox.Custom(ref.GroupKind) && !definedHere,
		})
	}
	return held, err
}

func (r *release) left(ctx context.Context) ([]record.Left, error) {
	var remaining []*unstructured.Unstructured
	_, err := sandbox.Poll(ctx, collection, func() (_ bool, err error) {
		remaining, err = r.Sandbox.Remaining(ctx)
		remaining = slices.DeleteFunc(remaining, r.meantToStay)
		return !slices.ContainsFunc(remaining, func(live *unstructured.Unstructured) bool { return len(live.GetOwnerReferences()) > 0 }), err
	})
	var left []record.Left
	for _, live := range remaining {
		left = append(left, record.Left{Ref: object.RefOf(live), Hook: object.IsHook(live)})
	}
	return left, err
}

func (r *release) meantToStay(live *unstructured.Unstructured) bool {
	ref := object.RefOf(live)
	expires := ref.GroupKind == object.JobKind && object.Map(live.Object, "spec")["ttlSecondsAfterFinished"] != nil
	return expires || r.reconciler.Keeps(live) ||
		slices.ContainsFunc(r.state.Manifests, func(m object.Manifest) bool { return m.Ref() == ref && m.FromCRDFolder() })
}
