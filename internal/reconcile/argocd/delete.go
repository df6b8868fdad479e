package argocd

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/sandbox"
)

// prune spares an object that a hook of the same name has replaced by now.
func (r *Reconciler) prune(ctx context.Context, surplus []object.Manifest) error {
	for _, manifest := range surplus {
		if !r.current.settings.NoPrune && r.option(manifest.Unstructured, "Prune") == "confirm" {
			r.note(fmt.Sprintf("Argo CD pauses the sync until someone confirms that %s may be pruned. The rest was checked with it left in place.", manifest.Ref()))
		}
	}
	_, err := r.delete(ctx, surplus, func(live *unstructured.Unstructured) bool {
		return r.refusesPrune(live) || len(live.GetOwnerReferences()) > 0 || object.IsHook(live)
	})
	return err
}

// Uninstall deletes the Application, with its resources finalizer. It gives any confirmation that Argo CD asks for.
func (r *Reconciler) Uninstall(ctx context.Context) error {
	before, after := r.current.namedHooks(preDelete, r.syncs), r.current.namedHooks(postDelete, r.syncs)
	if err := r.runDeleteHooks(ctx, before, preDelete); err != nil {
		return err
	}
	highestFirst := tasksOf(slices.Collect(maps.Values(r.tracked)), syncPhase)
	slices.SortFunc(highestFirst, func(a, b task) int { return cmp.Compare(b.wave, a.wave) })
	for _, step := range runs(highestFirst, func(a, b task) bool { return a.wave == b.wave }) {
		if gone, err := r.delete(ctx, manifestsOf(step), r.spared); !gone {
			return err
		}
	}
	if err := r.runDeleteHooks(ctx, after, postDelete); err != nil {
		return err
	}
	return r.deleteSucceeded(ctx, slices.Concat(before, after))
}

// runDeleteHooks makes all of a phase's hooks in one step, whatever their waves, and leaves alone those that exist.
func (r *Reconciler) runDeleteHooks(ctx context.Context, hooks []object.Manifest, p phase) error {
	all := slices.Concat(plan(tasksOf(hooks, p), nil, false)...)
	return r.runStep(ctx, all, func(ctx context.Context, hook *unstructured.Unstructured) error {
		live, err := r.sandbox.Get(ctx, hook)
		if err != nil || live != nil {
			return err
		}
		return r.replace(ctx, hook, nil, false)
	})
}

func (r *Reconciler) deleteSucceeded(ctx context.Context, hooks []object.Manifest) error {
	succeeded := slices.DeleteFunc(hooks, func(hook object.Manifest) bool {
		_, onSuccess := deletePolicy(hook.Unstructured)
		return !onSuccess
	})
	_, err := r.delete(ctx, succeeded, func(*unstructured.Unstructured) bool { return false })
	return err
}

// delete removes the objects that are not protected, and reports whether all of those went.
func (r *Reconciler) delete(ctx context.Context, manifests []object.Manifest, protected func(*unstructured.Unstructured) bool) (bool, error) {
	// Deleting in the foreground waits for pods, so without them it only takes longer.
	propagation := metav1.DeletePropagationBackground
	if r.sandbox.RealPods() {
		propagation = metav1.DeletePropagationForeground
	}
	var mu sync.Mutex
	var deleted []*unstructured.Unstructured
	err := sandbox.Each(manifests, func(manifest object.Manifest) error {
		live, err := r.sandbox.Get(ctx, manifest.Unstructured)
		if err != nil || live != nil && protected(live) {
			return err
		}
		mu.Lock()
		deleted = append(deleted, manifest.Unstructured)
		mu.Unlock()
		if live == nil {
			return nil
		}
		client, err := r.sandbox.Client(live)
		if err == nil {
			err = client.Delete(ctx, live.GetName(), metav1.DeleteOptions{PropagationPolicy: &propagation})
		}
		if apierrors.IsNotFound(err) {
			return nil
		}
		return err
	})
	if err != nil {
		return false, err
	}
	if staying, err := r.sandbox.AwaitGone(ctx, deleted); err != nil || len(staying) > 0 {
		return false, err
	}
	for _, obj := range deleted {
		delete(r.tracked, object.RefOf(obj))
	}
	return true, nil
}
