package sandbox

import (
	"context"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/pod"
)

// podWatch is what the sandbox knows of the pods that do not run.
type podWatch struct {
	mu sync.Mutex
	// release is nil while pods are not judged.
	release *pod.Release
	starts  []pod.Start
	// refusals holds the answer to each dry run that need not be made again.
	refusals sync.Map
}

func (w *podWatch) judged() *pod.Release {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.release
}

// JudgePods makes the sandbox see whether each simulated pod of a release could start, from now on.
// With nil it stops, and every hook counts as finished. Real pods are the kubelet's to judge.
func (box *Sandbox) JudgePods(release *pod.Release) {
	box.podWatch.mu.Lock()
	defer box.podWatch.mu.Unlock()
	if !box.RealPods() {
		box.podWatch.release = release
	}
}

// TakeStarts returns, and forgets, what the pods met that were refused or lacked something, in the order of time.
func (box *Sandbox) TakeStarts() []pod.Start {
	box.podWatch.mu.Lock()
	defer box.podWatch.mu.Unlock()
	starts := box.podWatch.starts
	box.podWatch.starts = nil
	return starts
}

// hookStarts reports whether the pod of a hook that has just been made could start.
func (box *Sandbox) hookStarts(ctx context.Context, hook *unstructured.Unstructured) (bool, error) {
	if box.podWatch.judged() == nil {
		return true, nil
	}
	live, err := box.Get(ctx, hook)
	if live == nil || hasCondition(live, "Complete") {
		return true, err
	}
	starts, err := box.startPods(ctx, pod.AsHook, object.Set{object.RefOf(live): live})
	return !slices.ContainsFunc(starts, pod.Start.Fails), err
}

// AwaitHealthy is AwaitReady for a reconciler that goes no further until the objects are healthy, so that what it
// would make next comes too late for their pods. A simulated pod that is held up so is noted, and stops nothing.
func (box *Sandbox) AwaitHealthy(ctx context.Context, objects []*unstructured.Unstructured) error {
	wave := object.Set{}
	for _, obj := range objects {
		wave[object.RefOf(obj)] = obj
	}
	if _, err := box.startPods(ctx, pod.WhileAwaited, wave); err != nil {
		return err
	}
	return box.AwaitReady(ctx, objects)
}

// StartPods judges the pods of a release's live objects, once an install or an upgrade is over.
func (box *Sandbox) StartPods(ctx context.Context, live object.Set) error {
	_, err := box.startPods(ctx, pod.Afterwards, live)
	return err
}

// startPods judges the workloads among objects that are known to be there.
func (box *Sandbox) startPods(ctx context.Context, moment pod.Moment, there object.Set) ([]pod.Start, error) {
	release := box.podWatch.judged()
	if release == nil {
		return nil, nil
	}
	needs := map[object.Ref][]pod.Need{}
	for ref, workload := range there {
		if pod.Count(workload) > 0 && (moment != pod.WhileAwaited || pod.Awaited(workload)) {
			needs[ref] = slices.DeleteFunc(pod.Needs(workload), func(need pod.Need) bool {
				return moment == pod.WhileAwaited && !release.Makes(need.Object) || box.supplied(*release, need.Object)
			})
		}
	}
	live, err := box.readNeeds(ctx, *release, slices.Concat(slices.Collect(maps.Values(needs))...), there)
	if err != nil {
		return nil, err
	}
	var starts []pod.Start
	for _, ref := range object.Sorted(needs) {
		starts = append(starts, pod.Start{Workload: ref, Moment: moment, Missing: release.Unmet(needs[ref], live)})
	}
	// Admission is asked again when all is over, and gives the same answer.
	if moment != pod.WhileAwaited {
		if err := box.admitPods(ctx, *release, starts, there); err != nil {
			return nil, err
		}
	}
	starts = slices.DeleteFunc(starts, func(s pod.Start) bool { return s.Refusal == "" && len(s.Missing) == 0 })
	box.podWatch.mu.Lock()
	defer box.podWatch.mu.Unlock()
	box.podWatch.starts = append(box.podWatch.starts, starts...)
	return starts, nil
}

// supplied reports whether an object that the release does not make comes from a prerequisite, or from a StatefulSet.
func (box *Sandbox) supplied(release pod.Release, ref object.Ref) bool {
	if release.Makes(ref) {
		return false
	}
	for own, set := range release.Now {
		if ref.GroupKind == object.ClaimKind && own.GroupKind == object.StatefulSetKind && own.Namespace == ref.Namespace && namedFor(set, ref.Name) {
			return true
		}
	}
	at, served := box.addressOf(ref)
	return served && box.inventory.has(at)
}

// readNeeds adds the needed objects to those that are known. Of what the release does not make, it reads
// only what admission will look for: the user's own Secrets are not driftgate's to read.
func (box *Sandbox) readNeeds(ctx context.Context, release pod.Release, needs []pod.Need, known object.Set) (object.Set, error) {
	wanted := map[object.Ref]bool{}
	for _, need := range needs {
		if known[need.Object] == nil && (release.Makes(need.Object) || need.ForAdmission()) {
			wanted[need.Object] = true
		}
	}
	live := maps.Clone(known)
	var mu sync.Mutex
	err := Each(object.Sorted(wanted), func(ref object.Ref) error {
		like := &unstructured.Unstructured{}
		like.SetGroupVersionKind(ref.WithVersion("v1"))
		like.SetNamespace(ref.Namespace)
		like.SetName(ref.Name)
		found, err := box.Get(ctx, like)
		mu.Lock()
		defer mu.Unlock()
		live[ref] = found
		return err
	})
	return live, err
}
