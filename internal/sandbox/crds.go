package sandbox

import (
	"context"
	"fmt"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/driftgate/driftgate/internal/object"
)

// Definition returns the CRD of a custom kind, or nil if it has none.
func (box *Sandbox) Definition(ctx context.Context, kind schema.GroupKind) (*apiextensionsv1.CustomResourceDefinition, error) {
	a, served := box.addressOf(object.Ref{GroupKind: kind})
	if !served || !Custom(kind) {
		return nil, nil
	}
	live, err := box.read(ctx, Item{GroupVersionResource: crds, Name: a.String()})
	if live == nil {
		return nil, err
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	return crd, runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, crd)
}

// AwaitCRDs waits until the CRDs among the objects are served, and clients know of them.
func (box *Sandbox) AwaitCRDs(ctx context.Context, objects []*unstructured.Unstructured) error {
	for _, crd := range objects {
		if object.RefOf(crd).GroupKind != object.CRDKind {
			continue
		}
		served, err := Poll(ctx, box.timeout(), func() (bool, error) {
			if !box.discovered(crd) {
				box.mapper.Reset()
				if !box.discovered(crd) {
					return false, box.ClusterErr()
				}
			}
			return box.backdate(ctx, crd)
		})
		if err != nil {
			return err
		}
		if !served {
			return fmt.Errorf("%s was not established within %s: another CRD may have its names", object.RefOf(crd), box.timeout())
		}
	}
	return nil
}

func (box *Sandbox) discovered(crd *unstructured.Unstructured) bool {
	for _, version := range object.Items(crd.Object, "spec", "versions") {
		if version["served"] == true {
			if _, err := box.mapper.RESTMapping(object.DefinedKind(crd), object.Text(version, "name")); err != nil {
				return false
			}
		}
	}
	return true
}

// backdate reports whether the CRD is established, and makes that look old. For five seconds after it,
// the server holds each create for two, which only helps a cluster with several API servers.
func (box *Sandbox) backdate(ctx context.Context, crd *unstructured.Unstructured) (bool, error) {
	if _, used := box.usedKinds.Load(object.DefinedKind(crd)); !used {
		return true, nil
	}
	item := Item{GroupVersionResource: crds, Name: crd.GetName()}
	live, err := box.read(ctx, item)
	if live == nil || !hasCondition(live, "Established") {
		return false, err
	}
	if !box.Access.Disposable {
		return true, nil
	}
	conditions := object.Items(live.Object, "status", "conditions")
	index := slices.IndexFunc(conditions, func(condition map[string]any) bool { return condition["type"] == "Established" })
	longAgo := time.Unix(1e9, 0).UTC().Format(time.RFC3339)
	if conditions[index]["lastTransitionTime"] == longAgo {
		return true, nil
	}
	patch := fmt.Sprintf(`[{"op":"replace","path":"/status/conditions/%d/lastTransitionTime","value":%q}]`, index, longAgo)
	_, err = box.clientFor(item).Patch(ctx, item.Name, types.JSONPatchType, []byte(patch), metav1.PatchOptions{}, "status")
	if apierrors.IsConflict(err) {
		return false, nil
	}
	return true, err
}
