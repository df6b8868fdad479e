// Package helm is Helm 3 and Helm 4, through their SDKs. Flux builds on it.
package helm

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/source/render"
)

// Manager is the field manager of the helm program.
const Manager = "helm"

// Options are those of Helm's actions. The zero value is the helm program's defaults.
type Options struct {
	Replace        bool
	ForceConflicts bool
	ClientSide     bool
	// Controller is set when helm-controller, not the helm program, drives Helm 4.
	Controller *Controller
}

// OptionsOf returns the options that a SPEC sets.
func OptionsOf(s spec.Spec) Options {
	return Options{Replace: s.Replace, ForceConflicts: s.ForceConflicts, ClientSide: s.ClientSide}
}

// sdk is what differs between the two Helms.
type sdk interface {
	// install and upgrade return the rendered manifest, if it came to that, even with an error.
	install(context.Context, render.Input, Options) (revision, error)
	upgrade(ctx context.Context, in render.Input, o Options, dryRun bool) (revision, error)
	rollback(context.Context, render.Input, Options) error
	uninstall(context.Context, render.Input, Options) error
	// update is the step of an upgrade that sends one object.
	update(original, target *resource.Info, o Options, serverSide bool) error
	remedies() []remedy
}

type revision struct {
	manifest   string
	serverSide bool
}

type remedy struct {
	setting, tradeOff string
	options           Options
}

// Reconciler corrects by upgrading.
type Reconciler struct {
	sandbox *sandbox.Sandbox
	sdk     sdk
	options Options

	state
	// previous is the state before the last upgrade.
	previous state
}

// state is one revision of the release.
type state struct {
	input      render.Input
	manifests  []object.Manifest
	stored     map[object.Ref]object.Manifest
	serverSide bool
}

// Inherit implements reconcile.Successor. The release itself is in the cluster; this is for Manifests after a rollback.
func (r *Reconciler) Inherit(previous reconcile.Reconciler) {
	if earlier, isHelm := previous.(interface{ lastState() state }); isHelm {
		r.previous = earlier.lastState()
	}
}

func (r *Reconciler) lastState() state { return r.state }

// V3 returns Helm 3.
func V3(box *sandbox.Sandbox, o Options) *Reconciler {
	return &Reconciler{sandbox: box, sdk: v3{box}, options: o}
}

// V4 returns Helm 4.
func V4(box *sandbox.Sandbox, o Options) *Reconciler {
	return &Reconciler{sandbox: box, sdk: v4{box}, options: o}
}

// Namespaces implements reconcile.Reconciler.
func (*Reconciler) Namespaces(render.Input, render.Output) []string { return nil }

// Adopt sets the label and the annotations without which Helm refuses an object that exists.
func (*Reconciler) Adopt(in render.Input, obj *unstructured.Unstructured) {
	object.MarkForHelm(obj, in.Name, in.Namespace)
}

// Install is helm install.
func (r *Reconciler) Install(ctx context.Context, in render.Input) error {
	rendered, err := r.sdk.install(ctx, in, r.options)
	return r.remember(ctx, in, rendered, err)
}

var errNoRelease = errors.New("no release")

// Upgrade is helm upgrade --install.
func (r *Reconciler) Upgrade(ctx context.Context, in render.Input) error {
	if r.stored != nil {
		r.previous = r.state
	}
	rendered, err := r.sdk.upgrade(ctx, in, r.options, false)
	if errors.Is(err, errNoRelease) {
		return r.Install(ctx, in)
	}
	return r.remember(ctx, in, rendered, err)
}

func (r *Reconciler) remember(ctx context.Context, in render.Input, rendered revision, failure error) error {
	r.input = in
	if failure != nil && rendered.manifest == "" {
		return failure
	}
	templates, err := render.Place(r.sandbox, in.Namespace, rendered.manifest, in.Release.Chart.Name)
	if err != nil {
		return cmp.Or(failure, err)
	}
	crds, err := in.CRDs()
	if err != nil {
		return cmp.Or(failure, err)
	}
	for _, crd := range crds {
		r.sandbox.Place(crd.Unstructured, in.Namespace)
	}
	r.manifests, r.serverSide = slices.Concat(crds, templates), rendered.serverSide
	r.stored = make(map[object.Ref]object.Manifest, len(templates))
	for _, manifest := range templates {
		r.stored[manifest.Ref()] = manifest
	}
	if failure != nil {
		return failure
	}
	return r.sandbox.AwaitCRDs(ctx, object.Objects(templates))
}

// Rollback is helm rollback.
func (r *Reconciler) Rollback(ctx context.Context) error {
	if err := r.sdk.rollback(ctx, r.input, r.options); err != nil {
		return err
	}
	r.state, r.previous = r.previous, r.state
	return nil
}

// Uninstall is helm uninstall.
func (r *Reconciler) Uninstall(ctx context.Context) error {
	return r.sdk.uninstall(ctx, r.input, r.options)
}

// Manifests implements reconcile.Reconciler.
func (r *Reconciler) Manifests() []object.Manifest { return r.manifests }

// ServerSide implements reconcile.Reconciler.
func (r *Reconciler) ServerSide() bool { return r.serverSide }

// Correct is the object's part of an upgrade that changes nothing.
func (r *Reconciler) Correct(ctx context.Context, ref object.Ref) reconcile.Round {
	return reconcile.Round{Err: r.Resend(ctx, ref)}
}

// Resend implements reconcile.Reconciler.
func (r *Reconciler) Resend(ctx context.Context, ref object.Ref) error {
	return r.ResendWith(ctx, ref, r.options)
}

// ResendWith is Resend under other options.
func (r *Reconciler) ResendWith(ctx context.Context, ref object.Ref, o Options) error {
	stored, found := r.stored[ref]
	if !found {
		return nil // An upgrade leaves crds/ alone.
	}
	wanted, err := r.rerender(ctx, stored)
	if err != nil || wanted == nil {
		return err
	}
	original, err := r.sandbox.Info(stored.Unstructured, o.manager())
	if err != nil {
		return err
	}
	target, err := r.sandbox.Info(wanted, o.manager())
	if err != nil {
		return err
	}
	object.MarkForHelm(target.Object.(*unstructured.Unstructured), r.input.Name, r.input.Namespace)
	return r.sdk.update(original, target, o, r.serverSide && !o.ClientSide)
}

// rerender returns what an upgrade would now render for the object. That is what is stored,
// unless a template looks the object up, and so may build on an edit to it.
func (r *Reconciler) rerender(ctx context.Context, stored object.Manifest) (*unstructured.Unstructured, error) {
	if !r.sandbox.LookedUp(stored.Ref()) {
		return stored.Unstructured, nil
	}
	rendered, err := r.sdk.upgrade(ctx, r.input, r.options, true)
	if err != nil {
		return nil, err
	}
	manifests, err := render.Place(r.sandbox, r.input.Namespace, rendered.manifest, stored.Source)
	for _, manifest := range manifests {
		if manifest.Ref() == stored.Ref() {
			return manifest.Unstructured, nil
		}
	}
	return nil, err
}

// Stored returns the object as the release's manifest has it, with Helm's marks, or nil.
func (r *Reconciler) Stored(ref object.Ref) *unstructured.Unstructured {
	stored, found := r.stored[ref]
	if !found {
		return nil
	}
	marked := stored.DeepCopy()
	object.MarkForHelm(marked, r.input.Name, r.input.Namespace)
	return marked
}

// Remedies implements reconcile.Reconciler.
func (r *Reconciler) Remedies(object.Ref, string) []reconcile.Remedy {
	var remedies []reconcile.Remedy
	for _, candidate := range r.sdk.remedies() {
		if candidate.options == r.options || candidate.options.ForceConflicts && !r.serverSide {
			continue
		}
		remedies = append(remedies, reconcile.Remedy{
			Setting: candidate.setting, TradeOff: candidate.tradeOff,
			Correct: func(ctx context.Context, ref object.Ref) reconcile.Round {
				return reconcile.Round{Err: r.ResendWith(ctx, ref, candidate.options)}
			},
		})
	}
	return remedies
}

// Ignores is false: Helm has no ignore rules.
func (*Reconciler) Ignores(context.Context, *unstructured.Unstructured, *unstructured.Unstructured) bool {
	return false
}

// Keeps implements reconcile.Reconciler.
func (r *Reconciler) Keeps(live *unstructured.Unstructured) bool {
	history := r.options.Controller != nil && r.input.Flux.Uninstall.KeepHistory && sandbox.IsReleaseRecord(live)
	return history || strings.EqualFold(strings.TrimSpace(object.Annotation(live, "helm.sh/resource-policy")), "keep")
}

func (o Options) manager() string {
	if o.Controller != nil {
		return o.Controller.Manager
	}
	return Manager
}
