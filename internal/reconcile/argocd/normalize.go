package argocd

import (
	"bytes"
	"encoding/json"
	"reflect"
	"sync"

	coreapi "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	admissionregistrationv1 "k8s.io/kubernetes/pkg/apis/admissionregistration/v1"
	appsv1 "k8s.io/kubernetes/pkg/apis/apps/v1"
	autoscalingv1 "k8s.io/kubernetes/pkg/apis/autoscaling/v1"
	autoscalingv2 "k8s.io/kubernetes/pkg/apis/autoscaling/v2"
	batchv1 "k8s.io/kubernetes/pkg/apis/batch/v1"
	corev1 "k8s.io/kubernetes/pkg/apis/core/v1"
	discoveryv1 "k8s.io/kubernetes/pkg/apis/discovery/v1"
	flowcontrolv1 "k8s.io/kubernetes/pkg/apis/flowcontrol/v1"
	networkingv1 "k8s.io/kubernetes/pkg/apis/networking/v1"
	rbacv1 "k8s.io/kubernetes/pkg/apis/rbac/v1"
	schedulingv1 "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	storagev1 "k8s.io/kubernetes/pkg/apis/storage/v1"

	"github.com/driftgate/driftgate/internal/object"
)

// builtIn has the kinds that Argo CD knows, with Kubernetes' own defaults.
// client-go's global scheme will not do: it has no defaults, and Helm adds CRDs to it.
var builtIn = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme,
		admissionregistrationv1.RegisterDefaults, appsv1.RegisterDefaults, autoscalingv1.RegisterDefaults, autoscalingv2.RegisterDefaults,
		batchv1.RegisterDefaults, corev1.RegisterDefaults, discoveryv1.RegisterDefaults, flowcontrolv1.RegisterDefaults,
		networkingv1.RegisterDefaults, rbacv1.RegisterDefaults, schedulingv1.RegisterDefaults, storagev1.RegisterDefaults)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
})

// normalize returns a copy as Argo CD compares it. A built-in kind passes through its Go type, which
// spells quantities one way and drops empty fields, unless it has a field that the type lacks.
// What comes from the server has been through it already.
func normalize(obj *unstructured.Unstructured) *unstructured.Unstructured {
	content := runtime.DeepCopyJSON(obj.Object)
	if typed, err := builtIn().New(obj.GroupVersionKind()); err == nil && obj.GetResourceVersion() == "" {
		decoder := json.NewDecoder(bytes.NewReader(encode(content)))
		decoder.DisallowUnknownFields()
		if decoder.Decode(typed) == nil {
			if canonical, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed); err == nil {
				content = onlyKeysOf(content, canonical).(map[string]any)
			}
		}
	}
	normalized := &unstructured.Unstructured{Object: content}
	normalizeFields(normalized)
	return normalized
}

func normalizeFields(obj *unstructured.Unstructured) {
	delete(obj.Object, "status")
	unstructured.RemoveNestedField(obj.Object, "metadata", "creationTimestamp")
	switch ref := object.RefOf(obj); {
	case ref.GroupKind == object.SecretKind:
		object.FoldStringData(obj.Object)
		data := object.Map(obj.Object, "data")
		for key, value := range data {
			if value == nil {
				data[key] = ""
			}
		}
	case ref.Group == object.ClusterRoleKind.Group:
		if rules, isList := obj.Object["rules"].([]any); isList && len(rules) == 0 {
			obj.Object["rules"] = nil
		}
	}
}

// normalizeRollout passes a Rollout's pod spec through its Go type. It is the one custom kind that Argo CD knows unasked.
func normalizeRollout(obj *unstructured.Unstructured) {
	template := object.Map(obj.Object, "spec", "template")
	if object.RefOf(obj).GroupKind != (schema.GroupKind{Group: "argoproj.io", Kind: "Rollout"}) || template["spec"] == nil {
		return
	}
	var typed coreapi.PodSpec
	var canonical map[string]any
	if json.Unmarshal(encode(template["spec"]), &typed) == nil && utiljson.Unmarshal(encode(typed), &canonical) == nil {
		template["spec"] = canonical
	}
}

// onlyKeysOf returns value without the map keys that model lacks. Lists pair by position, and keep extra items.
func onlyKeysOf(model, value any) any {
	switch value := value.(type) {
	case map[string]any:
		fields, isMap := model.(map[string]any)
		if !isMap {
			return value
		}
		kept := make(map[string]any, len(fields))
		for key, field := range fields {
			if entry, present := value[key]; present {
				kept[key] = onlyKeysOf(field, entry)
			}
		}
		return kept
	case []any:
		items, _ := model.([]any)
		kept := append(make([]any, 0, len(value)), value...)
		for i := range min(len(items), len(kept)) {
			kept[i] = onlyKeysOf(items[i], kept[i])
		}
		return kept
	}
	return value
}

// defaulted gives both sides the API's defaults, and adds nothing else.
func defaulted(kind schema.GroupVersionKind, p prediction) (_ prediction, err error) {
	if !builtIn().Recognizes(kind) || reflect.DeepEqual(p.live, p.synced) {
		return p, nil
	}
	p.live, err = withDefaults(kind, p.live)
	if err != nil {
		return p, err
	}
	p.synced, err = withDefaults(kind, p.synced)
	return p, err
}

func withDefaults(kind schema.GroupVersionKind, content map[string]any) (map[string]any, error) {
	typed, err := builtIn().New(kind)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(encode(content), typed); err != nil {
		return nil, err
	}
	plain := encode(typed)
	builtIn().Default(typed)
	full := encode(typed)
	if bytes.Equal(plain, full) {
		return content, nil
	}
	patch, err := createPatch(kind, plain, full)
	if err != nil {
		return nil, err
	}
	return applyPatch(kind, content, patch)
}
