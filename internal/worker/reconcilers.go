package worker

import (
	"github.com/driftgate/driftgate/internal/lease"
	"github.com/driftgate/driftgate/internal/reconcile"
	"github.com/driftgate/driftgate/internal/reconcile/argocd"
	"github.com/driftgate/driftgate/internal/reconcile/flux"
	"github.com/driftgate/driftgate/internal/reconcile/helm"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
)

var reconcilers = map[spec.Name]func(*lease.Lease, spec.Spec) (reconcile.Reconciler, error){
	spec.Helm3: func(l *lease.Lease, s spec.Spec) (reconcile.Reconciler, error) {
		return helm.V3(l, helm.OptionsOf(s)), nil
	},
	spec.Helm4: func(l *lease.Lease, s spec.Spec) (reconcile.Reconciler, error) {
		return helm.V4(l, helm.OptionsOf(s)), nil
	},
	spec.Flux:   func(l *lease.Lease, s spec.Spec) (reconcile.Reconciler, error) { return flux.New(l, s) },
	spec.ArgoCD: func(l *lease.Lease, s spec.Spec) (reconcile.Reconciler, error) { return argocd.New(l, s), nil },
}

// NewReconciler returns the reconciler that a SPEC names.
func NewReconciler(l *lease.Lease, s spec.Spec) (reconcile.Reconciler, error) {
	return reconcilers[s.Name](l, s)
}
