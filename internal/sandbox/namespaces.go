package sandbox

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
)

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
	}
	err = box.create(ctx, namespace)
	if malformed(err) {
		return nil // A name or label that no namespace can have is for the install to show.
	}
	if err != nil {
		return fmt.Errorf("cannot create namespace %s: %w", namespace.GetName(), err)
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
