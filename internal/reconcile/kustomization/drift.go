package kustomization

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/ssa"
	ssautils "github.com/fluxcd/pkg/ssa/utils"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile"
	"github.com/driftgate/driftgate/internal/reconcile/flux/ignore"
)

// Correct is one object's part of a reconciliation.
func (r *Reconciler) Correct(ctx context.Context, ref object.Ref) reconcile.Round {
	return r.correct(ctx, ref, r.options())
}

// Resend implements reconcile.Reconciler. A new revision is reconciled like any other.
func (r *Reconciler) Resend(ctx context.Context, ref object.Ref) error {
	return r.Correct(ctx, ref).Err
}

func (r *Reconciler) correct(ctx context.Context, ref object.Ref, o ssa.ApplyOptions) reconcile.Round {
	desired := r.current.sent[ref]
	if desired == nil {
		return reconcile.Round{Err: fmt.Errorf("%s is not in the Kustomization", ref)}
	}
	applier := r.applier()
	// This only names the fields. If its dry run fails, so does the apply's, which force may answer.
	_, live, wanted, _ := applier.Diff(ctx, desired.DeepCopy(), ssa.DiffOptions{
		Exclusions: o.ExclusionSelector, IfNotPresentSelector: o.IfNotPresentSelector, DriftIgnoreRules: o.DriftIgnoreRules,
	})
	outcome, err := applier.ApplyAll(ctx, []*unstructured.Unstructured{desired.DeepCopy()}, o)
	if err != nil || !changed(outcome) {
		return reconcile.Round{Err: err}
	}
	if live == nil && outcome.Entries[0].Action == ssa.ConfiguredAction {
		// Only the cleanup has changed it, which is drift for good if the manifest states what that removes.
		live, wanted = cleaned(desired), desired
	}
	return reconcile.Round{Drift: true, Seen: reconcile.Seen(live, cmp.Or(wanted, desired))}
}

func cleaned(obj *unstructured.Unstructured) *unstructured.Unstructured {
	rest := obj.DeepCopy()
	for _, key := range removedAnnotations {
		unstructured.RemoveNestedField(rest.Object, "metadata", "annotations", key)
	}
	for _, key := range removedLabels {
		unstructured.RemoveNestedField(rest.Object, "metadata", "labels", key)
	}
	return rest
}

// Remedies implements reconcile.Reconciler. Force is never offered for an object that holds data.
func (r *Reconciler) Remedies(ref object.Ref, editor string) []reconcile.Remedy {
	var remedies []reconcile.Remedy
	add := func(setting, tradeOff string, o ssa.ApplyOptions) {
		remedies = append(remedies, reconcile.Remedy{
			Setting: setting, TradeOff: tradeOff,
			Correct: func(ctx context.Context, ref object.Ref) reconcile.Round { return r.correct(ctx, ref, o) },
		})
	}
	overridden, recreated := r.options(), r.options()
	if !slices.ContainsFunc(overridden.Cleanup.FieldManagers, func(m ssa.FieldManager) bool { return strings.HasPrefix(editor, m.Name) }) {
		overridden.Cleanup.FieldManagers = append(overridden.Cleanup.FieldManagers, overriding(editor)...)
		add("kustomize-controller flag --override-manager="+editor,
			"the flag applies to every Kustomization that the controller manages, and reverts every change made by the field manager "+editor, overridden)
	}
	if !recreated.Force && object.DataIn(ref.GroupKind) == "" {
		recreated.Force = true
		add("annotation "+forceKey+": enabled on the object, or spec.force: true in the Kustomization",
			"whenever the API server refuses a change, a mistake in Git included, the object is deleted before it is applied again", recreated)
	}
	return remedies
}

// Ignores implements reconcile.Reconciler.
func (r *Reconciler) Ignores(ctx context.Context, before, after *unstructured.Unstructured) bool {
	desired := r.current.sent[object.RefOf(before)]
	if desired == nil || after == nil {
		return desired != nil && skipped(desired)
	}
	// Under Merge the stated fields are corrected, and what an edit added is meant to stay.
	return ssautils.AnyInMetadata(desired, merged) || r.Withholds(ctx, before, after)
}

// Withholds implements reconcile.Withholder.
func (r *Reconciler) Withholds(_ context.Context, fresh, upgraded *unstructured.Unstructured) bool {
	desired := r.current.sent[object.RefOf(fresh)]
	if skipped(desired) || skipped(upgraded) || createdOnce(desired) {
		return true
	}
	paths, err := ignore.Paths(r.ignoreRules(), desired)
	return err == nil && ignore.Cover(paths, fresh, upgraded)
}
