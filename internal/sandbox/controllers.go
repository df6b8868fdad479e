package sandbox

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
)

// ActAsControllers writes to a release's objects what a provisioner and a CA injector would have written by the
// time of its next upgrade. With real pods, the real ones do. Snapshots leave these writes out.
func (box *Sandbox) ActAsControllers(ctx context.Context, manifests []object.Manifest) error {
	if box.RealPods() {
		return nil
	}
	return Each(manifests, func(manifest object.Manifest) error {
		write := box.fillCABundles
		if manifest.Ref().GroupKind == object.ClaimKind {
			write = box.bind
		} else if len(callers(manifest.Unstructured)) == 0 {
			return nil
		}
		live, err := box.Get(ctx, manifest.Unstructured)
		if live == nil || live.GetDeletionTimestamp() != nil {
			return err
		}
		return write(ctx, live)
	})
}

// hideControllers takes those writes out of a live object, so that no comparison blames the chart for them.
func hideControllers(live, manifest *unstructured.Unstructured) {
	if object.RefOf(live).GroupKind == object.ClaimKind {
		hideBinding(live)
	}
	hideCABundles(live, manifest)
}
