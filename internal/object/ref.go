// Package object names, reads and compares Kubernetes objects. It does no I/O.
package object

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kinds that more than one package treats specially.
var (
	ClaimKind       = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	ClusterRoleKind = schema.GroupKind{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole"}
	ConfigMapKind   = schema.GroupKind{Kind: "ConfigMap"}
	CRDKind         = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	CronJobKind     = schema.GroupKind{Group: "batch", Kind: "CronJob"}
	DeploymentKind  = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	JobKind         = schema.GroupKind{Group: "batch", Kind: "Job"}
	NamespaceKind   = schema.GroupKind{Kind: "Namespace"}
	PodKind         = schema.GroupKind{Kind: "Pod"}
	SecretKind      = schema.GroupKind{Kind: "Secret"}
	ServiceKind     = schema.GroupKind{Kind: "Service"}
	StatefulSetKind = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
)

// DefinedKind returns the kind that a CRD defines.
func DefinedKind(crd *unstructured.Unstructured) schema.GroupKind {
	return schema.GroupKind{Group: Text(crd.Object, "spec", "group"), Kind: Text(crd.Object, "spec", "names", "kind")}
}

// DataIn says what is lost with an object of this kind. It is empty for a kind that holds no data.
func DataIn(kind schema.GroupKind) string {
	switch kind {
	case ClaimKind:
		return "the data on its volume"
	case NamespaceKind:
		return "every object in it"
	case CRDKind:
		return "every object of its kind"
	}
	return ""
}

// Ref identifies an object, whatever its API version.
type Ref struct {
	schema.GroupKind
	Namespace string
	Name      string
}

// RefOf returns the object's Ref.
func RefOf(obj *unstructured.Unstructured) Ref {
	return Ref{obj.GroupVersionKind().GroupKind(), obj.GetNamespace(), obj.GetName()}
}

// String is Kind/name, as reports spell an object.
func (r Ref) String() string { return r.Kind + "/" + r.Name }

// Compare orders refs by kind, name, namespace and group.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.Kind, other.Kind), cmp.Compare(r.Name, other.Name),
		cmp.Compare(r.Namespace, other.Namespace), cmp.Compare(r.Group, other.Group))
}

// Sorted returns the keys of a map in Ref order.
func Sorted[V any](byRef map[Ref]V) []Ref {
	return slices.SortedFunc(maps.Keys(byRef), Ref.Compare)
}

// Set is some objects at one moment.
type Set map[Ref]*unstructured.Unstructured
