// Package argocd is Argo CD v3.5.1 with one Application: automated sync, self-heal and prune.
//
// Argo CD's own engine cannot be linked beside this Kubernetes version. This package follows it step for
// step on the libraries that it uses: Helm 4, kubectl's apply, and Kubernetes' merging and defaulting.
package argocd

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/source/render"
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

	current revision
	// synced is the last revision that was deployed, and previous the one that a rollback returns to.
	synced, previous *revision
	// tracked is every object and hook that has been synced and not pruned.
	tracked map[object.Ref]object.Manifest
	syncs   int
	notes   []string
}

// New returns Argo CD with the options of a SPEC.
func New(box *sandbox.Sandbox, s spec.Spec) *Reconciler {
	return &Reconciler{sandbox: box, options: options{Spec: s}, tracked: map[object.Ref]object.Manifest{}}
}

// Inherit implements reconcile.Successor.
func (r *Reconciler) Inherit(previous reconcile.Reconciler) {
	if earlier, same := previous.(*Reconciler); same {
		r.current, r.synced, r.tracked, r.syncs = earlier.current, earlier.synced, earlier.tracked, earlier.syncs
	}
}

// Namespaces implements reconcile.Reconciler.
func (*Reconciler) Namespaces(render.Input, render.Output) []string { return nil }

// Adopt leaves the object's labels and annotations to the first sync, so that Argo CD alone owns them.
func (*Reconciler) Adopt(_ render.Input, obj *unstructured.Unstructured) {
	obj.SetLabels(nil)
	obj.SetAnnotations(nil)
}

// Install implements reconcile.Reconciler.
func (r *Reconciler) Install(ctx context.Context, in render.Input) error { return r.Upgrade(ctx, in) }

// Upgrade renders anew, and syncs if the Application is then out of sync.
func (r *Reconciler) Upgrade(ctx context.Context, in render.Input) error {
	r.previous = r.synced
	next, err := r.render(ctx, in)
	if err != nil {
		return err
	}
	return r.deploy(ctx, next)
}

// Rollback is a revert in Git, and so a full sync with hooks: Argo CD refuses its own rollback under automated sync.
func (r *Reconciler) Rollback(ctx context.Context) error {
	if r.previous == nil {
		return errors.New("the Application has no earlier revision to return to")
	}
	return r.deploy(ctx, *r.previous)
}

func (r *Reconciler) deploy(ctx context.Context, next revision) error {
	r.current = next
	r.options.migrated = cmp.Or(next.settings.MigrationManager, "kubectl-client-side-apply")
	if err := validateIgnoreRules(next.settings.IgnoreDifferences); err != nil {
		return err
	}
	if len(next.excluded) > 0 {
		r.note(exclusionNote(next.excluded))
	}
	if len(next.manifests) == 0 && len(r.surplus()) > 0 && next.settings.NoPrune {
		r.note("The Application is left with no objects, and those that it had stay in the cluster. Automated sync prunes them all only with both `prune` and `allowEmpty`.")
	}
	if err := r.syncIfNeeded(ctx); err != nil {
		return err
	}
	r.synced = &next
	return nil
}

func (r *Reconciler) syncIfNeeded(ctx context.Context) error {
	if r.syncs == 0 && !r.appHasOption(outOfSyncOnly) {
		return r.sync(ctx, nil)
	}
	unchanged, err := r.inSync(ctx)
	if err != nil {
		return err
	}
	prunes := len(r.surplus()) > 0 && !r.current.settings.NoPrune
	if r.syncs > 0 && !prunes && len(unchanged) == len(r.current.manifests) {
		return nil
	}
	if !r.appHasOption(outOfSyncOnly) {
		unchanged = nil
	}
	return r.sync(ctx, unchanged)
}

// inSync returns the objects that are. It fails if one cannot be compared: the Application is then Unknown, and nothing is synced.
func (r *Reconciler) inSync(ctx context.Context) (map[object.Ref]bool, error) {
	var mu sync.Mutex
	refs := map[object.Ref]bool{}
	err := sandbox.Each(r.current.manifests, func(manifest object.Manifest) error {
		live, err := r.sandbox.Get(ctx, manifest.Unstructured)
		if err != nil {
			return err
		}
		round := r.compare(ctx, manifest.Unstructured, live, r.options)
		mu.Lock()
		defer mu.Unlock()
		if !round.Drift {
			refs[manifest.Ref()] = true
		}
		return round.Err
	})
	return refs, err
}

// Manifests implements reconcile.Reconciler.
func (r *Reconciler) Manifests() []object.Manifest { return r.current.manifests }

// ServerSide implements reconcile.Reconciler.
func (r *Reconciler) ServerSide() bool { return r.options.ServerSideApply && !r.options.Replace }

// Notes implements reconcile.Noter.
func (r *Reconciler) Notes() []string { return r.notes }

func (r *Reconciler) note(text string) {
	if !slices.Contains(r.notes, text) {
		r.notes = append(r.notes, text)
	}
}
