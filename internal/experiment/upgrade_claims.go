package experiment

import (
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/sandbox"
)

var claimSize = []string{"spec", "resources", "requests", "storage"}

// expandClaims gives the base's PersistentVolumeClaims the larger sizes that a fresh install has. Only one
// whose storage class allows it may grow, and the test cluster has no such class, so the server would refuse what a real cluster does.
func (r *release) expandClaims(ctx context.Context, fresh record.State) ([]record.Growth, error) {
	var grown []record.Growth
	for _, ref := range object.Sorted(r.state.Live) {
		was, wanted := r.state.Live[ref], fresh.Live[ref]
		if r.Sandbox.RealPods() || ref.GroupKind != object.ClaimKind || wanted == nil {
			continue
		}
		from, to := sizeOf(was), sizeOf(wanted)
		if from.Cmp(to) >= 0 {
			continue
		}
		if err := recreateClaim(ctx, r.Sandbox, was, to); err != nil {
			return nil, fmt.Errorf("cannot expand %s: %w", ref, err)
		}
		grown = append(grown, record.Growth{Ref: ref, From: from.String(), To: to.String()})
	}
	return grown, nil
}

func sizeOf(claim *unstructured.Unstructured) resource.Quantity {
	size, _ := resource.ParseQuantity(object.Text(claim.Object, claimSize...)) // The server has accepted it.
	return size
}

func recreateClaim(ctx context.Context, box *sandbox.Sandbox, claim *unstructured.Unstructured, size resource.Quantity) error {
	client, err := box.Client(claim)
	if err != nil {
		return err
	}
	grown := claim.DeepCopy()
	grown.SetResourceVersion("")
	if err := unstructured.SetNestedField(grown.Object, size.String(), claimSize...); err != nil {
		return err
	}
	if err := box.Delete(ctx, claim); err != nil {
		return err
	}
	_, err = client.Create(ctx, grown, metav1.CreateOptions{FieldManager: sandbox.Manager})
	if err != nil {
		return err
	}
	// Creating it took every field from its owner.
	owners, err := json.Marshal(claim.GetManagedFields())
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata":{"managedFields":%s}}`, owners)
	_, err = client.Patch(ctx, claim.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: sandbox.Manager})
	return err
}
