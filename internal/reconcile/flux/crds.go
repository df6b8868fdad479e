package flux

import (
	"context"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/source/render"
)

// applyCRDs sends crds/, which helm-controller does itself, and on upgrades too. It drops other kinds.
func (r *Reconciler) applyCRDs(ctx context.Context, in render.Input, policy helmv2.CRDsPolicy, serverSide bool) error {
	if policy == helmv2.Skip {
		return nil
	}
	manifests, err := in.CRDs()
	if err != nil {
		return err
	}
	settings := named(in)
	for _, crd := range manifests {
		if crd.Ref().GroupKind != object.CRDKind {
			continue
		}
		crd.SetNamespace("")
		object.SetMetadata(crd.Unstructured, "labels", helmv2.GroupVersion.Group+"/name", settings.Name)
		object.SetMetadata(crd.Unstructured, "labels", helmv2.GroupVersion.Group+"/namespace", settings.Namespace)
		if err := r.sendCRD(ctx, crd, policy, serverSide); err != nil {
			return fmt.Errorf("failed to apply CustomResourceDefinition %s: %w", crd.GetName(), err)
		}
	}
	return r.sandbox.AwaitCRDs(ctx, object.Objects(manifests))
}

func (r *Reconciler) sendCRD(ctx context.Context, crd object.Manifest, policy helmv2.CRDsPolicy, serverSide bool) error {
	if serverSide {
		return r.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(crd.Unstructured), client.FieldOwner(manager), client.ForceOwnership)
	}
	err := r.client.Create(ctx, crd.DeepCopy())
	if !apierrors.IsAlreadyExists(err) {
		return err
	}
	live, err := r.sandbox.Get(ctx, crd.Unstructured)
	if live == nil || policy != helmv2.CreateReplace {
		return err
	}
	crd.SetResourceVersion(live.GetResourceVersion())
	return r.client.Update(ctx, crd.Unstructured)
}
