// Package tools builds the reconciler that a SPEC names.
package tools

import (
	"fmt"

	"github.com/driftgate/driftgate/internal/reconcile"
	"github.com/driftgate/driftgate/internal/reconcile/argocd"
	"github.com/driftgate/driftgate/internal/reconcile/flux"
	"github.com/driftgate/driftgate/internal/reconcile/helm"
	"github.com/driftgate/driftgate/internal/reconcile/kustomization"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/sandbox"
)

// New returns a reconciler that has installed nothing yet.
func New(box *sandbox.Sandbox, s spec.Spec) (reconcile.Reconciler, error) {
	switch s.Name {
	case spec.Helm3:
		return helm.V3(box, helm.OptionsOf(s)), nil
	case spec.Helm4:
		return helm.V4(box, helm.OptionsOf(s)), nil
	case spec.Flux:
		return flux.New(box, s)
	case spec.ArgoCD:
		return argocd.New(box, s), nil
	case spec.FluxKustomize:
		return kustomization.New(box, s)
	}
	return nil, fmt.Errorf("unknown reconciler %q", s.Name)
}
