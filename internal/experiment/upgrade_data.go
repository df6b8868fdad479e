package experiment

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/sandbox"
)

// data returns the release's live objects that hold data.
func (r *release) data(ctx context.Context) ([]*unstructured.Unstructured, error) {
	made, err := r.Sandbox.Remaining(ctx)
	if err != nil {
		return nil, err
	}
	data := slices.DeleteFunc(made, func(live *unstructured.Unstructured) bool { return object.DataIn(object.RefOf(live).GroupKind) == "" })
	for _, ref := range object.Sorted(r.state.Live) {
		set := r.state.Live[ref]
		deletesClaims := object.Text(set.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete"
		if !deletesClaims || len(object.Items(set.Object, "spec", "volumeClaimTemplates")) == 0 {
			continue
		}
		var claims []*unstructured.Unstructured
		_, err := sandbox.Poll(ctx, collection, func() (_ bool, err error) {
			claims, err = r.Sandbox.ClaimsOf(ctx, set)
			return len(claims) > 0 && len(claims[0].GetOwnerReferences()) > 0, err
		})
		if err != nil {
			return nil, err
		}
		// How many of its PersistentVolumeClaims exist by now is a matter of timing; the first stands for all.
		data = append(data, claims[:min(len(claims), 1)]...)
	}
	return data, nil
}

// deleted returns those of the objects that are gone, or have been made anew.
func (r *release) deleted(ctx context.Context, data []*unstructured.Unstructured) ([]object.Ref, error) {
	var deleted []object.Ref
	for _, was := range data {
		ref := object.RefOf(was)
		ownerGone := slices.ContainsFunc(was.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
			return r.state.Live[object.Ref{GroupKind: object.StatefulSetKind, Namespace: ref.Namespace, Name: owner.Name}] == nil
		})
		var gone bool
		_, err := sandbox.Poll(ctx, collection, func() (bool, error) {
			live, err := r.Sandbox.Get(ctx, was)
			gone = !object.Present(live) || live.GetUID() != was.GetUID()
			return gone || !ownerGone, err
		})
		if err != nil {
			return nil, err
		}
		if gone {
			deleted = append(deleted, ref)
		}
	}
	return deleted, nil
}
