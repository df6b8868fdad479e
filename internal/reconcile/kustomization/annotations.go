package kustomization

import (
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	ssautils "github.com/fluxcd/pkg/ssa/utils"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// An object can have each of these as an annotation or as a label.
const (
	group        = "kustomize.toolkit.fluxcd.io"
	forceKey     = group + "/force"
	pruneKey     = group + "/prune"
	reconcileKey = group + "/reconcile"
	ssaKey       = group + "/ssa"
)

var (
	notApplied   = map[string]string{reconcileKey: kustomizev1.DisabledValue, ssaKey: kustomizev1.IgnoreValue}
	notPruned    = map[string]string{reconcileKey: kustomizev1.DisabledValue, ssaKey: kustomizev1.IgnoreValue, pruneKey: kustomizev1.DisabledValue}
	ifNotPresent = map[string]string{ssaKey: kustomizev1.IfNotPresentValue}
	merged       = map[string]string{ssaKey: kustomizev1.MergeValue}
	forced       = map[string]string{forceKey: kustomizev1.EnabledValue}
)

func skipped(obj *unstructured.Unstructured) bool { return ssautils.AnyInMetadata(obj, notApplied) }

func createdOnce(obj *unstructured.Unstructured) bool {
	return ssautils.AnyInMetadata(obj, ifNotPresent)
}
