package sandbox

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
)

// SupplyCRDs makes a schemaless stub for each custom kind that nobody defines, and reports whether it made any.
func (box *Sandbox) SupplyCRDs(ctx context.Context, manifests []object.Manifest) (bool, error) {
	for _, manifest := range manifests {
		box.usedKinds.Store(manifest.Ref().GroupKind, true)
	}
	var made []*unstructured.Unstructured
	for _, crd := range box.stubCRDs(manifests) {
		// A kind that cannot be defined is the chart's mistake, which its install will show.
		if box.create(ctx, crd.Unstructured) == nil {
			made = append(made, crd.Unstructured)
			box.stubs.Store(DefinedKind(crd.Unstructured), true)
			box.track(Item{GroupVersionResource: crds, Name: crd.GetName()}, func(e *entry) { e.created = false })
		}
	}
	if err := box.ClusterErr(); err != nil {
		return false, err
	}
	return len(made) > 0, box.AwaitCRDs(ctx, made)
}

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
	return box.banPods(ctx, manifests)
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

// EnsureNamespace makes the namespace unless it is there. A pinned one outlives Reset.
func (box *Sandbox) EnsureNamespace(ctx context.Context, namespace *unstructured.Unstructured, pinned bool) error {
	var live *unstructured.Unstructured
	// One that an interrupted run left may still be on its way out.
	usable, err := Poll(ctx, box.timeout(), func() (_ bool, err error) {
		live, err = box.Get(ctx, namespace)
		return live == nil || live.GetDeletionTimestamp() == nil, err
	})
	switch {
	case err != nil || usable && live != nil:
		return err
	case !usable:
		return fmt.Errorf("namespace %s is being deleted and does not go: use another --namespace", namespace.GetName())
	case box.create(ctx, namespace) != nil:
		return box.ClusterErr() // A name that cannot be a namespace's is for the install to show.
	}
	box.track(Item{GroupVersionResource: namespaces, Name: namespace.GetName()}, func(e *entry) { e.pinned, e.created = pinned, false })
	return nil
}

// DropNamespace removes a namespace if the sandbox made it.
func (box *Sandbox) DropNamespace(ctx context.Context, name string) error {
	if !box.inventory.ownsNamespace(name) {
		return nil
	}
	item := Item{GroupVersionResource: namespaces, Name: name}
	defer box.inventory.forget(item)
	return box.delete(ctx, item)
}

// AwaitServiceAccounts waits for the default account of each namespace in which the manifests have a bare Pod.
func (box *Sandbox) AwaitServiceAccounts(ctx context.Context, manifests []object.Manifest) error {
	for _, manifest := range manifests {
		if manifest.Ref().GroupKind != object.PodKind || !box.inventory.ownsNamespace(manifest.GetNamespace()) {
			continue
		}
		account := Item{GroupVersionResource: namespaces.GroupVersion().WithResource("serviceaccounts"), Namespace: manifest.GetNamespace(), Name: "default"}
		if _, err := Poll(ctx, box.timeout(), func() (bool, error) {
			live, err := box.read(ctx, account)
			return live != nil, err
		}); err != nil {
			return err
		}
	}
	return nil
}

func (box *Sandbox) create(ctx context.Context, obj *unstructured.Unstructured) error {
	client, err := box.Client(obj)
	if err == nil {
		_, err = client.Create(ctx, obj, metav1.CreateOptions{})
	}
	return err
}

func (box *Sandbox) createPinned(ctx context.Context, manifests []object.Manifest) error {
	for _, manifest := range manifests {
		mapping, err := box.mapping(manifest.Unstructured)
		if err == nil {
			err = box.create(ctx, manifest.Unstructured)
		}
		if err != nil {
			return fmt.Errorf("cannot create %s: %w", manifest.Source, err)
		}
		box.track(Item{GroupVersionResource: mapping.Resource, Name: manifest.GetName()}, func(e *entry) { e.pinned = true })
	}
	return nil
}

// Apply installs the manifests of a prerequisite, CRDs first. A CRD or namespace that the cluster had is left as it is.
func (box *Sandbox) Apply(ctx context.Context, manifests []object.Manifest, namespace string) error {
	first := func(m object.Manifest) bool { return holdsOthers(m.Unstructured) }
	var applied []*unstructured.Unstructured
	for _, manifest := range manifests {
		if first(manifest) {
			manifest.SetNamespace("")
			box.usedKinds.Store(DefinedKind(manifest.Unstructured), true)
			if err := box.createUnlessThere(ctx, manifest); err != nil {
				return err
			}
			applied = append(applied, manifest.Unstructured)
		}
	}
	if err := box.AwaitCRDs(ctx, applied); err != nil {
		return err
	}
	rest := slices.DeleteFunc(slices.Clone(manifests), first)
	if _, err := box.SupplyCRDs(ctx, rest); err != nil {
		return err
	}
	for _, manifest := range rest {
		box.Place(manifest.Unstructured, namespace)
	}
	if err := box.Prepare(ctx, rest); err != nil {
		return err
	}
	for _, manifest := range rest {
		if err := box.createUnlessThere(ctx, manifest); err != nil {
			return err
		}
	}
	AwaitPolicies(rest)
	return nil
}

func (box *Sandbox) createUnlessThere(ctx context.Context, manifest object.Manifest) error {
	live, err := box.Get(ctx, manifest.Unstructured)
	if err == nil && live == nil {
		err = box.create(ctx, manifest.Unstructured)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", manifest.Ref(), err)
	}
	return nil
}
