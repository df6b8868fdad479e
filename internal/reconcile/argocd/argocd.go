// Package argocd is Argo CD v3.5.1 with one Application: automated sync, self-heal and prune.
//
// Argo CD's own engine cannot be linked beside this Kubernetes version. This package follows it step for
// step on the libraries that it uses: Helm 4, kubectl's apply, and Kubernetes' merging and defaulting.
package argocd

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/unit"
)

const (
	manager = "argocd-controller"
	// agent names the manager of the writes for which Argo CD gives none.
	agent      = "argocd-application-controller"
	trackingID = "argocd.argoproj.io/tracking-id"
)

// Reconciler is the application controller.
type Reconciler struct {
	sandbox *sandbox.Sandbox
	options options
	// converters holds the schema of each kind, until the next sync may change it.
	converters sync.Map

	settings          unit.ArgoSettings
	current, previous revision
	// tracked is every object and hook that has been synced and not pruned.
	tracked map[object.Ref]object.Manifest
	syncs   int
}

// options are the Application's.
type options struct {
	spec.Spec
	// migrated is the manager whose fields a server-side apply takes over first.
	migrated string
}

// revision is one render, which Argo CD caches until the source changes.
type revision struct {
	render.Output
	byRef map[object.Ref]object.Manifest
}

// New returns Argo CD with the options of a SPEC.
func New(box *sandbox.Sandbox, s spec.Spec) *Reconciler {
	return &Reconciler{sandbox: box, options: options{Spec: s, migrated: "kubectl-client-side-apply"}, tracked: map[object.Ref]object.Manifest{}}
}

// Inherit implements reconcile.Successor.
func (r *Reconciler) Inherit(previous reconcile.Reconciler) {
	if earlier, same := previous.(*Reconciler); same {
		r.current, r.tracked, r.syncs = earlier.current, earlier.tracked, earlier.syncs
	}
}

// Namespaces implements reconcile.Reconciler.
func (*Reconciler) Namespaces(render.Input, render.Output) []string { return nil }

// Adopt does nothing: Argo CD takes over any object that it finds.
func (*Reconciler) Adopt(render.Input, *unstructured.Unstructured) {}

// Install implements reconcile.Reconciler.
func (r *Reconciler) Install(ctx context.Context, in render.Input) error { return r.Upgrade(ctx, in) }

// Upgrade renders anew, and syncs if the Application is then out of sync.
func (r *Reconciler) Upgrade(ctx context.Context, in render.Input) error {
	next, err := r.render(ctx, in)
	if err != nil {
		return err
	}
	r.settings, r.previous, r.current = in.Argo, r.current, next
	if r.syncs > 0 {
		if inSync, err := r.inSync(ctx); inSync || err != nil {
			return err
		}
	}
	return r.sync(ctx)
}

// Rollback syncs the revision before.
func (r *Reconciler) Rollback(ctx context.Context) error {
	r.current = r.previous
	return r.sync(ctx)
}

func (r *Reconciler) render(ctx context.Context, in render.Input) (revision, error) {
	output, err := render.Offline(ctx, r.sandbox, in)
	if err != nil {
		return revision{}, err
	}
	var crds []object.Manifest
	if !in.Argo.SkipCRDs {
		if crds, err = in.CRDs(); err != nil {
			return revision{}, err
		}
	}
	all := slices.Concat(crds, output.All())
	next := revision{byRef: map[object.Ref]object.Manifest{}}
	for _, manifest := range all {
		r.place(manifest.Unstructured, in.Namespace, all)
		if ref := manifest.Ref(); ref.GroupKind != object.CRDKind {
			id := fmt.Sprintf("%s:%s/%s:%s/%s", cmp.Or(in.Argo.Name, in.Name), ref.Group, ref.Kind, cmp.Or(ref.Namespace, in.Namespace), ref.Name)
			object.SetMetadata(manifest.Unstructured, "annotations", trackingID, id)
		}
		if isHook(manifest.Unstructured) {
			next.Hooks = append(next.Hooks, manifest)
		} else {
			next.byRef[manifest.Ref()] = manifest // Of duplicates, the last wins.
		}
	}
	for _, ref := range object.Sorted(next.byRef) {
		next.Manifests = append(next.Manifests, next.byRef[ref])
	}
	return next, nil
}

// place also knows the scope of a kind whose CRD comes with the same sync.
func (r *Reconciler) place(obj *unstructured.Unstructured, namespace string, all []object.Manifest) {
	r.sandbox.Place(obj, namespace)
	if kind := object.RefOf(obj).GroupKind; sandbox.Custom(kind) && slices.ContainsFunc(all, func(crd object.Manifest) bool {
		return crd.Ref().GroupKind == object.CRDKind && sandbox.DefinedKind(crd.Unstructured) == kind && object.Text(crd.Object, "spec", "scope") == "Cluster"
	}) {
		obj.SetNamespace("")
	}
}

// inSync fails if one object cannot be compared: the Application is then Unknown, and nothing is synced.
func (r *Reconciler) inSync(ctx context.Context) (bool, error) {
	var mu sync.Mutex
	drift := len(r.surplus()) > 0
	err := sandbox.Each(r.current.Manifests, func(manifest object.Manifest) error {
		live, err := r.sandbox.Get(ctx, manifest.Unstructured)
		if err != nil {
			return err
		}
		round := r.compare(ctx, manifest.Unstructured, live, r.options)
		mu.Lock()
		defer mu.Unlock()
		drift = drift || round.Drift
		return round.Err
	})
	return !drift && err == nil, err
}

// Manifests implements reconcile.Reconciler.
func (r *Reconciler) Manifests() []object.Manifest { return r.current.Manifests }

// ServerSide implements reconcile.Reconciler.
func (r *Reconciler) ServerSide() bool { return r.options.ServerSideApply && !r.options.Replace }

// Correct is self-heal: a sync of the object if it is out of sync, with no hooks.
func (r *Reconciler) Correct(ctx context.Context, ref object.Ref) reconcile.Round {
	return r.heal(ctx, ref, r.options, r.settings.NoSelfHeal)
}

func (r *Reconciler) heal(ctx context.Context, ref object.Ref, o options, leave bool) reconcile.Round {
	desired, live, err := r.pair(ctx, ref)
	if err != nil {
		return reconcile.Round{Err: err}
	}
	round := r.compare(ctx, desired, live, o)
	round.Left = round.Drift && leave
	if round.Drift && !leave {
		round.Err = r.send(ctx, desired, live, o)
	}
	return round
}

// Resend implements reconcile.Reconciler.
func (r *Reconciler) Resend(ctx context.Context, ref object.Ref) error {
	return r.resend(ctx, ref, r.options)
}

func (r *Reconciler) resend(ctx context.Context, ref object.Ref, o options) error {
	desired, live, err := r.pair(ctx, ref)
	if err != nil {
		return err
	}
	return r.send(ctx, desired, live, o)
}

func (r *Reconciler) pair(ctx context.Context, ref object.Ref) (desired, live *unstructured.Unstructured, err error) {
	manifest, found := r.current.byRef[ref]
	if !found {
		return nil, nil, fmt.Errorf("%s is not in the Application", ref)
	}
	live, err = r.sandbox.Get(ctx, manifest.Unstructured)
	return manifest.Unstructured, live, err
}

// Remedies implements reconcile.Reconciler. Self-heal acts only on drift that Argo CD sees,
// so each setting is tried by itself, and then with a sync that someone starts.
func (r *Reconciler) Remedies(_ object.Ref, editor string) []reconcile.Remedy {
	var remedies []reconcile.Remedy
	add := func(setting, tradeOff string, o options) {
		remedies = append(remedies, reconcile.Remedy{
			Setting: setting, TradeOff: tradeOff,
			Correct: func(ctx context.Context, ref object.Ref) reconcile.Round { return r.heal(ctx, ref, o, false) },
		}, reconcile.Remedy{
			Setting: setting + ", and a sync started by hand", TradeOff: tradeOff,
			Correct: func(ctx context.Context, ref object.Ref) reconcile.Round {
				return reconcile.Round{Err: r.resend(ctx, ref, o)}
			},
		})
	}
	if r.ServerSide() {
		migrating := r.options
		migrating.migrated = editor
		add("Application annotation argocd.argoproj.io/client-side-apply-migration-manager: "+editor,
			"the annotation takes only one field manager, and each sync reverts every change made by "+editor, migrating)
	}
	replacing := r.options
	replacing.Replace = true
	add("sync option Replace=true", reconcile.ReplaceTradeOff, replacing)
	return remedies
}

// Keeps implements reconcile.Reconciler.
func (r *Reconciler) Keeps(live *unstructured.Unstructured) bool {
	return spared(live) || r.settings.NoPrune || refusesPrune(live)
}
