package flux

import (
	"slices"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/source/render"
)

// Namespaces are the storage namespace, and those that the HelmRelease's patches move objects to.
func (*Reconciler) Namespaces(in render.Input, output render.Output) []string {
	// An error here is one of a patch, and the install meets it again and reports it.
	namespaces, _ := postRenderedNamespaces(in, output)
	if in.Flux.StorageNamespace != "" {
		namespaces = append(namespaces, in.Flux.StorageNamespace)
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

func postRenderedNamespaces(in render.Input, output render.Output) ([]string, error) {
	if len(in.Flux.PostRenderers) == 0 {
		return nil, nil
	}
	var text []byte
	rendered := map[string]bool{"": true}
	for _, manifest := range output.Manifests {
		document, err := manifest.MarshalJSON()
		if err != nil {
			return nil, err
		}
		text = append(append(text, "---\n"...), document...)
		rendered[manifest.GetNamespace()] = true
	}
	patched, err := postRender(in, text)
	if err != nil {
		return nil, err
	}
	manifests, err := object.Parse(string(patched), "")
	var namespaces []string
	for _, manifest := range manifests {
		if !rendered[manifest.GetNamespace()] {
			namespaces = append(namespaces, manifest.GetNamespace())
		}
	}
	return namespaces, err
}
