package argocd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/sandbox"
)

// sync is a full sync: phases, then waves, then kinds, in order.
func (r *Reconciler) sync(ctx context.Context) error {
	r.syncs++
	defer r.converters.Clear()
	pre, during, post := r.hooks(preSync), r.hooks(syncPhase), r.hooks(postSync)
	if err := r.runPhase(ctx, pre, true); err != nil {
		return err
	}
	if err := r.prune(ctx); err != nil {
		return err
	}
	if err := r.runPhase(ctx, slices.Concat(r.current.Manifests, during), len(post) > 0); err != nil {
		return err
	}
	if err := r.runPhase(ctx, post, false); err != nil {
		return err
	}
	succeeded := slices.DeleteFunc(slices.Concat(pre, during, post), func(hook object.Manifest) bool {
		_, onSuccess := deletePolicy(hook.Unstructured)
		return !onSuccess
	})
	_, err := r.delete(ctx, succeeded, func(*unstructured.Unstructured) bool { return false })
	return err
}

func (r *Reconciler) hooks(p phase) []object.Manifest {
	var hooks []object.Manifest
	for _, hook := range r.current.Hooks {
		if !runsIn(hook.Unstructured, p) {
			continue
		}
		if hook.GetName() == "" {
			hook.Unstructured = hook.DeepCopy()
			hook.SetName(fmt.Sprintf("%s%s-%d", hook.GetGenerateName(), strings.ToLower(string(p)), r.syncs))
		}
		hooks = append(hooks, hook)
	}
	return hooks
}

// waves groups manifests by wave, lowest first.
func waves(manifests []object.Manifest) [][]object.Manifest {
	return groupBy(manifests, func(m object.Manifest) int { return wave(m.Unstructured) })
}

func groupBy(manifests []object.Manifest, rank func(object.Manifest) int) [][]object.Manifest {
	byRank := map[int][]object.Manifest{}
	for _, manifest := range manifests {
		byRank[rank(manifest)] = append(byRank[rank(manifest)], manifest)
	}
	var groups [][]object.Manifest
	for _, key := range slices.Sorted(maps.Keys(byRank)) {
		groups = append(groups, byRank[key])
	}
	return groups
}

// kindRank is Helm's order of kinds, from which Argo CD took its own. Unknown kinds come last.
func kindRank(manifest object.Manifest) int {
	return cmp.Or(slices.Index(releaseutil.InstallOrder, manifest.GetKind())+1, len(releaseutil.InstallOrder)+1)
}

// runPhase waits for the health of each wave that another step follows.
func (r *Reconciler) runPhase(ctx context.Context, manifests []object.Manifest, followed bool) error {
	groups := waves(manifests)
	for i, group := range groups {
		if err := r.runWave(ctx, group); err != nil {
			return err
		}
		if followed || i < len(groups)-1 {
			steady := slices.DeleteFunc(object.Objects(group), isHook)
			if err := r.sandbox.AwaitHealthy(ctx, steady); err != nil {
				return err
			}
		}
	}
	return nil
}

// runWave sends every object even if one fails.
func (r *Reconciler) runWave(ctx context.Context, manifests []object.Manifest) error {
	failures := map[object.Ref]error{}
	var mu sync.Mutex
	for _, kind := range groupBy(manifests, kindRank) {
		for _, manifest := range kind {
			r.tracked[manifest.Ref()] = manifest
		}
		_ = sandbox.Each(kind, func(manifest object.Manifest) error {
			if err := r.syncObject(ctx, manifest); err != nil {
				mu.Lock()
				defer mu.Unlock()
				failures[manifest.Ref()] = fmt.Errorf("%s: %w", manifest.Ref(), err)
			}
			return nil
		})
		if len(failures) == 0 {
			if err := r.sandbox.AwaitCRDs(ctx, object.Objects(kind)); err != nil {
				return err
			}
		}
	}
	var errs []error
	for _, ref := range object.Sorted(failures) {
		errs = append(errs, failures[ref])
	}
	for _, manifest := range manifests {
		if len(failures) == 0 && isHook(manifest.Unstructured) {
			errs = append(errs, r.sandbox.AwaitHook(ctx, manifest.Unstructured))
		}
	}
	return errors.Join(errs...)
}

func (r *Reconciler) syncObject(ctx context.Context, manifest object.Manifest) error {
	live, err := r.sandbox.Get(ctx, manifest.Unstructured)
	if err != nil {
		return err
	}
	if beforeCreation, _ := deletePolicy(manifest.Unstructured); live != nil && beforeCreation && isHook(manifest.Unstructured) {
		if err := r.sandbox.Delete(ctx, live); err != nil {
			return err
		}
		live = nil
	}
	return r.send(ctx, manifest.Unstructured, live, r.options)
}

// surplus is what has been synced and is no longer rendered. CRDs carry no mark, so they are never found.
func (r *Reconciler) surplus() []object.Manifest {
	var surplus []object.Manifest
	for _, ref := range object.Sorted(r.tracked) {
		if _, wanted := r.current.byRef[ref]; !wanted && !isHook(r.tracked[ref].Unstructured) && ref.GroupKind != object.CRDKind {
			surplus = append(surplus, r.tracked[ref])
		}
	}
	return surplus
}

func (r *Reconciler) prune(ctx context.Context) error {
	if r.settings.NoPrune {
		return nil
	}
	_, err := r.delete(ctx, r.surplus(), func(live *unstructured.Unstructured) bool {
		return refusesPrune(live) || len(live.GetOwnerReferences()) > 0
	})
	return err
}

func refusesPrune(live *unstructured.Unstructured) bool {
	return hasOption(live, "Prune=false") || hasOption(live, "Prune=confirm")
}

// Uninstall deletes the Application, with its resources finalizer.
func (r *Reconciler) Uninstall(ctx context.Context) error {
	if err := r.runPhase(ctx, r.hooks(preDelete), false); err != nil {
		return err
	}
	if gone, err := r.delete(ctx, slices.Collect(maps.Values(r.tracked)), spared); !gone {
		return err
	}
	after := r.hooks(postDelete)
	if err := r.runPhase(ctx, after, false); err != nil {
		return err
	}
	_, err := r.delete(ctx, after, spared)
	return err
}

// delete removes objects, highest wave first, and reports whether all that it deleted went.
func (r *Reconciler) delete(ctx context.Context, manifests []object.Manifest, protected func(*unstructured.Unstructured) bool) (bool, error) {
	// Deleting in the foreground waits for pods, so without them it only takes longer.
	propagation := metav1.DeletePropagationBackground
	if r.sandbox.RealPods() {
		propagation = metav1.DeletePropagationForeground
	}
	for _, group := range slices.Backward(waves(manifests)) {
		err := sandbox.Each(group, func(manifest object.Manifest) error {
			live, err := r.sandbox.Get(ctx, manifest.Unstructured)
			if live == nil || protected(live) {
				return err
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
		if staying, err := r.sandbox.AwaitGone(ctx, object.Objects(group)); err != nil || len(staying) > 0 {
			return false, err
		}
		for _, manifest := range group {
			delete(r.tracked, manifest.Ref())
		}
	}
	return true, nil
}
