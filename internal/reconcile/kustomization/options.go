package kustomization

import (
	"slices"
	"time"

	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/jsondiff"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile/flux/ignore"
)

// The controller removes these from every object: kubectl's copy, and the marks of its own earlier versions.
var (
	removedAnnotations = []string{object.LastApplied, group + "/checksum", "fluxcd.io/sync-checksum"}
	removedLabels      = []string{"fluxcd.io/sync-gc-mark"}
)

func (r *Reconciler) options() ssa.ApplyOptions {
	o := ssa.DefaultApplyOptions()
	o.WaitInterval = 50 * time.Millisecond
	o.Force, o.ForceSelector = r.spec.Recreate, forced
	o.ExclusionSelector, o.IfNotPresentSelector = notApplied, ifNotPresent
	o.DriftIgnoreRules = r.ignoreRules()
	o.Cleanup = ssa.ApplyCleanupOptions{
		Annotations: removedAnnotations, Labels: removedLabels, Exclusions: merged,
		FieldManagers: slices.Concat(overriding("kubectl"), []ssa.FieldManager{
			{Name: "before-first-apply", OperationType: metav1.ManagedFieldsOperationUpdate},
			{Name: manager, OperationType: metav1.ManagedFieldsOperationUpdate},
		}, overriding(r.spec.OverrideManagers...)),
	}
	return o
}

// overriding selects every field manager whose name starts with one of the prefixes.
func overriding(prefixes ...string) []ssa.FieldManager {
	var managers []ssa.FieldManager
	for _, prefix := range prefixes {
		managers = append(managers,
			ssa.FieldManager{Name: prefix, OperationType: metav1.ManagedFieldsOperationApply},
			ssa.FieldManager{Name: prefix, OperationType: metav1.ManagedFieldsOperationUpdate})
	}
	return managers
}

func (r *Reconciler) ignoreRules() []jsondiff.IgnoreRule {
	var rules []jsondiff.IgnoreRule
	for _, rule := range r.current.settings.Ignore {
		rules = append(rules, ignore.Rule(rule.Paths, rule.Target))
	}
	return rules
}
