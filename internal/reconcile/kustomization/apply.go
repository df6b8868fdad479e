package kustomization

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/ssa"
	ssautils "github.com/fluxcd/pkg/ssa/utils"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/sandbox"
)

// catchUp is how long the API server gets to act on a new schema, class or role. The controller tries again for ever.
const catchUp = 2 * time.Second

// apply is the library's staged apply, with a stop after the first stage for clients to learn of new CRDs.
func (r *Reconciler) apply(ctx context.Context) error {
	var definitions, rest []*unstructured.Unstructured
	for _, ref := range object.Sorted(r.current.sent) {
		switch obj := r.current.sent[ref].DeepCopy(); {
		case encrypted(obj):
			return r.sandbox.Refuse(ref, "it is SOPS encrypted, and the Kustomization has no spec.decryption")
		case ssautils.IsClusterDefinition(obj):
			definitions = append(definitions, obj)
		default:
			rest = append(rest, obj)
		}
	}
	defined, err := r.applier().ApplyAllStaged(ctx, definitions, r.options())
	if err != nil {
		return err
	}
	actions := defined.ToMap()
	definitions = slices.DeleteFunc(definitions, func(obj *unstructured.Unstructured) bool {
		return actions[ssautils.FmtUnstructured(obj)] == ssa.SkippedAction
	})
	if err := r.sandbox.AwaitCRDs(ctx, definitions); err != nil {
		return err
	}
	if err := cmp.Or(r.refuseUnplaced(), r.sandbox.AwaitServiceAccounts(ctx, r.current.manifests)); err != nil {
		return err
	}
	classes, refusal := r.applier().ApplyAllStaged(ctx, rest, r.options())
	if refusal == nil || !changed(defined) && !changed(classes) {
		return refusal
	}
	_, err = sandbox.Poll(ctx, catchUp, func() (bool, error) {
		_, refusal = r.applier().ApplyAllStaged(ctx, rest, r.options())
		return refusal == nil, r.sandbox.ClusterErr()
	})
	return cmp.Or(err, refusal)
}

func changed(set *ssa.ChangeSet) bool {
	return slices.ContainsFunc(set.Entries, func(entry ssa.ChangeSetEntry) bool {
		return entry.Action == ssa.CreatedAction || entry.Action == ssa.ConfiguredAction
	})
}

func encrypted(obj *unstructured.Unstructured) bool {
	_, hasSOPS := obj.Object["sops"]
	return hasSOPS && ssautils.IsSecret(obj) && !ssautils.AnyInMetadata(obj, map[string]string{group + "/decrypt": kustomizev1.DisabledValue})
}

func (r *Reconciler) refuseUnplaced() error {
	var errs []error
	for _, ref := range r.current.withoutNamespace {
		errs = append(errs, r.sandbox.Refuse(ref, "namespace not specified: give it metadata.namespace, or set the Kustomization's spec.targetNamespace"))
	}
	return errors.Join(errs...)
}
