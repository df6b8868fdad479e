package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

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
	err := Each(box.inventory.list(func(e entry) bool { return !e.Foreign && !isPodBan(e.Item) }), func(item Item) error {
		if !box.RealPods() && Custom(schema.GroupKind{Group: item.Group}) {
			_ = box.dropFinalizers(ctx, item) // A trial may have left one. The object may also be gone.
		}
		if box.inventory.ownsNamespace(item.Namespace) {
			return nil // The namespace takes it along.
		}
		_, err := box.requestDeletion(ctx, item)
		return err
	})
	if err != nil {
		return err // A workload may be left, so its pods stay banned.
	}
	return Each(box.inventory.list(func(e entry) bool { return isPodBan(e.Item) }), func(item Item) error {
		_, err := box.requestDeletion(ctx, item)
		return err
	})
}

// The stages of a cleanup, in order.
const (
	// stageVetoes has what could refuse or hold up a deletion.
	stageVetoes = iota
	stageObjects
	// stageVolumes has what pods hold on to.
	stageVolumes
	// stageHolders has what cannot go before others have gone.
	stageHolders
	stagePodBans
	stages
)

func removalStage(item Item) int {
	switch {
	case isPodBan(item):
		return stagePodBans
	case item.Group == podBanPolicies.Group || item.Group == aggregatorGroup:
		return stageVetoes
	case item.GroupResource() == pvcs.GroupResource() || item.Resource == "persistentvolumes":
		return stageVolumes
	case item.GroupResource() == crds.GroupResource() || item.GroupResource() == namespaces.GroupResource():
		return stageHolders
	}
	return stageObjects
}

func (box *Sandbox) remove(ctx context.Context, all []Item) error {
	for stage := range stages {
		batch := slices.DeleteFunc(slices.Clone(all), func(item Item) bool { return removalStage(item) != stage })
		if err := Each(batch, func(item Item) error { return box.delete(ctx, item) }); err != nil {
			return err
		}
	}
	// The aggregation controller writes by apply, so it can bring back a role that it has not yet seen go.
	if roles := slices.DeleteFunc(slices.Clone(all), func(item Item) bool { return !item.Aggregated }); len(roles) > 0 {
		time.Sleep(aggregationLag)
		if err := Each(roles, func(item Item) error { return box.delete(ctx, item) }); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(all, func(item Item) bool {
		return strings.HasSuffix(item.Resource, "admissionpolicies") && !isPodBan(item)
	}) {
		time.Sleep(policyRefresh)
	}
	return box.awaitUndiscovered(ctx, all)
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
