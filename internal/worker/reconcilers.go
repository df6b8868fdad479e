package worker

import (
	"fmt"

	"github.com/driftgate/driftgate/internal/lease"
	"github.com/driftgate/driftgate/internal/reconcile"
	"github.com/driftgate/driftgate/internal/reconcile/argocd"
	"github.com/driftgate/driftgate/internal/reconcile/flux"
	"github.com/driftgate/driftgate/internal/reconcile/helm"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
)

// NewReconciler returns the reconciler that a SPEC names.
func NewReconciler(l *lease.Lease, s spec.Spec) (reconcile.Reconciler, error) {
	switch s.Name {
	case spec.Helm3:
		return helm.V3(l, helm.OptionsOf(s)), nil
	case spec.Helm4:
		return helm.V4(l, helm.OptionsOf(s)), nil
	case spec.Flux:
		return flux.New(l, s)
	case spec.ArgoCD:
		return argocd.New(l, s), nil
	}
	return nil, fmt.Errorf("unknown reconciler %q", s.Name)
}
