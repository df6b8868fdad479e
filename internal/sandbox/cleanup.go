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
	err := Each(box.inventory.list(func(e entry) bool { return e.created && !e.fixture }), func(claim Item) error {
		live, err := box.read(ctx, claim)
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

// Reset removes everything but the fixtures, so that a release can be installed afresh.
func (box *Sandbox) Reset(ctx context.Context) error {
	made := box.inventory.list(func(e entry) bool { return !e.fixture && !e.Foreign })
	if err := box.remove(ctx, made); err != nil {
		return err
	}
	for _, claim := range made {
		box.inventory.forget(claim)
	}
	box.standIn.Range(func(kind, _ any) bool {
		if _, served := box.addressOf(object.Ref{GroupKind: kind.(schema.GroupKind)}); !served {
			box.standIn.Delete(kind)
		}
		return true
	})
	// What is left are the claims that controllers made for StatefulSets.
	for _, namespace := range box.inventory.list(func(e entry) bool { return e.GroupVersionResource == namespaces && !e.Foreign }) {
		found, err := box.List(ctx, object.ClaimKind, namespace.Name, "")
		if err != nil {
			return err
		}
		for _, item := range found {
			claim := Item{GroupVersionResource: claims, Namespace: namespace.Name, Name: item.GetName()}
			if !box.inventory.has(claim.address()) {
				if err := box.delete(ctx, claim); err != nil {
					return err
				}
				box.inventory.forget(claim)
			}
		}
	}
	box.TakeRefusals()
	return nil
}

// Cleanup removes what another process claimed, and returns nil only once all of it is seen to be gone.
func (box *Sandbox) Cleanup(ctx context.Context, claimed []Item) error {
	for _, claim := range claimed {
		if claim.Foreign {
			return fmt.Errorf("%s %s was there before, and has been changed", claim.Resource, claim.Name)
		}
		box.track(claim, func(*entry) {})
	}
	return box.remove(ctx, box.inventory.list(func(entry) bool { return true }))
}

// StartCleanup asks for the removal of what another process claimed, without waiting for it: there is no time.
func (box *Sandbox) StartCleanup(ctx context.Context, claimed []Item) error {
	for _, claim := range claimed {
		box.track(claim, func(*entry) {})
	}
	return Each(box.inventory.list(func(e entry) bool { return !e.Foreign }), func(claim Item) error {
		if !box.RealPods() && Custom(schema.GroupKind{Group: claim.Group}) {
			_ = box.dropFinalizers(ctx, claim) // A trial may have left one. The object may also be gone.
		}
		if box.inventory.ownsNamespace(claim.Namespace) {
			return nil // The namespace takes it along.
		}
		_, err := box.requestDeletion(ctx, claim)
		return err
	})
}

// removalStage orders a wipe: what could veto a deletion goes first, and what holds others goes last.
func removalStage(claim Item) int {
	switch {
	case strings.HasPrefix(claim.Name, simulatedMark):
		return 4
	case claim.Group == "admissionregistration.k8s.io" || claim.Resource == "apiservices":
		return 0
	case claim.GroupResource() == claims.GroupResource() || claim.Resource == "persistentvolumes":
		return 2
	case claim.GroupResource() == crds.GroupResource() || claim.GroupResource() == namespaces.GroupResource():
		return 3
	}
	return 1
}

func (box *Sandbox) remove(ctx context.Context, all []Item) error {
	for stage := range 5 {
		batch := slices.DeleteFunc(slices.Clone(all), func(c Item) bool { return removalStage(c) != stage })
		if err := Each(batch, func(claim Item) error { return box.delete(ctx, claim) }); err != nil {
			return err
		}
	}
	// The aggregation controller writes by apply, so it can bring back a role that it has not yet seen go.
	if roles := slices.DeleteFunc(slices.Clone(all), func(c Item) bool { return c.Resource != "clusterroles" }); len(roles) > 1 {
		if box.aggregates.Load() {
			time.Sleep(aggregationLag)
		}
		if err := Each(roles, func(claim Item) error { return box.delete(ctx, claim) }); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(all, func(c Item) bool { return strings.HasSuffix(c.Resource, "admissionpolicies") && removalStage(c) == 0 }) {
		time.Sleep(policyRefresh)
	}
	return box.awaitUndiscovered(ctx, all)
}

func (box *Sandbox) requestDeletion(ctx context.Context, claim Item) (absent bool, err error) {
	background := metav1.DeletePropagationBackground
	err = box.clientFor(claim).Delete(ctx, claim.Name, metav1.DeleteOptions{PropagationPolicy: &background})
	if isAbsent(err) {
		return true, nil
	}
	return false, err
}

// delete returns once the object is gone. It removes finalizers that nothing else will:
// at once where no pod runs, and otherwise after their controller has had its time.
func (box *Sandbox) delete(ctx context.Context, claim Item) error {
	started := time.Now()
	var last error
	gone, err := Poll(ctx, 2*box.patience(), func() (bool, error) {
		var absent bool
		if absent, last = box.requestDeletion(ctx, claim); absent {
			return true, nil
		}
		live, err := box.read(ctx, claim)
		if live == nil {
			return true, err
		}
		if heldByPod(live) && (!box.RealPods() || time.Since(started) > box.patience()) {
			last = box.dropFinalizers(ctx, claim)
		}
		return false, box.Fault()
	})
	if err == nil && !gone {
		err = errors.Join(fmt.Errorf("%s %s cannot be removed", claim.Resource, claim.Name), last)
	}
	return err
}

func (box *Sandbox) dropFinalizers(ctx context.Context, claim Item) error {
	_, err := box.clientFor(claim).Patch(ctx, claim.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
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
	removed = slices.DeleteFunc(slices.Clone(removed), func(c Item) bool { return c.GroupResource() != crds.GroupResource() })
	if len(removed) == 0 {
		return nil
	}
	gone, err := Poll(ctx, box.patience(), func() (bool, error) {
		box.mapper.Reset()
		return !slices.ContainsFunc(removed, func(crd Item) bool {
			_, err := box.mapper.KindFor(schema.ParseGroupResource(crd.Name).WithVersion(""))
			return err == nil
		}), box.Fault()
	})
	if err == nil && !gone {
		err = errors.New("removed CRDs stay in discovery")
	}
	return err
}
