package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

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
	box.podBans.Clear()
	box.podWatch.refusals.Clear()
	return box.Reset(ctx)
}

// Cleanup removes what another process made, and returns nil only once all of it is seen to be gone.
func (box *Sandbox) Cleanup(ctx context.Context, items []Item) error {
	for _, item := range items {
		if item.Foreign {
			return fmt.Errorf("%s %s was there before, and has been changed", item.Resource, item.Name)
		}
		box.track(item, func(*entry) {})
	}
	return box.remove(ctx, box.inventory.list(func(entry) bool { return true }))
}

// StartCleanup asks for the removal of what another process made, without waiting for it: there is no time.
func (box *Sandbox) StartCleanup(ctx context.Context, items []Item) error {
	for _, item := range items {
		box.track(item, func(*entry) {})
	}
	return Each(box.inventory.list(func(e entry) bool { return !e.Foreign }), func(item Item) error {
		if !box.RealPods() && Custom(schema.GroupKind{Group: item.Group}) {
			_ = box.dropFinalizers(ctx, item) // A trial may have left one. The object may also be gone.
		}
		if box.inventory.ownsNamespace(item.Namespace) {
			return nil // The namespace takes it along.
		}
		_, err := box.requestDeletion(ctx, item)
		return err
	})
}

// removalStage orders a cleanup: what could veto a deletion goes first, and what holds others goes last.
func removalStage(item Item) int {
	switch {
	case strings.HasPrefix(item.Name, simulatedMark):
		return 4
	case item.Group == "admissionregistration.k8s.io" || item.Resource == "apiservices":
		return 0
	case item.GroupResource() == pvcs.GroupResource() || item.Resource == "persistentvolumes":
		return 2
	case item.GroupResource() == crds.GroupResource() || item.GroupResource() == namespaces.GroupResource():
		return 3
	}
	return 1
}

func (box *Sandbox) remove(ctx context.Context, all []Item) error {
	for stage := range 5 {
		batch := slices.DeleteFunc(slices.Clone(all), func(item Item) bool { return removalStage(item) != stage })
		if err := Each(batch, func(item Item) error { return box.delete(ctx, item) }); err != nil {
			return err
		}
	}
	// The aggregation controller writes by apply, so it can bring back a role that it has not yet seen go.
	if roles := slices.DeleteFunc(slices.Clone(all), func(item Item) bool { return item.Resource != "clusterroles" }); len(roles) > 1 {
		if box.aggregates.Load() {
			time.Sleep(aggregationLag)
		}
		if err := Each(roles, func(item Item) error { return box.delete(ctx, item) }); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(all, func(item Item) bool {
		return strings.HasSuffix(item.Resource, "admissionpolicies") && removalStage(item) == 0
	}) {
		time.Sleep(policyRefresh)
	}
	return box.awaitUndiscovered(ctx, all)
}

func (box *Sandbox) requestDeletion(ctx context.Context, item Item) (absent bool, err error) {
	background := metav1.DeletePropagationBackground
	err = box.clientFor(item).Delete(ctx, item.Name, metav1.DeleteOptions{PropagationPolicy: &background})
	if isAbsent(err) {
		return true, nil
	}
	return false, err
}

// delete returns once the object is gone. It removes finalizers that nothing else will:
// at once where no pod runs, and otherwise after their controller has had its time.
func (box *Sandbox) delete(ctx context.Context, item Item) error {
	started := time.Now()
	var last error
	gone, err := Poll(ctx, 2*box.timeout(), func() (bool, error) {
		var absent bool
		if absent, last = box.requestDeletion(ctx, item); absent {
			return true, nil
		}
		live, err := box.read(ctx, item)
		if live == nil {
			return true, err
		}
		if heldByPod(live) && (!box.RealPods() || time.Since(started) > box.timeout()) {
			last = box.dropFinalizers(ctx, item)
		}
		return false, box.ClusterErr()
	})
	if err == nil && !gone {
		err = errors.Join(fmt.Errorf("%s %s cannot be removed", item.Resource, item.Name), last)
	}
	return err
}

func (box *Sandbox) dropFinalizers(ctx context.Context, item Item) error {
	_, err := box.clientFor(item).Patch(ctx, item.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
	return err
}

// Delete removes a live object whatever its finalizers, and returns once it is gone.
func (box *Sandbox) Delete(ctx context.Context, obj *unstructured.Unstructured) error {
	mapping, err := box.mapping(obj)
	if err != nil {
		return err
	}
	return box.delete(ctx, Item{GroupVersionResource: mapping.Resource, Namespace: obj.GetNamespace(), Name: obj.GetName()})
}

// awaitUndiscovered waits until removed CRDs have left discovery, where the next render would see them.
func (box *Sandbox) awaitUndiscovered(ctx context.Context, removed []Item) error {
	removed = slices.DeleteFunc(slices.Clone(removed), func(item Item) bool { return item.GroupResource() != crds.GroupResource() })
	if len(removed) == 0 {
		return nil
	}
	gone, err := Poll(ctx, box.timeout(), func() (bool, error) {
		box.mapper.Reset()
		return !slices.ContainsFunc(removed, func(crd Item) bool {
			_, err := box.mapper.KindFor(schema.ParseGroupResource(crd.Name).WithVersion(""))
			return err == nil
		}), box.ClusterErr()
	})
	if err == nil && !gone {
		err = errors.New("removed CRDs stay in discovery")
	}
	return err
}
