package kustomization

import (
	"cmp"
	"context"
	"maps"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/ssa"
	ssautils "github.com/fluxcd/pkg/ssa/utils"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
)

// prune makes the current revision the inventory, and deletes what only the last one had. Without spec.prune that is forgotten.
func (r *Reconciler) prune(ctx context.Context) error {
	stale := maps.Clone(r.inventory)
	maps.DeleteFunc(stale, func(ref object.Ref, _ *unstructured.Unstructured) bool { return r.current.sent[ref] != nil })
	r.inventory = maps.Clone(r.current.sent)
	if !r.current.settings.Prune {
		return nil
	}
	survivors, err := r.delete(ctx, stale)
	maps.Copy(r.inventory, survivors)
	return err
}

// Uninstall deletes the Kustomization.
func (r *Reconciler) Uninstall(ctx context.Context) error {
	if !r.deletesOnRemoval() {
		return nil
	}
	var err error
	r.inventory, err = r.delete(ctx, r.inventory)
	return err
}

func (r *Reconciler) deletesOnRemoval() bool {
	switch cmp.Or(r.current.settings.DeletionPolicy, kustomizev1.DeletionPolicyMirrorPrune) {
	case kustomizev1.DeletionPolicyMirrorPrune:
		return r.current.settings.Prune
	case kustomizev1.DeletionPolicyDelete, kustomizev1.DeletionPolicyWaitForTermination:
		return true
	}
	return false
}

// delete returns the objects that could not be deleted. It spares those that another Kustomization has labelled since.
func (r *Reconciler) delete(ctx context.Context, set object.Set) (survivors object.Set, _ error) {
	var objects []*unstructured.Unstructured
	for _, ref := range object.Sorted(set) {
		objects = append(objects, set[ref])
	}
	outcome, refusal := ssa.NewResourceManager(r.client, nil, owner).DeleteAll(ctx, objects, ssa.DeleteOptions{
		PropagationPolicy: metav1.DeletePropagationBackground, Inclusions: ownerLabels(r.current.settings), Exclusions: notPruned,
	})
	survivors = object.Set{}
	var deleted []*unstructured.Unstructured
	for _, entry := range outcome.Entries {
		ref := object.Ref{GroupKind: entry.ObjMetadata.GroupKind, Namespace: entry.ObjMetadata.Namespace, Name: entry.ObjMetadata.Name}
		if entry.Action == ssa.DeletedAction {
			deleted = append(deleted, set[ref])
		} else if entry.Action != ssa.SkippedAction {
			survivors[ref] = set[ref]
		}
	}
	// The controller does not wait, but what goes with a Namespace or a CRD must be gone before anybody looks.
	_, err := r.sandbox.AwaitGone(ctx, deleted)
	return survivors, cmp.Or(refusal, err)
}

// Keeps implements reconcile.Reconciler.
func (r *Reconciler) Keeps(live *unstructured.Unstructured) bool {
	return !r.current.settings.Prune || !r.deletesOnRemoval() || ssautils.AnyInMetadata(live, notPruned)
}
