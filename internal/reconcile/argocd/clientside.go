package argocd

import (
	"context"
	"encoding/json"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/driftgate/driftgate/internal/object"
)

// predictClientSide is the default strategy: a three-way patch from the last-applied annotation, applied
// locally. Without that annotation, or if the patch cannot be made, the desired object stands in for it.
func (r *Reconciler) predictClientSide(ctx context.Context, desired, live *unstructured.Unstructured) (prediction, error) {
	original := &unstructured.Unstructured{}
	hasOriginal := original.UnmarshalJSON([]byte(object.Annotation(live, object.LastApplied))) == nil
	desired, live = r.withoutIgnored(ctx, normalize(desired), normalize(live))
	unstructured.RemoveNestedField(live.Object, "metadata", "managedFields")
	if hasOriginal {
		normalizeFields(original)
		if p, err := threeWay(r.withoutPaths(original), desired, live); err == nil {
			return p, nil
		}
	}
	return threeWay(desired, desired, live)
}

func threeWay(original, desired, live *unstructured.Unstructured) (prediction, error) {
	for _, obj := range []*unstructured.Unstructured{original, desired} {
		obj.SetNamespace("")
		if len(object.Map(obj.Object, "metadata", "annotations")) == 0 {
			obj.SetAnnotations(nil)
		}
	}
	kind := desired.GroupVersionKind()
	typed, err := builtIn().New(kind)
	if err != nil {
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(encode(original.Object), encode(desired.Object), encode(onlyKeysOf(original.Object, live.Object)))
		if err != nil {
			return prediction{}, err
		}
		synced, err := applyPatch(kind, live.Object, patch)
		return prediction{live.Object, synced}, err
	}
	meta, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return prediction{}, err
	}
	patch, err := strategicpatch.CreateThreeWayMergePatch(encode(original.Object), encode(desired.Object), encode(trimClaimTemplates(original, live)), meta, true)
	if err != nil || string(patch) == "{}" {
		return prediction{}, err
	}
	synced, err := applyPatch(kind, live.Object, patch)
	if err != nil {
		return prediction{}, err
	}
	return defaulted(kind, prediction{live.Object, synced})
}

// trimClaimTemplates hides what the server added to a StatefulSet's claim templates, a list that a patch replaces whole.
func trimClaimTemplates(original, live *unstructured.Unstructured) map[string]any {
	const field = "volumeClaimTemplates"
	stated := object.Map(original.Object, "spec")[field]
	if object.RefOf(live).GroupKind != object.StatefulSetKind || stated == nil || object.Map(live.Object, "spec")[field] == nil {
		return live.Object
	}
	trimmed := live.DeepCopy().Object
	spec := object.Map(trimmed, "spec")
	spec[field] = onlyKeysOf(stated, spec[field])
	return trimmed
}

// applyPatch takes a strategic merge patch for a built-in kind, and a merge patch for any other.
func applyPatch(kind schema.GroupVersionKind, content map[string]any, patch []byte) (patched map[string]any, err error) {
	var data []byte
	if typed, unknown := builtIn().New(kind); unknown == nil {
		data, err = strategicpatch.StrategicMergePatch(encode(content), patch, typed)
	} else {
		data, err = jsonpatch.MergePatch(encode(content), patch)
	}
	if err != nil {
		return nil, err
	}
	err = utiljson.Unmarshal(data, &patched)
	return patched, err
}

// createPatch is the inverse of applyPatch.
func createPatch(kind schema.GroupVersionKind, from, to []byte) ([]byte, error) {
	if typed, unknown := builtIn().New(kind); unknown == nil {
		return strategicpatch.CreateTwoWayMergePatch(from, to, typed)
	}
	return jsonpatch.CreateMergePatch(from, to)
}

// encode takes what was decoded from JSON, and so cannot fail.
func encode(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}
