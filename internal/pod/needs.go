package pod

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/object"
)

// The kinds without which the API server does not admit a pod.
var (
	AccountKind       = schema.GroupKind{Kind: "ServiceAccount"}
	PriorityClassKind = schema.GroupKind{Group: "scheduling.k8s.io", Kind: "PriorityClass"}
	RuntimeClassKind  = schema.GroupKind{Group: "node.k8s.io", Kind: "RuntimeClass"}
)

// Need is an object, or a key of one, without which a pod does not start.
type Need struct {
	Object object.Ref
	// Key is empty if any content will do.
	Key string
	// Field is the first place in the workload that asks for it.
	Field object.Path
}

// String is Kind/name, with the key if there is one.
func (n Need) String() string {
	if n.Key == "" {
		return n.Object.String()
	}
	return "key " + n.Key + " of " + n.Object.String()
}

// ForAdmission reports whether the API server asks for it, and not the scheduler or the kubelet.
func (n Need) ForAdmission() bool {
	return slices.Contains([]schema.GroupKind{AccountKind, PriorityClassKind, RuntimeClassKind}, n.Object.GroupKind)
}

// MetBy reports whether a live object, which may be nil, is what is needed.
func (n Need) MetBy(live *unstructured.Unstructured) bool {
	return object.Present(live) && (n.Key == "" || slices.Contains(keysOf(live), n.Key))
}

func keysOf(config *unstructured.Unstructured) []string {
	var keys []string
	for _, field := range []string{"data", "binaryData", "stringData"} {
		for key := range object.Map(config.Object, field) {
			keys = append(keys, key)
		}
	}
	return keys
}

// Needs returns what the workload's pods need, each once. It leaves out what is optional,
// what every namespace has, and the PersistentVolumeClaims that a StatefulSet makes for itself.
func Needs(workload *unstructured.Unstructured) []Need {
	spec, root, namespace := specOf(workload), specPath(workload), workload.GetNamespace()
	field := func(name string) object.Path { return object.PathOf(append(slices.Clip(root), name)...) }
	var needs []Need
	add := func(kind schema.GroupKind, namespace, name, key string, field object.Path) {
		ref := object.Ref{GroupKind: kind, Namespace: namespace, Name: name}
		given := kind == AccountKind && name == "default" || kind == object.ConfigMapKind && name == "kube-root-ca.crt"
		if name != "" && !given && !slices.ContainsFunc(needs, func(n Need) bool { return n.Object == ref && n.Key == key }) {
			needs = append(needs, Need{ref, key, field})
		}
	}
	add(AccountKind, namespace, cmp.Or(object.Text(spec, "serviceAccountName"), object.Text(spec, "serviceAccount")), "", field("serviceAccountName"))
	add(PriorityClassKind, "", object.Text(spec, "priorityClassName"), "", field("priorityClassName"))
	add(RuntimeClassKind, "", object.Text(spec, "runtimeClassName"), "", field("runtimeClassName"))
	for _, s := range sources(workload) {
		if s.optional {
			continue
		}
		if len(s.items) == 0 {
			add(s.config.GroupKind, namespace, s.config.Name, "", s.field)
		}
		for _, item := range s.items {
			add(s.config.GroupKind, namespace, s.config.Name, item.key, s.field)
		}
	}
	// The scheduler waits for a PersistentVolumeClaim even if no container mounts it.
	for _, volume := range volumes(workload) {
		at := itemPath(object.PathOf(root...), "volumes", object.Text(volume, "name"))
		add(object.ClaimKind, namespace, object.Text(volume, "persistentVolumeClaim", "claimName"), "", at)
	}
	return needs
}
