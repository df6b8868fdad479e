package pod

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
)

// Release is what a release makes, hooks included. It tells the release's own faults from what others must supply.
type Release struct {
	Now object.Set
	// Earlier is what the version that it replaces makes.
	Earlier object.Set
}

// Makes reports whether some version of the release has the object.
func (r Release) Makes(ref object.Ref) bool { return r.Now[ref] != nil || r.Earlier[ref] != nil }

// Cause is why something that a pod needs is not there.
type Cause string

// The causes.
const (
	// Elsewhere is no fault: the user, an operator or a hook supplies it.
	Elsewhere Cause = "elsewhere"
	// OutOfOrder is what this version makes, but later, or has deleted by then.
	OutOfOrder Cause = "out-of-order"
	// Dropped is what only the earlier version makes.
	Dropped Cause = "dropped"
	// NoSuchKey is a key that no version gives to an object of the release.
	NoSuchKey Cause = "no-such-key"
)

// whyAbsent says why a needed object is not there.
func (r Release) whyAbsent(ref object.Ref) Cause {
	switch {
	case r.Now[ref] != nil:
		return OutOfOrder
	case r.Earlier[ref] != nil && !r.delegates(ref):
		return Dropped
	}
	return Elsewhere
}

// whyNoKey says why an object that is there lacks a needed key.
func (r Release) whyNoKey(need Need) Cause {
	now := r.Now[need.Object]
	switch {
	case need.MetBy(now):
		return OutOfOrder
	case now == nil || r.delegates(need.Object):
		return Elsewhere
	case need.MetBy(r.Earlier[need.Object]):
		return Dropped
	case filledLater(now):
		return Elsewhere
	}
	return NoSuchKey
}

// filledLater reports whether a ConfigMap or a Secret is made for a controller to fill.
func filledLater(config *unstructured.Unstructured) bool {
	return len(keysOf(config)) == 0 || config.Object["type"] == string(corev1.SecretTypeServiceAccountToken)
}

// delegates reports whether this version asks an operator or a Job of its own to write a ConfigMap or a Secret.
func (r Release) delegates(config object.Ref) bool {
	if config.GroupKind != object.SecretKind && config.GroupKind != object.ConfigMapKind {
		return false
	}
	jobsMayWrite := MayWrite(r.Now, strings.ToLower(config.Kind)+"s")
	for ref, obj := range r.Now {
		switch {
		case ref.GroupKind == object.JobKind:
			if jobsMayWrite && r.jobNames(obj, config.Name) {
				return true
			}
		case writtenFrom(ref, config):
			if ref.Name == config.Name && ref.Kind != "Certificate" || mentions(obj.Object["spec"], config.Name) {
				return true
			}
		}
	}
	return false
}

// writtenFrom reports whether operators make such config from this kind of custom resource:
// a Secret from an ExternalSecret, a SealedSecret or a Certificate, and a ConfigMap from a trust Bundle.
func writtenFrom(custom, config object.Ref) bool {
	if custom.Group == "" || custom.Namespace != "" && custom.Namespace != config.Namespace {
		return false
	}
	if config.GroupKind == object.ConfigMapKind {
		return custom.Kind == "Bundle"
	}
	return strings.Contains(custom.Kind, "Secret") && !strings.HasSuffix(custom.Kind, "Store") ||
		slices.Contains([]string{"Certificate", "OnePasswordItem"}, custom.Kind)
}

// jobNames reports whether the name is in a Job's commands, its variables, or the scripts that it mounts.
func (r Release) jobNames(job *unstructured.Unstructured, name string) bool {
	var texts []any
	for _, container := range object.Containers(job) {
		texts = append(texts, container["command"], container["args"])
		for _, env := range object.Items(container, "env") {
			texts = append(texts, env["value"])
		}
	}
	for _, read := range Reads(job) {
		if script := r.Now[read.Config]; script != nil && read.Config.GroupKind == object.ConfigMapKind {
			texts = append(texts, script.Object["data"])
		}
	}
	return mentions(texts, name)
}

// mentions reports whether some text within a value has the name as a whole word.
func mentions(value any, name string) bool {
	switch value := value.(type) {
	case string:
		return slices.Contains(strings.FieldsFunc(value, func(r rune) bool {
			return r != '-' && r != '.' && (r < '0' || r > '9') && (r < 'a' || r > 'z')
		}), name)
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return mentions(item, name) })
	case map[string]any:
		for _, field := range value {
			if mentions(field, name) {
				return true
			}
		}
	}
	return false
}

// MayWrite reports whether a Role or ClusterRole among the objects allows writing a resource of the core group.
func MayWrite(objects object.Set, resource string) bool {
	lists := func(rule map[string]any, field string, wanted ...string) bool {
		have, _, _ := unstructured.NestedStringSlice(rule, field)
		return slices.ContainsFunc(have, func(s string) bool { return s == "*" || slices.Contains(wanted, s) })
	}
	for ref, role := range objects {
		if ref.Group == object.ClusterRoleKind.Group && slices.ContainsFunc(object.Items(role.Object, "rules"), func(rule map[string]any) bool {
			return lists(rule, "apiGroups", "") && lists(rule, "resources", resource) && lists(rule, "verbs", "create", "update", "patch")
		}) {
			return true
		}
	}
	return false
}
