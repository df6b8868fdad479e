// Package kustomization is Flux's kustomize-controller v1.9.4, from the point where it has built its objects.
// It applies and prunes with the controller's own library, fluxcd/pkg/ssa.
package kustomization

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/source/render"
)

const manager = "kustomize-controller"

// Reconciler is kustomize-controller with one Kustomization.
type Reconciler struct {
	sandbox *sandbox.Sandbox
	spec    spec.Spec
	client  client.Client

	current revision
	// applied is the last revision that was applied in full, and previous the one that a rollback returns to.
	applied, previous *revision
	// inventory is the Kustomization's status.inventory: all that it will ever prune.
	inventory object.Set
}

// New returns kustomize-controller with the options of a SPEC.
func New(box *sandbox.Sandbox, s spec.Spec) (*Reconciler, error) {
	c, err := box.ControllerClient(manager)
	if err != nil {
		return nil, err
	}
	return &Reconciler{sandbox: box, spec: s, client: uninterrupted{c}}, nil
}

// Inherit implements reconcile.Successor.
func (r *Reconciler) Inherit(previous reconcile.Reconciler) {
	if earlier, same := previous.(*Reconciler); same {
		r.current, r.applied, r.inventory = earlier.current, earlier.applied, earlier.inventory
	}
}

// Namespaces implements reconcile.Reconciler.
func (*Reconciler) Namespaces(render.Input, render.Output) []string { return nil }

// Adopt leaves the object's labels and annotations to the first apply, so that the controller alone owns them.
// One that it applies only if it is not there stays as the controller would have made it.
func (*Reconciler) Adopt(in render.Input, obj *unstructured.Unstructured) {
	if createdOnce(obj) {
		mark(obj, settingsOf(in))
		return
	}
	obj.SetLabels(nil)
	obj.SetAnnotations(nil)
}

// Install implements reconcile.Reconciler.
func (r *Reconciler) Install(ctx context.Context, in render.Input) error { return r.Upgrade(ctx, in) }

// Upgrade reconciles a new revision of the source.
func (r *Reconciler) Upgrade(ctx context.Context, in render.Input) error {
	r.previous = r.applied
	next, err := build(ctx, r.sandbox, in)
	if err != nil {
		return err
	}
	return r.deploy(ctx, next)
}

// Rollback is a revert in Git: a Kustomization has no other way back.
func (r *Reconciler) Rollback(ctx context.Context) error {
	if r.previous == nil {
		return errors.New("the Kustomization has no earlier revision to return to")
	}
	return r.deploy(ctx, *r.previous)
}

// deploy leaves the inventory as it was if the apply fails, so what that apply made is never pruned.
func (r *Reconciler) deploy(ctx context.Context, next revision) error {
	r.current = next
	if err := r.apply(ctx); err != nil {
		return err
	}
	if err := r.prune(ctx); err != nil {
		return err
	}
	r.applied = &next
	return nil
}

// Manifests implements reconcile.Reconciler.
func (r *Reconciler) Manifests() []object.Manifest { return r.current.manifests }

// ServerSide is false because there is no client-side apply to choose instead.
func (*Reconciler) ServerSide() bool { return false }

// Notes implements reconcile.Noter.
func (r *Reconciler) Notes() []string { return slices.Clone(r.current.notes) }
