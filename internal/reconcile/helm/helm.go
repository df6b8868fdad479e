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
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/source/render"
)

// sdk is what differs between the two Helms.
type sdk interface {
	// install and upgrade return the rendered manifest, if it came to that, even with an error.
	install(context.Context, render.Input, Options) (revision, error)
	upgrade(ctx context.Context, in render.Input, o Options, dryRun bool) (revision, error)
	rollback(ctx context.Context, in render.Input, o Options, to revision) error
	// uninstall is told whether it deletes the release's own namespace.
	uninstall(ctx context.Context, in render.Input, o Options, ownNamespace bool) error
	// update is the step of an upgrade that sends one object.
	update(original, target *resource.Info, o Options, m method) error
	remedies() []remedy
}

type revision struct {
	number     int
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
	// previous is the last state that was deployed before this one.
	previous state
}

// state is one revision of the release.
type state struct {
	input     render.Input
	manifests []object.Manifest
	stored    map[object.Ref]object.Manifest
	revision  revision
	deployed  bool
}

// Inherit implements reconcile.Successor. The release itself is in the cluster; this is for a rollback.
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
	if r.deployed {
		r.previous = r.state
	}
	rendered, err := r.sdk.upgrade(ctx, in, r.options, false)
	if errors.Is(err, errNoRelease) {
		return r.Install(ctx, in)
	}
	return r.remember(ctx, in, rendered, err)
}

func (r *Reconciler) remember(ctx context.Context, in render.Input, rendered revision, failure error) error {
	r.input, r.deployed = in, failure == nil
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
	r.manifests, r.revision = slices.Concat(crds, templates), rendered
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
	if !r.previous.deployed {
		return errors.New("the release has no earlier revision to roll back to")
	}
	if err := r.sdk.rollback(ctx, r.input, r.options, r.previous.revision); err != nil {
		return err
	}
	r.state, r.previous = r.previous, r.state
	return nil
}

// Uninstall is helm uninstall.
func (r *Reconciler) Uninstall(ctx context.Context) error {
	_, ownNamespace := r.stored[object.Ref{GroupKind: object.NamespaceKind, Name: r.input.Namespace}]
	return r.sdk.uninstall(ctx, r.input, r.options, ownNamespace)
}

// Input is what the release was last made from.
func (r *Reconciler) Input() render.Input { return r.input }

// Manifests implements reconcile.Reconciler.
func (r *Reconciler) Manifests() []object.Manifest { return r.manifests }

// ServerSide implements reconcile.Reconciler.
func (r *Reconciler) ServerSide() bool { return r.revision.serverSide }

// Ignores is false: Helm has no ignore rules.
func (*Reconciler) Ignores(context.Context, *unstructured.Unstructured, *unstructured.Unstructured) bool {
	return false
}

// Keeps implements reconcile.Reconciler.
func (r *Reconciler) Keeps(live *unstructured.Unstructured) bool {
	history := r.options.Controller != nil && r.input.Flux.Uninstall.KeepHistory && sandbox.IsReleaseRecord(live)
	return history || strings.EqualFold(strings.TrimSpace(object.Annotation(live, "helm.sh/resource-policy")), "keep")
}
