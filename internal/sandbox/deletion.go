package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/driftgate/driftgate/internal/object"
)

func (box *Sandbox) requestDeletion(ctx context.Context, item Item) (absent bool, err error) {
	propagation := metav1.DeletePropagationBackground
	// The ReplicaSets and Jobs of these must be gone before the pod ban is, and no namespace of ours takes them along.
	if box.keepsPodsOff() && (item.Resource == "deployments" || item.Resource == "cronjobs") && !box.inventory.ownsNamespace(item.Namespace) {
		propagation = metav1.DeletePropagationForeground
	}
	err = box.clientFor(item).Delete(ctx, item.Name, metav1.DeleteOptions{PropagationPolicy: &propagation})
	if isAbsent(err) {
		return true, nil
	}
	return false, err
}

// delete returns once the object is gone. It removes finalizers that nothing else will:
// at once where no pod runs, and otherwise after their controller has had its time.
func (box *Sandbox) delete(ctx context.Context, item Item) error {
	started := time.Now()
	var last error
	gone, err := Poll(ctx, 2*box.timeout(), func() (bool, error) {
		absent, err := box.requestDeletion(ctx, item)
		if absent {
			return true, nil
		}
		last = err
		live, err := box.read(ctx, item)
		if live == nil {
			return true, err
		}
		if heldByPod(live) && (!box.RealPods() || time.Since(started) > box.timeout()) {
			last = box.dropFinalizers(ctx, item)
		}
		return false, box.ClusterErr()
	})
	if err == nil && !gone {
		err = errors.Join(fmt.Errorf("%s %s cannot be removed", item.Resource, item.Name), last)
	}
	return err
}

func (box *Sandbox) dropFinalizers(ctx context.Context, item Item) error {
	_, err := box.clientFor(item).Patch(ctx, item.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
	return err
}

// Delete removes a live object whatever its finalizers, and returns once it is gone.
func (box *Sandbox) Delete(ctx context.Context, obj *unstructured.Unstructured) error {
	mapping, err := box.mapping(obj)
	if err != nil {
		return err
	}
	return box.delete(ctx, Item{GroupVersionResource: mapping.Resource, Namespace: obj.GetNamespace(), Name: obj.GetName()})
}

// AwaitGone waits for deleted objects to go, and returns those that stay.
// A finalizer that only a pod would remove gets little time where no pod runs.
func (box *Sandbox) AwaitGone(ctx context.Context, deleted []*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	const hopeless = 2 * time.Second
	started := time.Now()
	_, err := Poll(ctx, box.timeout(), func() (bool, error) {
		var staying []*unstructured.Unstructured
		for _, like := range deleted {
			live, err := box.Get(ctx, like)
			if err != nil {
				return false, err
			}
			if live != nil && live.GetDeletionTimestamp() != nil {
				staying = append(staying, live)
			}
		}
		deleted = staying
		held := !box.RealPods() && time.Since(started) > hopeless && slices.ContainsFunc(staying, heldByPod) &&
			!slices.ContainsFunc(staying, func(live *unstructured.Unstructured) bool { return !heldByPod(live) && !holdsOthers(live) })
		return len(staying) == 0 || held, nil
	})
	return deleted, err
}

// PodFinalizers returns the object's finalizers that no controller of Kubernetes itself removes.
func PodFinalizers(obj *unstructured.Unstructured) []string {
	return slices.DeleteFunc(obj.GetFinalizers(), func(name string) bool {
		return slices.Contains([]string{
			metav1.FinalizerDeleteDependents, metav1.FinalizerOrphanDependents, "kubernetes.io/pvc-protection",
			"kubernetes.io/pv-protection", "customresourcecleanup.apiextensions.k8s.io", "batch.kubernetes.io/job-tracking",
		}, name)
	})
}

func heldByPod(obj *unstructured.Unstructured) bool { return len(PodFinalizers(obj)) > 0 }

// holdsOthers reports whether the object cannot go before others have gone.
func holdsOthers(obj *unstructured.Unstructured) bool {
	kind := object.RefOf(obj).GroupKind
	return kind == object.NamespaceKind || kind == object.CRDKind
}
