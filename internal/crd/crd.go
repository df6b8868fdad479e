// Package crd tells what a new revision of a CustomResourceDefinition no longer takes.
package crd

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// Break is one way in which objects that were valid are now refused, or lose data.
type Break struct {
	// Version is empty for a break of the whole CRD.
	Version string
	// Field is a path such as spec.ports[*].name, "." for the whole object, and empty for a whole version.
	Field string
	// Message is a short sentence that names neither the version nor the field.
	Message string
}

// String is the message with what it is about.
func (b Break) String() string {
	switch {
	case b.Version == "":
		return b.Message
	case b.Field == "" || b.Field == root:
		return b.Version + ": " + b.Message
	}
	return b.Version + " " + b.Field + ": " + b.Message
}

// Compare returns the breaks, by version and field. What is added or loosened is none.
func Compare(before, after *unstructured.Unstructured) ([]Break, error) {
	if reflect.DeepEqual(before.Object["spec"], after.Object["spec"]) {
		return nil, nil
	}
	old, err := specOf(before)
	if err != nil {
		return nil, fmt.Errorf("the earlier CRD %s: %w", before.GetName(), err)
	}
	current, err := specOf(after)
	if err != nil {
		return nil, fmt.Errorf("the CRD %s: %w", after.GetName(), err)
	}
	var breaks []Break
	if old.Scope != current.Scope {
		breaks = append(breaks, Break{Message: fmt.Sprintf("The scope changes from %s to %s.", old.Scope, current.Scope)})
	}
	if old.Names.Kind != current.Names.Kind {
		breaks = append(breaks, Break{Message: fmt.Sprintf("The kind changes from %s to %s.", old.Names.Kind, current.Names.Kind)})
	}
	for _, version := range old.Versions {
		found, err := compareVersion(version, current.Versions)
		if err != nil {
			return nil, fmt.Errorf("version %s of the CRD %s: %w", version.Name, after.GetName(), err)
		}
		breaks = append(breaks, found...)
	}
	slices.SortFunc(breaks, func(a, b Break) int {
		return cmp.Or(cmp.Compare(a.Version, b.Version), cmp.Compare(a.Field, b.Field), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(breaks), nil
}

func specOf(obj *unstructured.Unstructured) (apiextensionsv1.CustomResourceDefinitionSpec, error) {
	var definition apiextensionsv1.CustomResourceDefinition
	// The metadata is not needed, and may have a label that a template left a number.
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(map[string]any{"spec": obj.Object["spec"]}, &definition)
	return definition.Spec, err
}

type version = apiextensionsv1.CustomResourceDefinitionVersion

func compareVersion(old version, versions []version) ([]Break, error) {
	i := slices.IndexFunc(versions, func(v version) bool { return v.Name == old.Name })
	switch {
	case i < 0:
		// Even one that was not served may still be in a cluster's status.storedVersions.
		return []Break{{Version: old.Name, Message: "The version is dropped."}}, nil
	case !old.Served:
		return nil, nil
	case !versions[i].Served:
		return []Break{{Version: old.Name, Message: "The version is no longer served."}}, nil
	}
	before, err := structural(old)
	if err != nil {
		return nil, err
	}
	after, err := structural(versions[i])
	if err != nil {
		return nil, err
	}
	breaks := compareSchemas(nil, before, after)
	for i := range breaks {
		breaks[i].Version = old.Name
	}
	return breaks, nil
}

// structural returns the schema in the form by which the API server prunes and validates.
func structural(v version) (*schema.Structural, error) {
	if v.Schema == nil || v.Schema.OpenAPIV3Schema == nil {
		return anything, nil
	}
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(v.Schema.OpenAPIV3Schema, &props, nil); err != nil {
		return nil, err
	}
	return schema.NewStructural(&props)
}
