package gitops

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/gitops/apischema"
)

// isControllerObject reports whether an object is Flux's or Argo CD's own.
func isControllerObject(o object) bool { return apischema.Covers(o.kind) }

// validate refuses a controller's object that the cluster's API server would refuse.
func (c *cluster) validate(o object) error {
	header, _ := decode[metav1.TypeMeta](o) // It was decoded to make the object.
	kind := header.GroupVersionKind()
	// Argo CD's CRDs are too large to read for each object, so they only get the last word on one that is refused.
	current, err := apischema.Of(kind)
	if kind.Group == applicationKind.Group && err == nil && o.conformsTo(current) == nil {
		return nil
	}
	fields, err := c.schemaOf(kind)
	if err != nil {
		return err
	}
	return o.conformsTo(fields)
}

// checkGroup refuses a unit or a source whose API group is mistyped, which would pass for some other custom resource.
func (c *cluster) checkGroup(o object) error {
	const slips = 3
	meant := []schema.GroupKind{helmReleaseKind, kustomizationKind, resourceSetKind, applicationKind, applicationSetKind, appProjectKind}
	for _, kind := range []string{gitRepository, ociRepository, helmRepository} {
		meant = append(meant, schema.GroupKind{Group: sourceGroup, Kind: kind})
	}
	for _, kind := range meant {
		if o.kind.Kind != kind.Kind || levenshtein.ComputeDistance(o.kind.Group, kind.Group) > slips {
			continue
		}
		_, isDefined := c.definitionOf(o.kind.WithVersion(""))
		if !isDefined {
			return fmt.Errorf("the group %s has no kind %s: the nearest is %s", o.kind.Group, kind.Kind, kind.Group)
		}
	}
	return nil
}

// schemaOf goes by what the repository shows of the cluster's own Flux or Argo CD, which may be older or newer.
func (c *cluster) schemaOf(kind schema.GroupVersionKind) (apischema.Schema, error) {
	definition, found := c.definitionOf(kind)
	if found {
		return schemaIn(definition, kind)
	}
	removedIn := apischema.RemovedIn(kind)
	if removedIn > 0 && c.runsFluxBefore(removedIn) {
		return apischema.Unknown(), nil
	}
	return apischema.Of(kind)
}

// checkAPIVersion fails a HelmRelease in a version that the cluster does not serve.
func (c *cluster) checkAPIVersion(r *release, kind schema.GroupVersionKind) error {
	if kind.GroupVersion() == helmv2.GroupVersion {
		return nil
	}
	_, err := c.schemaOf(kind)
	if err == nil {
		r.notes = append(r.notes, fmt.Sprintf("Current Flux no longer serves %s; it was checked as %s.", kind.GroupVersion(), helmv2.GroupVersion))
	}
	return err
}

// definitionOf finds a kind's CRD. One that does not decode fails where it is installed.
func (c *cluster) definitionOf(kind schema.GroupVersionKind) (apiextensionsv1.CustomResourceDefinition, bool) {
	plural, _ := meta.UnsafeGuessKindToResource(kind)
	for _, crd := range c.all(crdKind) {
		if crd.name == plural.GroupResource().String() {
			definition, err := decode[apiextensionsv1.CustomResourceDefinition](crd)
			return definition, err == nil && definition.Spec.Names.Kind == kind.Kind
		}
	}
	return apiextensionsv1.CustomResourceDefinition{}, false
}

func schemaIn(definition apiextensionsv1.CustomResourceDefinition, kind schema.GroupVersionKind) (apischema.Schema, error) {
	var others []string
	for _, version := range definition.Spec.Versions {
		switch {
		case !version.Served:
		case version.Name != kind.Version:
			others = append(others, version.Name)
		case version.Schema == nil || version.Schema.OpenAPIV3Schema == nil:
			return apischema.Unknown(), nil
		default:
			return *version.Schema.OpenAPIV3Schema, nil
		}
	}
	return apischema.Schema{}, fmt.Errorf("%s is not served by the CRD in this repository: use %s", kind.GroupVersion(), strings.Join(others, " or "))
}

func (o object) conformsTo(fields apischema.Schema) error {
	content, err := decode[map[string]any](o)
	if err != nil {
		return err
	}
	if isEncrypted(string(o.json)) {
		delete(content, "sops") // Decryption removes it.
	}
	return apischema.Check(fields, content, func(text string) bool {
		return isEncrypted(text) || len(o.unknown) > 0 && hasPlaceholder(text)
	})
}
