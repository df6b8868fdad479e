package helm

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile"
	"github.com/driftgate/driftgate/internal/source/render"
)

// Correct is the object's part of an upgrade that changes nothing.
func (r *Reconciler) Correct(ctx context.Context, ref object.Ref) reconcile.Round {
	return reconcile.Round{Err: r.Resend(ctx, ref)}
}

// Resend implements reconcile.Reconciler.
func (r *Reconciler) Resend(ctx context.Context, ref object.Ref) error {
	return r.ResendWith(ctx, ref, r.options)
}

// ResendWith is Resend under other options.
func (r *Reconciler) ResendWith(ctx context.Context, ref object.Ref, o Options) error {
	stored, found := r.stored[ref]
	if !found {
		return nil // An upgrade leaves crds/ alone.
	}
	wanted, err := r.rerender(ctx, stored)
	if err != nil || wanted == nil {
		return err
	}
	original, err := r.sandbox.Info(stored.Unstructured, o.manager())
	if err != nil {
		return err
	}
	target, err := r.sandbox.Info(wanted, o.manager())
	if err != nil {
		return err
	}
	object.MarkForHelm(target.Object.(*unstructured.Unstructured), r.input.Name, r.input.Namespace)
	return r.sdk.update(original, target, o, o.upgradeMethod(r.input.Flux, r.ServerSide()))
}

// rerender returns what an upgrade would now render for the object. That is what is stored,
// unless a template looks the object up, and so may build on an edit to it.
func (r *Reconciler) rerender(ctx context.Context, stored object.Manifest) (*unstructured.Unstructured, error) {
	if !r.sandbox.LookedUp(stored.Ref()) {
		return stored.Unstructured, nil
	}
	rendered, err := r.sdk.upgrade(ctx, r.input, r.options, true)
	if err != nil {
		return nil, err
	}
	manifests, err := render.Place(r.sandbox, r.input.Namespace, rendered.manifest, stored.Source)
	for _, manifest := range manifests {
		if manifest.Ref() == stored.Ref() {
			return manifest.Unstructured, nil
		}
	}
	return nil, err
}

// Stored returns the object as the release's manifest has it, with Helm's marks, or nil.
func (r *Reconciler) Stored(ref object.Ref) *unstructured.Unstructured {
	stored, found := r.stored[ref]
	if !found {
		return nil
	}
	marked := stored.DeepCopy()
	object.MarkForHelm(marked, r.input.Name, r.input.Namespace)
	return marked
}

// Remedies implements reconcile.Reconciler.
func (r *Reconciler) Remedies(object.Ref, string) []reconcile.Remedy {
	var remedies []reconcile.Remedy
	for _, candidate := range r.sdk.remedies() {
		candidate.options.ReuseValues = r.options.ReuseValues
		if candidate.options == r.options || candidate.options.ForceConflicts && !r.ServerSide() {
			continue
		}
		remedies = append(remedies, reconcile.Remedy{
			Setting: candidate.setting, TradeOff: candidate.tradeOff,
			Correct: func(ctx context.Context, ref object.Ref) reconcile.Round {
				return reconcile.Round{Err: r.ResendWith(ctx, ref, candidate.options)}
			},
		})
	}
	return remedies
}
