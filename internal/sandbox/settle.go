package sandbox

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/driftgate/driftgate/internal/object"
)

// Aggregated reports whether a controller, not the chart, writes the rules of this ClusterRole.
func Aggregated(obj *unstructured.Unstructured) bool {
	return object.RefOf(obj).GroupKind == object.ClusterRoleKind && obj.Object["aggregationRule"] != nil
}

// aggregationLag is how long that controller may go on writing to a role that has been deleted.
const aggregationLag = 500 * time.Millisecond

// resurrected reports whether the object is a deleted role that such a write has made anew.
func resurrected(live *unstructured.Unstructured) bool {
	byAnother := func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager != "clusterrole-aggregation-controller"
	}
	return object.RefOf(live).GroupKind == object.ClusterRoleKind && len(live.GetLabels()) == 0 &&
		!slices.ContainsFunc(live.GetManagedFields(), byAnother)
}

// Settled is Get, after waiting for the one controller that rewrites what a chart states:
// a verdict must not depend on who came first.
func (box *Sandbox) Settled(ctx context.Context, like *unstructured.Unstructured) (live *unstructured.Unstructured, err error) {
	settled, err := Poll(ctx, box.timeout(), func() (bool, error) {
		if live, err = box.Get(ctx, like); err != nil || live == nil || !Aggregated(live) {
			return true, err
		}
		box.aggregates.Store(true)
		return box.aggregationDone(ctx, live)
	})
	if err == nil && !settled {
		err = fmt.Errorf("nothing aggregates the rules of %s: the cluster needs kube-controller-manager", object.RefOf(like))
	}
	return live, err
}

func (box *Sandbox) aggregationDone(ctx context.Context, role *unstructured.Unstructured) (bool, error) {
	have := object.Items(role.Object, "rules")
	for _, fields := range object.Items(role.Object, "aggregationRule", "clusterRoleSelectors") {
		sources, err := box.List(ctx, object.ClusterRoleKind, "", selectorText(fields))
		if err != nil {
			return false, err
		}
		for _, source := range sources {
			for _, rule := range object.Items(source.Object, "rules") {
				if !slices.ContainsFunc(have, func(other map[string]any) bool { return reflect.DeepEqual(rule, other) }) {
					return false, nil
				}
			}
		}
	}
	return true, nil
}

// selectorText spells a label selector that the server has already validated.
func selectorText(fields map[string]any) string {
	var selector metav1.LabelSelector
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &selector)
	parsed, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil {
		return ""
	}
	return parsed.String()
}

// ClaimsOf returns the PersistentVolumeClaims that the controller has made for a live StatefulSet, and adds them to the inventory.
func (box *Sandbox) ClaimsOf(ctx context.Context, set *unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	if len(object.Items(set.Object, "spec", "volumeClaimTemplates")) == 0 {
		return nil, nil
	}
	candidates, err := box.List(ctx, object.ClaimKind, set.GetNamespace(), selectorText(object.Map(set.Object, "spec", "selector")))
	var made []*unstructured.Unstructured
	for _, pvc := range candidates {
		if namedFor(set, pvc.GetName()) && !pvc.GetCreationTimestamp().Time.Before(set.GetCreationTimestamp().Time) {
			made = append(made, &pvc)
			box.track(Item{GroupVersionResource: pvcs, Namespace: pvc.GetNamespace(), Name: pvc.GetName()}, func(*entry) {})
		}
	}
	return made, err
}

// namedFor reports whether a PersistentVolumeClaim has a name that the StatefulSet gives its own.
func namedFor(set *unstructured.Unstructured, pvc string) bool {
	return slices.ContainsFunc(object.Items(set.Object, "spec", "volumeClaimTemplates"), func(template map[string]any) bool {
		ordinal, found := strings.CutPrefix(pvc, object.Text(template, "metadata", "name")+"-"+set.GetName()+"-")
		return found && strings.Trim(ordinal, "0123456789") == ""
	})
}

// policyRefresh covers the second that an API server takes to load an admission policy. It gives no sign of it.
const policyRefresh = 1500 * time.Millisecond

// AwaitPolicies waits until the admission policies among the manifests are in force.
func AwaitPolicies(manifests []object.Manifest) {
	if slices.ContainsFunc(manifests, func(m object.Manifest) bool { return IsPolicy(m.Ref()) }) {
		time.Sleep(policyRefresh)
	}
}

// IsPolicy reports whether the object is an admission policy or its binding.
func IsPolicy(ref object.Ref) bool {
	return ref.Group == "admissionregistration.k8s.io" && strings.Contains(ref.Kind, "AdmissionPolicy")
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
