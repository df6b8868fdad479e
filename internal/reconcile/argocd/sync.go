package argocd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/sandbox"
)

// sync is a full sync: phases, then waves, then kinds, in order. It leaves out the objects in unchanged.
func (r *Reconciler) sync(ctx context.Context, unchanged map[object.Ref]bool) error {
	r.syncs++
	defer r.converters.Clear()
	var hooks []task
	for _, p := range syncPhases {
		hooks = append(hooks, tasksOf(r.current.namedHooks(p, r.syncs), p)...)
	}
	steps := plan(slices.Concat(tasksOf(r.current.manifests, syncPhase), hooks), r.surplus(), r.appHasOption("PruneLast=true"))
	for i, step := range steps {
		dropped := slices.DeleteFunc(slices.Clone(step), func(t task) bool { return !t.prune })
		if err := r.prune(ctx, manifestsOf(dropped)); err != nil {
			return err
		}
		sent := slices.DeleteFunc(step, func(t task) bool { return t.prune || unchanged[t.Ref()] })
		if err := r.runStep(ctx, sent, r.syncObject); err != nil {
			return err
		}
		if i < len(steps)-1 {
			if err := r.sandbox.AwaitHealthy(ctx, slices.DeleteFunc(object.Objects(manifestsOf(sent)), object.IsHook)); err != nil {
				return err
			}
		}
	}
	return r.deleteSucceeded(ctx, manifestsOf(hooks))
}

type sender func(context.Context, *unstructured.Unstructured) error

// runStep sends every object even if one fails, and then waits for the hooks among them.
func (r *Reconciler) runStep(ctx context.Context, tasks []task, send sender) error {
	for _, t := range tasks {
		r.tracked[t.Ref()] = t.Manifest
	}
	failures, err := r.sendByKind(ctx, tasks, send)
	if err == nil && len(failures) > 0 && len(failures) < len(tasks) {
		// Argo CD retries a failed sync, which helps an object that needs one that is sent after it.
		failed := slices.DeleteFunc(slices.Clone(tasks), func(t task) bool { return failures[t.Ref()] == nil })
		failures, err = r.sendByKind(ctx, failed, send)
	}
	errs := []error{err}
	for _, ref := range object.Sorted(failures) {
		errs = append(errs, fmt.Errorf("%s: %w", ref, failures[ref]))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	for _, t := range tasks {
		if object.IsHook(t.Unstructured) {
			errs = append(errs, r.sandbox.AwaitHook(ctx, t.Unstructured))
		}
	}
	return errors.Join(errs...)
}

// sendByKind returns the error of each object that could not be sent.
func (r *Reconciler) sendByKind(ctx context.Context, tasks []task, send sender) (map[object.Ref]error, error) {
	failures := map[object.Ref]error{}
	var mu sync.Mutex
	for _, kind := range runs(tasks, func(a, b task) bool { return kindRank(a) == kindRank(b) }) {
		var accepted []*unstructured.Unstructured
		err := sandbox.Each(kind, func(t task) error {
			err := send(ctx, t.Unstructured)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				failures[t.Ref()] = err
			} else {
				accepted = append(accepted, t.Unstructured)
			}
			return ctx.Err()
		})
		if err == nil {
			err = r.sandbox.AwaitCRDs(ctx, accepted)
		}
		if err != nil {
			return failures, err
		}
	}
	return failures, nil
}

func (r *Reconciler) syncObject(ctx context.Context, desired *unstructured.Unstructured) error {
	live, err := r.sandbox.Get(ctx, desired)
	if err != nil {
		return err
	}
	if beforeCreation, _ := deletePolicy(desired); live != nil && beforeCreation && object.IsHook(desired) {
		if err := r.sandbox.Delete(ctx, live); err != nil {
			return err
		}
		live = nil
	}
	return r.send(ctx, desired, live, r.options)
}

// surplus is what has been synced and is no longer rendered. CRDs carry no mark, so they are never found.
func (r *Reconciler) surplus() []object.Manifest {
	var surplus []object.Manifest
	for _, ref := range object.Sorted(r.tracked) {
		_, wanted := r.current.byRef[ref]
		if !wanted && !slices.Contains(r.current.skipped, ref) && !object.IsHook(r.tracked[ref].Unstructured) && ref.GroupKind != object.CRDKind {
			surplus = append(surplus, r.tracked[ref])
		}
	}
	return surplus
}
