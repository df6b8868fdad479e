package render

import (
	"slices"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/unit"
)

// loadManifests gives plain manifests a chart that holds nothing, so that what asks for values, templates or crds/ finds none.
func loadManifests(release unit.Release) *Release {
	return &Release{Release: release, loaded: &chartv2.Chart{Metadata: &chartv2.Metadata{}}}
}

// Objects returns new copies of a release's plain manifests, as they are written. A chart has none.
func (r *Release) Objects() ([]object.Manifest, error) {
	if r.Manifests == nil {
		return nil, nil
	}
	var all []object.Manifest
	for _, written := range r.Manifests.Objects {
		parsed, err := object.Parse(string(written.JSON), written.File)
		if err != nil {
			return nil, err
		}
		for _, manifest := range parsed {
			manifest.Plain = true
			all = append(all, manifest)
		}
	}
	return all, nil
}

// plainOutput is Offline for plain manifests. Only Argo CD knows hooks among those.
func plainOutput(box *sandbox.Sandbox, in Input) (Output, error) {
	manifests, err := in.Objects()
	if err != nil {
		return Output{}, err
	}
	var output Output
	for _, manifest := range manifests {
		unplaced := manifest.GetNamespace() == ""
		box.Place(manifest.Unstructured, in.Namespace)
		box.Secrets.Learn(manifest.Unstructured)
		if in.Kustomization == nil && object.IsHook(manifest.Unstructured) {
			output.Hooks = append(output.Hooks, manifest)
			continue
		}
		output.Manifests = append(output.Manifests, manifest)
		// The real CRD of a stub may have no namespaces.
		needsOne := manifest.GetNamespace() != "" && !box.IsStub(manifest.Ref().GroupKind)
		if unplaced && needsOne && (in.Kustomization != nil || in.Argo.NoNamespace) {
			output.WithoutNamespace = append(output.WithoutNamespace, manifest)
		}
	}
	return output, nil
}

// Guessed returns the plain manifests in which a placeholder stands for a variable.
func (r *Release) Guessed() []object.Ref {
	if r.Manifests == nil {
		return nil
	}
	var refs []object.Ref
	for _, manifest := range r.Manifests.Objects {
		if manifest.Guessed && !slices.Contains(refs, manifest.Ref) {
			refs = append(refs, manifest.Ref)
		}
	}
	return refs
}
