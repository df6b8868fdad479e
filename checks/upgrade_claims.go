package checks

import (
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/driftgate/driftgate/internal/lab"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/sandbox"
)

var claimSize = []string{"spec", "resources", "requests", "storage"}

// expandClaims gives the base's claims the larger sizes that this version asks for. Only a bound claim
// may grow, and without pods none is bound, so the server would refuse what a real cluster does.
func expandClaims(ctx context.Context, s *lab.Session, base lab.State) error {
	for _, ref := range object.Sorted(base.Live) {
		was, wanted := base.Live[ref], s.Fresh.Live[ref]
		if s.Sandbox.RealPods() || ref.GroupKind != object.ClaimKind || wanted == nil {
			continue
		}
		from, to := sizeOf(was), sizeOf(wanted)
		if from.Cmp(to) >= 0 {
			continue
		}
		if err := recreateClaim(ctx, s.Sandbox, was, to); err != nil {
			return fmt.Errorf("cannot expand %s: %w", ref, err)
		}
		s.Note(fmt.Sprintf("%s grows from %s to %s. That was simulated: it needs a storage class with allowVolumeExpansion.", ref, &from, &to))
	}
	return nil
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
	if _, err = client.Create(ctx, grown, metav1.CreateOptions{FieldManager: sandbox.Manager}); err != nil {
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
