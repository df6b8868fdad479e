package gitops

import (
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/gitops/apischema"
)

// isControllerObject reports whether an object is Flux's or Argo CD's own.
func isControllerObject(o object) bool { return apischema.Covers(o.kind) }

// validate refuses a controller's object that an API server with the current CRDs would refuse.
func validate(o object) error {
	header, _ := decode[metav1.TypeMeta](o) // It was decoded to make the object.
	fields, err := apischema.Of(header.GroupVersionKind())
	if err != nil {
		return err
	}
	return o.conformsTo(fields)
}

// validate goes by what the repository shows of the cluster's own Flux or Argo CD, which may be older or newer.
func (c *cluster) validate(o object) error {
	refusal := validate(o)
	if refusal == nil && o.kind.Group == applicationKind.Group {
		return nil // Argo CD's CRDs are too large to read for each object.
	}
	header, _ := decode[metav1.TypeMeta](o) // It was decoded to make the object.
	kind := header.GroupVersionKind()
	definition, found := c.definitionOf(kind)
	switch {
	case found:
		return o.conformsToDefinition(definition, kind)
	case refusal != nil && apischema.IsRetired(kind) && isBelow(fluxVersion, c.flagsOf("kustomize-controller"), "2.8.0"):
		return nil
	}
	return refusal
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

func (o object) conformsToDefinition(definition apiextensionsv1.CustomResourceDefinition, kind schema.GroupVersionKind) error {
	var others []string
	for _, version := range definition.Spec.Versions {
		switch {
		case !version.Served:
		case version.Name != kind.Version:
			others = append(others, version.Name)
		case version.Schema == nil || version.Schema.OpenAPIV3Schema == nil:
			return nil
		default:
			return o.conformsTo(*version.Schema.OpenAPIV3Schema)
		}
	}
	return fmt.Errorf("%s is not served by the CRD in this repository: use %s", kind.GroupVersion(), strings.Join(others, " or "))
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
