// Package postrender changes rendered manifests as Flux's helm-controller does before it applies them.
package postrender

import (
	"bytes"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/kustomize/api/filters/annotations"
	"sigs.k8s.io/kustomize/api/filters/labels"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio"

	"github.com/driftgate/driftgate/internal/unit"
)

// Flux applies a HelmRelease's kustomize post-renderers, then its common metadata, then the labels
// that name the HelmRelease. The caller fills in settings.Name and settings.Namespace.
func Flux(settings unit.FluxSettings, manifests []byte) ([]byte, error) {
	for _, renderer := range settings.PostRenderers {
		if renderer.Kustomize == nil {
			continue
		}
		var err error
		manifests, err = patch(*renderer.Kustomize, manifests)
		if err != nil {
			return nil, err
		}
	}
	objects, err := parse(manifests)
	if err != nil {
		return nil, err
	}
	filters := metadataFilters(settings)
	var out bytes.Buffer
	for i, object := range objects {
		for _, filter := range filters {
			if err := object.ApplyFilter(filter); err != nil {
				return nil, err
			}
		}
		text, err := object.AsYAML()
		if err != nil {
			// Kustomize would quote the whole object here, which may be a Secret.
			return nil, fmt.Errorf("%s/%s: %w", object.GetKind(), object.GetName(), err)
		}
		if i > 0 {
			out.WriteString("---\n")
		}
		out.Write(text)
	}
	return out.Bytes(), nil
}

// parse stands in for kustomize's resource map, which compares every object with every other.
func parse(manifests []byte) ([]*resource.Resource, error) {
	objects, err := provider.NewDefaultDepProvider().GetResourceFactory().SliceFromBytes(manifests)
	if err != nil {
		return nil, err
	}
	type identity struct{ group, version, kind, namespace, name string }
	seen := make(map[identity]bool, len(objects))
	for _, object := range objects {
		id := object.CurId()
		key := identity{id.Group, id.Version, id.Kind, id.EffectiveNamespace(), id.Name}
		if seen[key] {
			return nil, fmt.Errorf("may not add resource with an already registered id: %s", id)
		}
		seen[key] = true
	}
	return objects, nil
}

func metadataFilters(settings unit.FluxSettings) []kio.Filter {
	labelField := types.FsSlice{{Path: "metadata/labels", CreateIfNotPresent: true}}
	annotationField := types.FsSlice{{Path: "metadata/annotations", CreateIfNotPresent: true}}
	var filters []kio.Filter
	if common := settings.CommonMetadata; common != nil {
		filters = append(filters,
			labels.Filter{Labels: common.Labels, FsSlice: labelField},
			annotations.Filter{Annotations: common.Annotations, FsSlice: annotationField})
	}
	origin := map[string]string{
		helmv2.GroupVersion.Group + "/name":      settings.Name,
		helmv2.GroupVersion.Group + "/namespace": settings.Namespace,
	}
	return append(filters, labels.Filter{Labels: origin, FsSlice: labelField})
}
