package flux

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/jsondiff"
	"github.com/fluxcd/pkg/ssa/normalize"
	ssautils "github.com/fluxcd/pkg/ssa/utils"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile"
	"github.com/driftgate/driftgate/internal/reconcile/flux/ignore"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
)

const secretIssue = "This is a bug in helm-controller v1.6.2, which masks a Secret's data for its log and then sends the mask."

var optOut = jsondiff.ExclusionSelector{helmv2.DriftDetectionMetadataKey: helmv2.DriftDetectionDisabledValue}

// correctDrift follows helm-controller's Diff and ApplyDiff, for one object of the stored manifest.
func (r *Reconciler) correctDrift(ctx context.Context, ref object.Ref, mode spec.Mode, overridden []string) reconcile.Round {
	desired := r.Stored(ref)
	if desired == nil {
		return reconcile.Round{} // crds/ is never compared.
	}
	if err := normalize.UnstructuredWithScheme(desired, r.client.Scheme()); err != nil {
		return reconcile.Round{Err: fmt.Errorf("failed to normalize release objects: %w", err)}
	}
	if err := r.overrideManagers(ctx, desired, overridden); err != nil {
		return reconcile.Round{Err: fmt.Errorf("failed to clean up disallowed field managers: %w", err)}
	}
	diffs, err := jsondiff.UnstructuredList(ctx, r.client, []*unstructured.Unstructured{desired},
		jsondiff.FieldOwner(manager), optOut, jsondiff.Rationalize(true), jsondiff.Graceful(true), r.ignoreRules())
	if err != nil || !diffs.HasChanges() {
		return reconcile.Round{Err: err}
	}
	diff := diffs[0]
	changes, err := seen(diff, desired)
	if err != nil {
		return reconcile.Round{Err: err}
	}
	round := reconcile.Round{Drift: true, Seen: changes, Left: mode == spec.ModeWarn}
	switch {
	case round.Left:
	case diff.Type == jsondiff.DiffTypeCreate:
		round.Err = r.client.Create(ctx, desired, client.FieldOwner(manager))
	case ref.GroupKind == object.SecretKind:
		// The controller means this for its log, but it masks in place.
		round.Err = r.patch(ctx, desired, jsondiff.MaskSecretPatchData(diff.Patch))
		if round.Err != nil && slices.ContainsFunc(round.Seen, func(c object.Change) bool { return c.Path[0].Key == "data" }) {
			round.KnownIssue = secretIssue
		}
	default:
		round.Err = r.patch(ctx, desired, diff.Patch)
	}
	return round
}

func seen(diff *jsondiff.Diff, desired *unstructured.Unstructured) (object.Changes, error) {
	live, _ := diff.ClusterObject.(*unstructured.Unstructured)
	if live == nil {
		return reconcile.Seen(nil, desired), nil
	}
	patched := live.DeepCopy()
	if err := jsondiff.ApplyPatchToUnstructured(patched, diff.Patch); err != nil {
		return nil, err
	}
	return reconcile.Seen(live, patched), nil
}

func (r *Reconciler) patch(ctx context.Context, obj *unstructured.Unstructured, operations any) error {
	data, err := json.Marshal(operations)
	if err != nil {
		return err
	}
	return r.client.Patch(ctx, obj.DeepCopy(), client.RawPatch(types.JSONPatchType, data), client.FieldOwner(manager))
}

// overrideManagers hands what these managers own to the controller, so that its dry run drops their additions.
func (r *Reconciler) overrideManagers(ctx context.Context, desired *unstructured.Unstructured, prefixes []string) error {
	if len(prefixes) == 0 {
		return nil
	}
	live, err := r.sandbox.Get(ctx, desired)
	if live == nil {
		return err
	}
	var managers []ssa.FieldManager
	for _, prefix := range prefixes {
		managers = append(managers,
			ssa.FieldManager{Name: prefix, OperationType: metav1.ManagedFieldsOperationApply},
			ssa.FieldManager{Name: prefix, OperationType: metav1.ManagedFieldsOperationUpdate})
	}
	operations, err := ssa.PatchReplaceFieldsManagers(live, managers, manager)
	if err != nil || len(operations) == 0 {
		return err
	}
	return r.patch(ctx, live, operations)
}

func (r *Reconciler) ignoreRules() jsondiff.IgnoreRules {
	var rules jsondiff.IgnoreRules
	for _, rule := range r.Input().Flux.Ignore {
		rules = append(rules, ignore.Rule(rule.Paths, rule.Target))
	}
	return rules
}

// Ignores implements reconcile.Reconciler.
func (r *Reconciler) Ignores(_ context.Context, before, after *unstructured.Unstructured) bool {
	desired := r.Stored(object.RefOf(before))
	if desired == nil || r.spec.Mode == spec.ModeDisabled {
		return false
	}
	paths, err := ignore.Paths(r.ignoreRules(), desired)
	if err != nil {
		return false
	}
	optedOut := ssautils.AnyInMetadata(desired, optOut) || after != nil && ssautils.AnyInMetadata(after, optOut)
	return optedOut || slices.Contains(paths, jsondiff.IgnorePathRoot) || ignore.Cover(paths, before, after)
}
