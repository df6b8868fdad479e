// Package flux is Flux's helm-controller v1.6.2: Helm 4 for releases, and fluxcd/pkg/ssa for drift.
package flux

import (
	"cmp"
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile"
	"github.com/driftgate/driftgate/internal/reconcile/helm"
	"github.com/driftgate/driftgate/internal/reconcile/postrender"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/unit"
)

const manager = "helm-controller"

// named returns the release's settings, with a HelmRelease named after the release if there is none.
func named(in render.Input) unit.FluxSettings {
	settings := in.Flux
	settings.Name, settings.Namespace = cmp.Or(settings.Name, in.Name), cmp.Or(settings.Namespace, in.Namespace)
	return settings
}

// Reconciler is helm-controller with one HelmRelease.
type Reconciler struct {
	*helm.Reconciler
	sandbox    *sandbox.Sandbox
	spec       spec.Spec
	client     client.Client
	controller *helm.Controller
}

// New returns helm-controller with the options of a SPEC.
func New(box *sandbox.Sandbox, s spec.Spec) (*Reconciler, error) {
	c, err := box.ControllerClient(manager)
	if err != nil {
		return nil, err
	}
	r := &Reconciler{sandbox: box, spec: s, client: c}
	r.controller = &helm.Controller{Manager: manager, PostRender: postRender, ApplyCRDs: r.applyCRDs}
	r.Reconciler = helm.V4(box, helm.Options{Controller: r.controller, ClientSide: s.ClientSide, Replace: s.Replace})
	return r, nil
}

func postRender(in render.Input, manifests []byte) ([]byte, error) {
	return postrender.Flux(named(in), manifests)
}

// Correct is drift detection and correction or, where that is off, the next upgrade.
func (r *Reconciler) Correct(ctx context.Context, ref object.Ref) reconcile.Round {
	if r.spec.Mode == spec.ModeDisabled {
		return r.Reconciler.Correct(ctx, ref)
	}
	return r.correctDrift(ctx, ref, r.spec.Mode, r.spec.OverrideManagers)
}

// Remedies implements reconcile.Reconciler.
func (r *Reconciler) Remedies(_ object.Ref, editor string) []reconcile.Remedy {
	override := "helm-controller flag --override-manager=" + editor
	if r.spec.Mode != spec.ModeEnabled {
		override = "spec.driftDetection.mode: enabled, and " + override
	}
	upgradeWith := func(o helm.Options) func(context.Context, object.Ref) reconcile.Round {
		return func(ctx context.Context, ref object.Ref) reconcile.Round {
			return reconcile.Round{Err: r.ResendWith(ctx, ref, o)}
		}
	}
	return []reconcile.Remedy{{
		Setting:  override,
		TradeOff: "the flag applies to every HelmRelease that the controller manages, and reverts every change made by the field manager " + editor,
		Correct: func(ctx context.Context, ref object.Ref) reconcile.Round {
			return r.correctDrift(ctx, ref, spec.ModeEnabled, []string{editor})
		},
	}, {
		Setting:  "a Helm upgrade: change a value or the chart version",
		TradeOff: "it is not automatic: someone has to notice the drift and start the upgrade",
		Correct:  upgradeWith(helm.Options{Controller: r.controller, ClientSide: r.spec.ClientSide}),
	}, {
		Setting:  "an upgrade with spec.upgrade.serverSideApply: disabled and force: true",
		TradeOff: reconcile.ReplaceTradeOff,
		Correct:  upgradeWith(helm.Options{Controller: r.controller, ClientSide: true, Replace: true}),
	}}
}
