package trial

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
)

// notPulled makes an image's name invalid. The API server stores such a name, and a kubelet asks no registry for it.
const notPulled = "+not-pulled"

// keepFromPulling marks each image that an edit has brought in. It is made up, and a node would try to pull it.
func keepFromPulling(installed, edited *unstructured.Unstructured) {
	own := containersOf(installed)
	for _, container := range containersOf(edited) {
		image := object.Text(container, "image")
		if image != "" && !slices.ContainsFunc(own, func(other map[string]any) bool { return other["image"] == image }) {
			container["image"] = image + notPulled
		}
	}
}

func containersOf(obj *unstructured.Unstructured) []map[string]any {
	if object.RefOf(obj).GroupKind == object.PodKind {
		return append(object.Items(obj.Object, "spec", "initContainers"), object.Items(obj.Object, "spec", "containers")...)
	}
	return object.Containers(obj)
}
