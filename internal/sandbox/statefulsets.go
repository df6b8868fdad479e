package sandbox

import (
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/driftgate/driftgate/internal/object"
)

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

// DropStalePods deletes the real pods that a StatefulSet has made from an edit which is now undone, unless they are ready.
// Its controller would wait for such a pod for ever, and Kubernetes' own advice is to delete it.
func (box *Sandbox) DropStalePods(ctx context.Context, like *unstructured.Unstructured) error {
	if !box.RealPods() || object.RefOf(like).GroupKind != object.StatefulSetKind {
		return nil
	}
	var set *unstructured.Unstructured
	seen, err := Poll(ctx, box.timeout(), func() (_ bool, err error) {
		set, err = box.Get(ctx, like)
		return set == nil || object.Map(set.Object, "status")["observedGeneration"] == set.GetGeneration(), err
	})
	if !seen || set == nil {
		return err // The wait for readiness will tell of a controller that does nothing.
	}
	stale := appsv1.StatefulSetRevisionLabel + "!=" + object.Text(set.Object, "status", "updateRevision")
	pods, err := box.List(ctx, object.PodKind, set.GetNamespace(), stale)
	for _, p := range pods {
		if metav1.IsControlledBy(&p, set) && !hasCondition(&p, "Ready") {
			// It goes around the guard, to which a controller's pod is someone else's.
			client := box.direct.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(p.GetNamespace())
			err := client.Delete(ctx, p.GetName(), *metav1.NewPreconditionDeleteOptions(string(p.GetUID())))
			if err != nil && !isAbsent(err) && !apierrors.IsConflict(err) {
				return err
			}
		}
	}
	return err
}
