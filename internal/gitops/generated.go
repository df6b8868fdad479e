package gitops

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/yaml"

	helmvalues "github.com/driftgate/driftgate/internal/source/values"
)

// overlay lays a generator's template over the set's. What is empty in it does not count, since the CRD makes it spell that out.
func overlay(base, own values) values {
	merged := values{}
	maps.Copy(merged, base)
	for key, value := range own {
		nested, isMap := value.(values)
		list, isList := value.([]any)
		below, hasBelow := merged[key].(values)
		isEmpty := isList && len(list) == 0 || value == nil || value == "" || value == false || value == int64(0)
		switch {
		case isMap && hasBelow && key != "valuesObject":
			merged[key] = overlay(below, nested)
		case !isEmpty || merged[key] == nil:
			merged[key] = value
		}
	}
	return merged
}

// newApplication fills the template. Without parameters Argo CD takes it as it is, and fills only the patch.
func (e *expansion) newApplication(set applicationSet, template values, f filling, hasParameters bool) (object, error) {
	tree, err := mapTexts(template, []string{"template"}, func(path []string, text string) (string, error) {
		if !hasParameters {
			return text, nil
		}
		return e.text(f, strings.Join(path, "."), text)
	})
	if err != nil {
		return object{}, err
	}
	app := unstructured.Unstructured{Object: tree.(values)}
	if hasParameters && !set.Spec.SyncPolicy.PreserveResourcesOnDeletion && len(app.GetFinalizers()) == 0 {
		app.SetFinalizers([]string{resourcesFinalizer})
	}
	patch, err := e.text(f, "templatePatch", set.Spec.TemplatePatch)
	if err != nil {
		return object{}, err
	}
	if patch != "" {
		app.Object, err = withTemplatePatch(app.Object, []byte(patch))
		if err != nil {
			return object{}, fmt.Errorf("templatePatch cannot be applied: %s", redact(err))
		}
	}
	app.SetGroupVersionKind(applicationKind.WithVersion("v1alpha1"))
	app.SetNamespace(e.set.namespace)
	return e.set.made(app.Object)
}

// made is an object that a template of this one gave.
func (o object) made(content map[string]any) (object, error) {
	data, err := json.Marshal(content)
	var child object
	if err == nil {
		child, err = newObject(o.file, data)
	}
	if err != nil {
		return object{}, fmt.Errorf("its template gives no valid object: %s", redact(err))
	}
	child.trail, child.owner, child.unknown, child.undefined, child.secrets = o.trail, o.owner, o.unknown, o.undefined, o.secrets
	return child, nil
}

// withTemplatePatch keeps the project, which a patch may not change.
func withTemplatePatch(app values, text []byte) (values, error) {
	if err := helmvalues.CheckAliases(text); err != nil {
		return nil, err
	}
	var patch values
	if err := yaml.Unmarshal(text, &patch); err != nil {
		return nil, err
	}
	project, hasProject, _ := unstructured.NestedString(app, "spec", "project")
	merged, err := strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(app, patch, patchStrategy{})
	if err == nil && hasProject {
		err = unstructured.SetNestedField(merged, project, "spec", "project")
	}
	return merged, err
}

// patchStrategy stands in for the Application's Go type, in which only finalizers are merged and valuesObject has no fields.
type patchStrategy struct{ field string }

func (p patchStrategy) Name() string { return p.field }

func (p patchStrategy) LookupPatchMetadataForStruct(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	var meta strategicpatch.PatchMeta
	if p.field == "valuesObject" {
		return nil, meta, fmt.Errorf("valuesObject.%s is in the template too, and Argo CD cannot merge the two: set it in one place", key)
	}
	if key == "finalizers" {
		meta.SetPatchStrategies([]string{"merge"})
	}
	return patchStrategy{key}, meta, nil
}

func (p patchStrategy) LookupPatchMetadataForSlice(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return p.LookupPatchMetadataForStruct(key)
}
