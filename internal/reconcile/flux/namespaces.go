package flux

import (
	"slices"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/source/render"
)

// Namespaces are the storage namespace, and those that the HelmRelease's patches move objects to.
func (r *Reconciler) Namespaces(in render.Input, output render.Output) []string {
	rendered := map[string]bool{"": true}
	for _, manifest := range output.Manifests {
		rendered[manifest.GetNamespace()] = true
	}
	var namespaces []string
	for _, manifest := range r.PostRender(in, output.Manifests) {
		if !rendered[manifest.GetNamespace()] {
			namespaces = append(namespaces, manifest.GetNamespace())
		}
	}
	if in.Flux.StorageNamespace != "" {
		namespaces = append(namespaces, in.Flux.StorageNamespace)
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

// PostRender implements reconcile.PostRenderer.
func (*Reconciler) PostRender(in render.Input, manifests []object.Manifest) []object.Manifest {
	if len(in.Flux.PostRenderers) == 0 {
		return manifests
	}
	patched, err := patchManifests(in, manifests)
	if err != nil {
		return manifests // The install meets the error again, and reports it.
	}
	return patched
}

func patchManifests(in render.Input, manifests []object.Manifest) ([]object.Manifest, error) {
	var text []byte
	for _, manifest := range manifests {
		document, err := manifest.MarshalJSON()
		if err != nil {
			return nil, err
		}
		text = append(append(text, "\n---\n"...), document...)
	}
	patched, err := postRender(in, text)
	if err != nil {
		return nil, err
	}
	return object.Parse(string(patched), "")
}
