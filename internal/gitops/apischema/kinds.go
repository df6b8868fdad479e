// Package apischema tells what an API server with Flux's and Argo CD's CRDs refuses, without one.
package apischema

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	argoGroup         = "argoproj.io"
	toolkit           = ".toolkit.fluxcd.io"
	sourceGroup       = "source" + toolkit
	notificationGroup = "notification" + toolkit
	imageGroup        = "image" + toolkit
	extensionsGroup   = "source.extensions.fluxcd.io"
	operatorGroup     = "fluxcd.controlplane.io"
)

type served struct {
	group, version string
	// fields gives those at the top of an object. Where it is nil, they are not known.
	fields func() Schema
}

// kinds are those of Flux 2.9, Flux Operator 0.58 and Argo CD 3.5.
var kinds = map[string]served{
	"HelmRelease":              {"helm" + toolkit, "v2", helmRelease},
	"Kustomization":            {"kustomize" + toolkit, "v1", kustomization},
	"Bucket":                   {sourceGroup, "v1", bucket},
	"ExternalArtifact":         {sourceGroup, "v1", externalArtifact},
	"GitRepository":            {sourceGroup, "v1", gitRepository},
	"HelmChart":                {sourceGroup, "v1", helmChart},
	"HelmRepository":           {sourceGroup, "v1", helmRepository},
	"OCIRepository":            {sourceGroup, "v1", ociRepository},
	"ArtifactGenerator":        {extensionsGroup, "v1beta1", nil},
	"Alert":                    {notificationGroup, "v1beta3", nil},
	"Provider":                 {notificationGroup, "v1beta3", nil},
	"Receiver":                 {notificationGroup, "v1", nil},
	"ImagePolicy":              {imageGroup, "v1", nil},
	"ImageRepository":          {imageGroup, "v1", nil},
	"ImageUpdateAutomation":    {imageGroup, "v1", nil},
	"FluxInstance":             {operatorGroup, "v1", nil},
	"FluxReport":               {operatorGroup, "v1", nil},
	"ResourceSet":              {operatorGroup, "v1", resourceSet},
	"ResourceSetInputProvider": {operatorGroup, "v1", nil},
	"Application":              {argoGroup, "v1alpha1", application},
	"ApplicationSet":           {argoGroup, "v1alpha1", applicationSet},
	"AppProject":               {argoGroup, "v1alpha1", appProject},
}

// Covers reports whether a kind is Flux's or Argo CD's, or a misspelling of one.
func Covers(kind schema.GroupKind) bool {
	if kind.Group != argoGroup {
		return strings.HasSuffix(kind.Group, toolkit) || kind.Group == extensionsGroup || kind.Group == operatorGroup
	}
	// Argo Rollouts, Workflows and Events share the group.
	const slips = 2
	name, distance := nearest(kind.Kind, slices.Collect(maps.Keys(kinds)))
	return distance <= slips && kinds[name].group == argoGroup
}

// Of returns the schema of a kind that the package covers, or says why the server does not know it.
func Of(kind schema.GroupVersionKind) (Schema, error) {
	name, _ := nearest(kind.Kind, slices.Collect(maps.Keys(kinds)))
	known := kinds[name]
	current := schema.GroupVersion{Group: known.group, Version: known.version}
	switch {
	case name != kind.Kind:
		return Schema{}, fmt.Errorf("%s has no kind %s: the nearest is %s, in %s", kind.Group, kind.Kind, name, current)
	case kind.GroupVersion() != current:
		return Schema{}, fmt.Errorf("%s is not served for the kind %s: use %s", kind.GroupVersion(), name, current)
	case known.fields == nil:
		return Unknown(), nil
	}
	return known.fields(), nil
}

// Unknown is the schema of a kind whose fields are not known.
func Unknown() Schema { return anyObject }

// RemovedIn gives the minor version of Flux 2 that stopped serving a kind's beta version; 0 for any other.
func RemovedIn(kind schema.GroupVersionKind) int {
	switch {
	case kinds[kind.Kind].group != kind.Group || !strings.HasSuffix(kind.Group, toolkit):
		return 0
	case kind.Version == "v1beta2" && (kind.Group == imageGroup || kind.Group == notificationGroup):
		return 9
	case kind.Kind == "HelmRelease":
		return map[string]int{"v2beta1": 7, "v2beta2": 8}[kind.Version]
	}
	return map[string]int{"v1beta1": 7, "v1beta2": 8}[kind.Version]
}

// nearest takes the first in the alphabet among equals.
func nearest(word string, known []string) (string, int) {
	const longest = 64
	word = strings.ToLower(word[:min(len(word), longest)])
	distance := func(to string) int { return levenshtein.ComputeDistance(word, strings.ToLower(to)) }
	slices.Sort(known)
	best := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	return best, distance(best)
}
