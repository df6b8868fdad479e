package sandbox

import (
	"context"
	"slices"
	"strings"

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
