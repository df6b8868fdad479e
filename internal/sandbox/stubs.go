package sandbox

import (
	"context"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/object"
)

// IsStub reports whether the kind is served by a schemaless CRD that the sandbox made up.
func (box *Sandbox) IsStub(kind schema.GroupKind) bool {
	_, found := box.stubs.Load(kind)
	return found
}

// SupplyCRDs makes a schemaless stub for each custom kind that nobody defines, and reports whether it made any.
func (box *Sandbox) SupplyCRDs(ctx context.Context, manifests []object.Manifest) (bool, error) {
	for _, manifest := range manifests {
		box.usedKinds.Store(manifest.Ref().GroupKind, true)
	}
	var made []*unstructured.Unstructured
	for _, kind := range box.undefinedKinds(manifests) {
		crd := stubCRD(kind, manifests)
		live, err := box.Get(ctx, crd)
		if err == nil && live == nil {
			err = box.create(ctx, crd)
		}
		if live != nil || malformed(err) {
			continue // No CRD can have these names, or one has them with another kind. The install will show that.
		}
		if err != nil {
			return false, fmt.Errorf("cannot create a stub CRD for %s: %w", kind, err)
		}
		made = append(made, crd)
		box.stubs.Store(kind, true)
		box.track(Item{GroupVersionResource: crds, Name: crd.GetName()}, func(e *entry) { e.created = false })
	}
	if err := box.ClusterErr(); err != nil {
		return false, err
	}
	return len(made) > 0, box.AwaitCRDs(ctx, made)
}

// undefinedKinds returns the kinds that a CRD would define, and that neither the cluster nor the manifests do.
func (box *Sandbox) undefinedKinds(manifests []object.Manifest) []schema.GroupKind {
	seen := map[schema.GroupKind]bool{}
	for _, manifest := range manifests {
		if manifest.Ref().GroupKind == object.CRDKind {
			seen[object.DefinedKind(manifest.Unstructured)] = true
		}
	}
	var undefined []schema.GroupKind
	for _, manifest := range manifests {
		kind := manifest.Ref().GroupKind
		if _, served := box.addressOf(manifest.Ref()); !served && !seen[kind] && definable(kind) {
			undefined = append(undefined, kind)
		}
		seen[kind] = true
	}
	return undefined
}

func stubCRD(kind schema.GroupKind, manifests []object.Manifest) *unstructured.Unstructured {
	var names []string
	var versions []any
	for _, manifest := range manifests {
		if name := manifest.GroupVersionKind().Version; manifest.Ref().GroupKind == kind && !slices.Contains(names, name) {
			names = append(names, name)
			versions = append(versions, map[string]any{
				"name": name, "served": true, "storage": len(versions) == 0,
				"schema": map[string]any{"openAPIV3Schema": map[string]any{"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
			})
		}
	}
	plural, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
	crd := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{
		"group": kind.Group, "scope": "Namespaced", "versions": versions,
		"names": map[string]any{"kind": kind.Kind, "plural": plural.Resource},
	}}}
	crd.SetGroupVersionKind(object.CRDKind.WithVersion(crds.Version))
	crd.SetName(plural.Resource + "." + kind.Group)
	crd.SetAnnotations(map[string]string{apiextensionsv1.KubeAPIApprovedAnnotation: "unapproved, a stub made by driftgate"})
	return crd
}
