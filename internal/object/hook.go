package object

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// The annotations that make an object a hook.
const (
	HelmHook = "helm.sh/hook"
	ArgoHook = "argocd.argoproj.io/hook"
)

// IsHook reports whether the object is marked as a hook of Helm's or of Argo CD's. Helm 2's
// crd-install is none: Argo CD applies such an object like any other, and Helm drops it.
func IsHook(obj *unstructured.Unstructured) bool {
	helm := Annotation(obj, HelmHook)
	return Annotation(obj, ArgoHook) != "" || helm != "" && helm != "crd-install"
}
