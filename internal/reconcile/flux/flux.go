// Package flux is Flux's helm-controller v1.6.2: Helm 4 for releases, and fluxcd/pkg/ssa for drift.
package flux

import (
	"cmp"
	"context"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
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

var controller = &helm.Controller{
	Manager:    manager,
	PostRender: func(in render.Input, manifests []byte) ([]byte, error) { return postrender.Flux(named(in), manifests) },
}

// named returns the release's settings, with a HelmRelease named after the release if there is none.
func named(in render.Input) unit.FluxSettings {
	settings := in.Flux
	settings.Name, settings.Namespace = cmp.Or(settings.Name, in.Name), cmp.Or(settings.Namespace, in.Namespace)
	return settings
}

// Reconciler is helm-controller with one HelmRelease.
type Reconciler struct {
	*helm.Reconciler
	sandbox *sandbox.Sandbox
	spec    spec.Spec
	client  client.Client
	ignore  []helmv2.IgnoreRule
}

// New returns helm-controller with the options of a SPEC.
func New(box *sandbox.Sandbox, s spec.Spec) (*Reconciler, error) {
	config := box.Config(manager)
	mapper, err := box.Getter(config).ToRESTMapper()
	if err != nil {
		return nil, err
	}
	c, err := client.New(config, client.Options{Mapper: mapper})
	if err != nil {
		return nil, err
	}
	options := helm.Options{Controller: controller, ForceConflicts: true, ClientSide: s.ClientSide, Replace: s.Replace}
	return &Reconciler{Reconciler: helm.V4(box, options), sandbox: box, spec: s, client: c}, nil
}

// Install implements reconcile.Reconciler.
func (r *Reconciler) Install(ctx context.Context, in render.Input) error {
	policy := in.Flux.Install.CRDs
	if policy == "" && in.Flux.Install.SkipCRDs { //nolint:staticcheck // HelmReleases still use it.
		policy = helmv2.Skip
	}
	return r.release(ctx, in, policy, r.Reconciler.Install)
}

// Upgrade implements reconcile.Reconciler.
func (r *Reconciler) Upgrade(ctx context.Context, in render.Input) error {
	return r.release(ctx, in, in.Flux.Upgrade.CRDs, r.Reconciler.Upgrade)
}

func (r *Reconciler) release(ctx context.Context, in render.Input, policy helmv2.CRDsPolicy, action func(context.Context, render.Input) error) error {
	r.ignore = in.Flux.Ignore
	if policy != helmv2.Skip {
		if err := r.applyCRDs(ctx, in, policy); err != nil {
			return err
		}
	}
	return action(ctx, in)
}

// applyCRDs sends crds/, which helm-controller does itself, and on upgrades too. It drops other kinds.
func (r *Reconciler) applyCRDs(ctx context.Context, in render.Input, policy helmv2.CRDsPolicy) error {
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
		if err := r.sendCRD(ctx, crd, policy); err != nil {
			return fmt.Errorf("failed to apply CustomResourceDefinition %s: %w", crd.GetName(), err)
		}
	}
	return r.sandbox.AwaitCRDs(ctx, object.Objects(manifests))
}

func (r *Reconciler) sendCRD(ctx context.Context, crd object.Manifest, policy helmv2.CRDsPolicy) error {
	if !r.spec.ClientSide {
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
		Correct:  upgradeWith(helm.Options{Controller: controller, ClientSide: r.spec.ClientSide}),
	}, {
		Setting:  "an upgrade with spec.upgrade.serverSideApply: disabled and force: true",
		TradeOff: reconcile.ReplaceTradeOff,
		Correct:  upgradeWith(helm.Options{Controller: controller, ClientSide: true, Replace: true}),
	}}
}
