package kustomization

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/driftgate/driftgate/internal/object"
)

// dropped returns a note on each part of a manifest that the controller leaves out without a word,
// where the API server would refuse it from anybody else.
func dropped(manifest object.Manifest) []string {
	var notes []string
	if len(object.Map(manifest.Object, "metadata", "labels")) > 0 && manifest.GetLabels() == nil {
		notes = append(notes, fmt.Sprintf("kustomize-controller drops every label of %s, because one is not a string. Quote its value.", manifest.Ref()))
	}
	for _, complaint := range unknownFields(manifest) {
		notes = append(notes, fmt.Sprintf("kustomize-controller drops the %s from %s, and reports no error.", complaint, manifest.Ref()))
	}
	return notes
}

// unknownFields returns the decoder's words for the fields that the kind's Go type lacks. Roles never pass through theirs.
func unknownFields(manifest object.Manifest) []string {
	typed, err := builtIn.New(manifest.GroupVersionKind())
	if kind := manifest.Ref().GroupKind; err != nil || kind.Group == object.ClusterRoleKind.Group && (kind.Kind == "Role" || kind.Kind == "ClusterRole") {
		return nil
	}
	strict, found := runtime.AsStrictDecodingError(runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(manifest.Object, typed, true))
	if !found {
		return nil
	}
	var complaints []string
	for _, err := range strict.Errors() {
		complaints = append(complaints, err.Error())
	}
	slices.Sort(complaints)
	return complaints
}
