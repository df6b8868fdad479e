package sandbox

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
)

// Prepare makes what placed manifests take for granted: the namespaces that they write to but do not
// render, and these further ones. On a cluster that is not disposable, it refuses to go on if one of
// the objects is already there.
func (box *Sandbox) Prepare(ctx context.Context, manifests []object.Manifest, further ...string) error {
	needed := slices.Clone(further)
	for _, manifest := range manifests {
		rendered := slices.ContainsFunc(manifests, func(m object.Manifest) bool {
			return m.GetKind() == object.NamespaceKind.Kind && m.GetName() == manifest.GetNamespace()
		})
		if namespace := manifest.GetNamespace(); namespace != "" && !slices.Contains(needed, namespace) && !rendered {
			needed = append(needed, namespace)
		}
	}
	for _, name := range needed {
		namespace := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace"}}
		namespace.SetName(name)
		if err := box.EnsureNamespace(ctx, namespace, slices.Contains(further, name)); err != nil {
			return err
		}
	}
	if box.Access.Disposable {
		return nil
	}
	if err := Each(manifests, func(m object.Manifest) error { return box.refuseForeign(ctx, m) }); err != nil || box.RealPods() {
		return err
	}
	// The guard would ban each workload's pods as it comes, at a second apiece.
	return box.banPods(ctx, workloadsIn(manifests)...)
}

func (box *Sandbox) refuseForeign(ctx context.Context, manifest object.Manifest) error {
	a, served := box.addressOf(manifest.Ref())
	if !served || box.inventory.has(a) || box.inventory.ownsNamespace(a.namespace) {
		return nil
	}
	live, err := box.Get(ctx, manifest.Unstructured)
	if live != nil {
		return errTaken(live)
	}
	if err != nil || manifest.Ref().GroupKind != object.StatefulSetKind {
		return err
	}
	// A StatefulSet would take over PersistentVolumeClaims that have the names of its own.
	found, err := box.List(ctx, object.ClaimKind, a.namespace, "")
	for _, pvc := range found {
		if namedFor(manifest.Unstructured, pvc.GetName()) && !box.inventory.has(address{pvcs.GroupResource(), a.namespace, pvc.GetName()}) {
			return errTaken(&pvc)
		}
	}
	return err
}

func (box *Sandbox) create(ctx context.Context, obj *unstructured.Unstructured) error {
	client, err := box.Client(obj)
	if err == nil {
		_, err = client.Create(ctx, obj, metav1.CreateOptions{})
	}
	return err
}

// malformed reports whether an object was refused for its own form, as every cluster would refuse it.
// A policy's or a webhook's denial can have the same code, but names no field.
func malformed(err error) bool {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return false
	}
	status := refusal.Status()
	namesField := func(cause metav1.StatusCause) bool { return cause.Field != "" }
	return status.Reason == metav1.StatusReasonBadRequest ||
		status.Reason == metav1.StatusReasonInvalid && status.Details != nil && slices.ContainsFunc(status.Details.Causes, namesField)
}
