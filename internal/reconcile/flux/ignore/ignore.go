// Package ignore is the drift ignore rules that a HelmRelease and a Kustomization have in common.
package ignore

import (
	"github.com/fluxcd/pkg/apis/kustomize"
	"github.com/fluxcd/pkg/ssa/jsondiff"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
)

// Rule returns a rule as Flux's library takes it. One without a target is for every object.
func Rule(paths []string, target *kustomize.Selector) jsondiff.IgnoreRule {
	rule := jsondiff.IgnoreRule{Paths: paths}
	if target != nil {
		rule.Selector = &jsondiff.Selector{
			Group: target.Group, Version: target.Version, Kind: target.Kind, Name: target.Name, Namespace: target.Namespace,
			AnnotationSelector: target.AnnotationSelector, LabelSelector: target.LabelSelector,
		}
	}
	return rule
}

// Paths returns the JSON pointers of the rules that select an object.
func Paths(rules []jsondiff.IgnoreRule, obj *unstructured.Unstructured) ([]string, error) {
	compiled, err := jsondiff.CompileIgnoreRules(rules)
	var paths []string
	for selector, selected := range compiled {
		if selector.MatchUnstructured(obj) {
			paths = append(paths, selected...)
		}
	}
	return paths, err
}

// Cover reports whether two states of an object differ only at these paths.
func Cover(paths []string, before, after *unstructured.Unstructured) bool {
	if len(paths) == 0 || after == nil {
		return false
	}
	before, after = before.DeepCopy(), after.DeepCopy()
	removal := jsondiff.GenerateRemovePatch(paths...)
	return jsondiff.ApplyPatchToUnstructured(before, removal) == nil && jsondiff.ApplyPatchToUnstructured(after, removal) == nil &&
		len(object.Diff(before, after)) == 0
}
