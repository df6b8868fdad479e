package sandbox

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
)

// Apply installs the manifests of a prerequisite, CRDs first. A CRD or namespace that the cluster had is left as it is.
func (box *Sandbox) Apply(ctx context.Context, manifests []object.Manifest, namespace string) error {
	first := func(m object.Manifest) bool { return holdsOthers(m.Unstructured) }
	var applied []*unstructured.Unstructured
	for _, manifest := range manifests {
		if first(manifest) {
			manifest.SetNamespace("")
			box.usedKinds.Store(object.DefinedKind(manifest.Unstructured), true)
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
