package lease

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
func (l *Lease) Remaining(ctx context.Context) ([]*unstructured.Unstructured, error) {
	var remaining []*unstructured.Unstructured
	var mu sync.Mutex
	err := Each(l.ledger.list(func(e entry) bool { return e.created && !e.fixture }), func(claim Claim) error {
		live, err := l.read(ctx, claim)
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
func (l *Lease) Reset(ctx context.Context) error {
	made := l.ledger.list(func(e entry) bool { return !e.fixture && !e.Foreign })
	if err := l.remove(ctx, made); err != nil {
		return err
	}
	for _, claim := range made {
		l.ledger.forget(claim)
	}
	l.standIn.Range(func(kind, _ any) bool {
		if _, served := l.addressOf(object.Ref{GroupKind: kind.(schema.GroupKind)}); !served {
			l.standIn.Delete(kind)
		}
		return true
	})
	// What is left are the claims that controllers made for StatefulSets.
	for _, namespace := range l.ledger.list(func(e entry) bool { return e.GroupVersionResource == namespaces && !e.Foreign }) {
		found, err := l.List(ctx, object.ClaimKind, namespace.Name, "")
		if err != nil {
			return err
		}
		for _, item := range found {
			claim := Claim{GroupVersionResource: claims, Namespace: namespace.Name, Name: item.GetName()}
			if !l.ledger.has(claim.address()) {
				if err := l.delete(ctx, claim); err != nil {
					return err
				}
				l.ledger.forget(claim)
			}
		}
	}
	l.TakeRefusals()
	return nil
}

// Wipe removes what another process claimed, and returns nil only once all of it is seen to be gone.
func (l *Lease) Wipe(ctx context.Context, claimed []Claim) error {
	for _, claim := range claimed {
		if claim.Foreign {
			return fmt.Errorf("%s %s was there before, and has been changed", claim.Resource, claim.Name)
		}
		l.claim(claim, func(*entry) {})
	}
	return l.remove(ctx, l.ledger.list(func(entry) bool { return true }))
}

// Abandon asks for the removal of what another process claimed, without waiting for it: there is no time.
func (l *Lease) Abandon(ctx context.Context, claimed []Claim) error {
	for _, claim := range claimed {
		l.claim(claim, func(*entry) {})
	}
	return Each(l.ledger.list(func(e entry) bool { return !e.Foreign }), func(claim Claim) error {
		if !l.RealPods() && Custom(schema.GroupKind{Group: claim.Group}) {
			_ = l.dropFinalizers(ctx, claim) // A trial may have left one. The object may also be gone.
		}
		if l.ledger.ownsNamespace(claim.Namespace) {
			return nil // The namespace takes it along.
		}
		_, err := l.requestDeletion(ctx, claim)
		return err
	})
}

// removalStage orders a wipe: what could veto a deletion goes first, and what holds others goes last.
func removalStage(claim Claim) int {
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

func (l *Lease) remove(ctx context.Context, all []Claim) error {
	for stage := range 5 {
		batch := slices.DeleteFunc(slices.Clone(all), func(c Claim) bool { return removalStage(c) != stage })
		if err := Each(batch, func(claim Claim) error { return l.delete(ctx, claim) }); err != nil {
			return err
		}
	}
	// The aggregation controller writes by apply, so it can bring back a role that it has not yet seen go.
	if roles := slices.DeleteFunc(slices.Clone(all), func(c Claim) bool { return c.Resource != "clusterroles" }); len(roles) > 1 {
		if l.aggregates.Load() {
			time.Sleep(aggregationLag)
		}
		if err := Each(roles, func(claim Claim) error { return l.delete(ctx, claim) }); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(all, func(c Claim) bool { return strings.HasSuffix(c.Resource, "admissionpolicies") && removalStage(c) == 0 }) {
		time.Sleep(policyRefresh)
	}
	return l.awaitUndiscovered(ctx, all)
}

func (l *Lease) requestDeletion(ctx context.Context, claim Claim) (absent bool, err error) {
	background := metav1.DeletePropagationBackground
	err = l.clientFor(claim).Delete(ctx, claim.Name, metav1.DeleteOptions{PropagationPolicy: &background})
	if isAbsent(err) {
		return true, nil
	}
	return false, err
}

// delete returns once the object is gone. It removes finalizers that nothing else will:
// at once where no pod runs, and otherwise after their controller has had its time.
func (l *Lease) delete(ctx context.Context, claim Claim) error {
	started := time.Now()
	var last error
	gone, err := Poll(ctx, 2*l.patience(), func() (bool, error) {
		var absent bool
		if absent, last = l.requestDeletion(ctx, claim); absent {
			return true, nil
		}
		live, err := l.read(ctx, claim)
		if live == nil {
			return true, err
		}
		if heldByPod(live) && (!l.RealPods() || time.Since(started) > l.patience()) {
			last = l.dropFinalizers(ctx, claim)
		}
		return false, l.Fault()
	})
	if err == nil && !gone {
		err = errors.Join(fmt.Errorf("%s %s cannot be removed", claim.Resource, claim.Name), last)
	}
	return err
}

func (l *Lease) dropFinalizers(ctx context.Context, claim Claim) error {
	_, err := l.clientFor(claim).Patch(ctx, claim.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
	return err
}

// Delete removes a live object whatever its finalizers, and returns once it is gone.
func (l *Lease) Delete(ctx context.Context, obj *unstructured.Unstructured) error {
	mapping, err := l.mapping(obj)
	if err != nil {
		return err
	}
	return l.delete(ctx, Claim{GroupVersionResource: mapping.Resource, Namespace: obj.GetNamespace(), Name: obj.GetName()})
}

// awaitUndiscovered waits until removed CRDs have left discovery, where the next render would see them.
func (l *Lease) awaitUndiscovered(ctx context.Context, removed []Claim) error {
	removed = slices.DeleteFunc(slices.Clone(removed), func(c Claim) bool { return c.GroupResource() != crds.GroupResource() })
	if len(removed) == 0 {
		return nil
	}
	gone, err := Poll(ctx, l.patience(), func() (bool, error) {
		l.mapper.Reset()
		return !slices.ContainsFunc(removed, func(crd Claim) bool {
			_, err := l.mapper.KindFor(schema.ParseGroupResource(crd.Name).WithVersion(""))
			return err == nil
		}), l.Fault()
	})
	if err == nil && !gone {
		err = errors.New("removed CRDs stay in discovery")
	}
	return err
}
