package sandbox

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftgate/driftgate/internal/object"
)

// Aggregated reports whether a controller, not the chart, writes the rules of this ClusterRole.
func Aggregated(obj *unstructured.Unstructured) bool {
	return object.RefOf(obj).GroupKind == object.ClusterRoleKind && obj.Object["aggregationRule"] != nil
}

// aggregationLag is how long that controller may go on writing to a role that has been deleted.
const aggregationLag = 500 * time.Millisecond

func byAggregation(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == "clusterrole-aggregation-controller"
}

// resurrected reports whether the object is a deleted role that such a write has made anew.
func resurrected(live *unstructured.Unstructured) bool {
	return object.RefOf(live).GroupKind == object.ClusterRoleKind && len(live.GetLabels()) == 0 &&
		len(slices.DeleteFunc(live.GetManagedFields(), byAggregation)) == 0
}

// Settled is Get, after waiting for the one controller that rewrites what a chart states:
// a verdict must not depend on who came first.
func (box *Sandbox) Settled(ctx context.Context, like *unstructured.Unstructured) (live *unstructured.Unstructured, err error) {
	settled, err := Poll(ctx, box.timeout(), func() (bool, error) {
		live, err = box.Get(ctx, like)
		if err != nil || live == nil {
			return true, err
		}
		if !Aggregated(live) {
			return !awaitsProtection(live), nil
		}
		return box.aggregationDone(ctx, live)
	})
	if err == nil && !settled {
		err = fmt.Errorf("no controller completes %s: the cluster needs kube-controller-manager", object.RefOf(like))
	}
	return live, err
}

// aggregationDone reports whether the role has the rules that the controller gives it in the end. Its sources may be
// aggregated too, as view is into edit and edit into admin, so each of those must have its last rules as well.
func (box *Sandbox) aggregationDone(ctx context.Context, live *unstructured.Unstructured) (bool, error) {
	queue := []unstructured.Unstructured{*live}
	seen := sets.New(live.GetName())
	for ; len(queue) > 0; queue = queue[1:] {
		sources, err := box.sourcesOf(ctx, &queue[0])
		if err != nil {
			return false, err
		}
		// With no rule to give, the controller takes back its own, and leaves those that the chart states.
		want := rulesOf(sources...)
		if !want.Equal(rulesOf(queue[0])) && (len(want) > 0 || slices.ContainsFunc(queue[0].GetManagedFields(), byAggregation)) {
			return false, nil
		}
		for _, source := range sources {
			if Aggregated(&source) && !seen.Has(source.GetName()) {
				seen.Insert(source.GetName())
				queue = append(queue, source)
			}
		}
	}
	return true, nil
}

func (box *Sandbox) sourcesOf(ctx context.Context, role *unstructured.Unstructured) ([]unstructured.Unstructured, error) {
	var sources []unstructured.Unstructured
	for _, selector := range object.Items(role.Object, "aggregationRule", "clusterRoleSelectors") {
		found, err := box.List(ctx, object.ClusterRoleKind, "", selectorText(selector))
		if err != nil {
			return nil, err
		}
		sources = append(sources, found...)
	}
	return slices.DeleteFunc(sources, func(source unstructured.Unstructured) bool { return source.GetName() == role.GetName() }), nil
}

func rulesOf(roles ...unstructured.Unstructured) sets.Set[string] {
	rules := sets.New[string]()
	for _, role := range roles {
		for _, rule := range object.Items(role.Object, "rules") {
			rules.Insert(fmt.Sprintf("%q", rule))
		}
	}
	return rules
}

// awaitsProtection reports whether a replace has dropped a PersistentVolumeClaim's finalizer, which a controller puts back.
func awaitsProtection(live *unstructured.Unstructured) bool {
	return object.RefOf(live).GroupKind == object.ClaimKind && live.GetDeletionTimestamp() == nil &&
		!slices.Contains(live.GetFinalizers(), "kubernetes.io/pvc-protection")
}
