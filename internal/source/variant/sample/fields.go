package sample

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/driftgate/driftgate/internal/source/variant/flow"
)

// field is a place in a Kubernetes type. An item of a list or map has the name of that.
type field struct {
	reflect.Type
	owner, name string
	required    bool
}

func indirect(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func (f field) item() field { return field{Type: indirect(f.Elem()), owner: f.owner, name: f.name} }

func fieldsOf(t reflect.Type) []field {
	var fields []field
	for member := range t.Fields() {
		name, options, _ := strings.Cut(member.Tag.Get("json"), ",")
		if name == "" && member.Anonymous && indirect(member.Type).Kind() == reflect.Struct {
			fields = append(fields, fieldsOf(indirect(member.Type))...)
		} else if name != "" && name != "-" {
			fields = append(fields, field{indirect(member.Type), t.Name(), name, !strings.Contains(options, "omit")})
		}
	}
	return fields
}

// descend follows keys from f.
func descend(f field, keys []string) (field, bool) {
	for _, key := range keys {
		switch {
		case f.Kind() == reflect.Map, f.Kind() == reflect.Slice && key == flow.Each:
			f = f.item()
		case f.Kind() == reflect.Struct:
			fields := fieldsOf(f.Type)
			i := slices.IndexFunc(fields, func(inner field) bool { return inner.name == key })
			if i < 0 {
				return field{}, false
			}
			f = fields[i]
		default:
			return field{}, false
		}
	}
	return f, true
}

// latest has the type of each built-in kind in its most mature version.
var latest = sync.OnceValue(func() map[string]reflect.Type {
	all := scheme.Scheme.AllKnownTypes()
	best := map[string]schema.GroupVersionKind{}
	types := map[string]reflect.Type{}
	for kind, t := range all {
		other, seen := best[kind.Kind]
		if !seen || cmp.Or(version.CompareKubeAwareVersionStrings(kind.Version, other.Version), cmp.Compare(other.Group, kind.Group)) > 0 {
			best[kind.Kind], types[kind.Kind] = kind, t
		}
	}
	return types
})

// fieldAt returns the type of a place. In a custom resource, a well-known key is taken to mean what it does in a pod.
func fieldAt(place flow.Place) (field, bool) {
	kinds := []reflect.Type{scheme.Scheme.AllKnownTypes()[schema.FromAPIVersionAndKind(place.APIVersion, place.Kind)]}
	if isSpelledOut := strings.Contains(place.APIVersion, "/") && !strings.Contains(place.APIVersion, "\x00"); !isSpelledOut {
		kinds = append(kinds, latest()[place.Kind])
	}
	if slices.Contains(place.Keys, "template") {
		kinds = append(kinds, latest()["Deployment"])
	}
	for _, kind := range kinds {
		if kind == nil || len(place.Keys) == 0 {
			continue
		}
		if f, found := descend(field{Type: kind}, place.Keys); found {
			return f, true
		}
	}
	for i, key := range slices.Backward(place.Keys) {
		if start, isKnown := wellKnown()[key]; isKnown {
			f, found := descend(start, place.Keys[i+1:])
			f.required = false
			return f, found
		}
	}
	return field{}, false
}

var wellKnown = sync.OnceValue(func() map[string]field {
	const keys = "affinity annotations args command containers dnsConfig dnsPolicy env envFrom hostAliases imagePullPolicy imagePullSecrets " +
		"initContainers labels lifecycle livenessProbe matchExpressions matchLabels nodeSelector priorityClassName readinessProbe resources securityContext " +
		"startupProbe tolerations topologySpreadConstraints volumeMounts volumes"
	fields := map[string]field{}
	for _, t := range []reflect.Type{
		reflect.TypeFor[corev1.PodSpec](), reflect.TypeFor[corev1.Container](), reflect.TypeFor[metav1.ObjectMeta](), reflect.TypeFor[metav1.LabelSelector](),
	} {
		for _, f := range fieldsOf(t) {
			if slices.Contains(strings.Fields(keys), f.name) {
				fields[f.name] = f
			}
		}
	}
	return fields
})

// fieldNamedLike guesses from a value's name, such as extraVolumes or podAnnotations.
func fieldNamedLike(name string) (best field, found bool) {
	for key, f := range wellKnown() {
		if strings.HasSuffix(strings.ToLower(name), strings.ToLower(key)) && len(key) > len(best.name) {
			best, found = f, true
		}
	}
	return best, found
}
