package sandbox

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/object"
)

// Remaining returns the objects that the release made and that still exist.
func (box *Sandbox) Remaining(ctx context.Context) ([]*unstructured.Unstructured, error) {
	var remaining []*unstructured.Unstructured
	var mu sync.Mutex
	err := Each(box.inventory.list(func(e entry) bool { return e.created && !e.pinned }), func(item Item) error {
		live, err := box.read(ctx, item)
		if live != nil && !resurrected(live) {
			mu.Lock()
			defer mu.Unlock()
			remaining = append(remaining, live)
		}
		return err
	})
	slices.SortFunc(remaining, func(a, b *unstructured.Unstructured) int { return object.RefOf(a).Compare(object.RefOf(b)) })
	return remaining, err
}

// Reset removes everything but what is pinned, so that a release can be installed afresh.
func (box *Sandbox) Reset(ctx context.Context) error {
	made := box.inventory.list(func(e entry) bool { return !e.pinned && !e.Foreign })
	if err := box.remove(ctx, made); err != nil {
		return err
	}
	for _, item := range made {
		box.inventory.forget(item)
	}
	box.stubs.Range(func(kind, _ any) bool {
		if _, served := box.addressOf(object.Ref{GroupKind: kind.(schema.GroupKind)}); !served {
			box.stubs.Delete(kind)
		}
		return true
	})
	// What is left are the PersistentVolumeClaims that controllers made for StatefulSets.
	for _, namespace := range box.inventory.list(func(e entry) bool { return e.GroupVersionResource == namespaces && !e.Foreign }) {
		found, err := box.List(ctx, object.ClaimKind, namespace.Name, "")
		if err != nil {
			return err
		}
		for _, pvc := range found {
			item := Item{GroupVersionResource: pvcs, Namespace: namespace.Name, Name: pvc.GetName()}
			if !box.inventory.has(item.address()) {
				if err := box.delete(ctx, item); err != nil {
					return err
				}
				box.inventory.forget(item)
			}
		}
	}
	box.TakeRefusals()
	return nil
}

// Clear is Reset, and what is pinned goes too, so that other prerequisites can be installed.
func (box *Sandbox) Clear(ctx context.Context) error {
	for _, item := range box.inventory.list(func(e entry) bool { return e.pinned }) {
		box.track(item, func(e *entry) { e.pinned = false })
	}
	box.podBans.clear()
	box.podWatch.refusals.Clear()
	return box.Reset(ctx)
}
