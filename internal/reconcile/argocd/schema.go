package argocd

import (
	"context"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/controller/openapi/builder"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

var builtInConverter = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(builtIn()) })

// converter returns the schema by which the server merges a kind. Argo CD downloads them all as OpenAPI.
func (r *Reconciler) converter(ctx context.Context, kind schema.GroupVersionKind) (managedfields.TypeConverter, error) {
	if builtIn().Recognizes(kind) {
		return builtInConverter(), nil
	}
	if cached, found := r.converters.Load(kind); found {
		return cached.(managedfields.TypeConverter), nil
	}
	crd, err := r.sandbox.Definition(ctx, kind.GroupKind())
	if err != nil {
		return nil, err
	}
	converter, err := converterOf(crd, kind.Version)
	if err == nil {
		r.converters.Store(kind, converter)
	}
	return converter, err
}

func converterOf(crd *apiextensionsv1.CustomResourceDefinition, version string) (managedfields.TypeConverter, error) {
	if crd == nil {
		return managedfields.NewDeducedTypeConverter(), nil
	}
	document, err := builder.BuildOpenAPIV3(crd, version, builder.Options{})
	if err != nil {
		return nil, err
	}
	return managedfields.NewTypeConverter(document.Components.Schemas, crd.Spec.PreserveUnknownFields)
}

// compareTyped compares two objects by their schema, and also returns them typed.
func (r *Reconciler) compareTyped(ctx context.Context, from, to *unstructured.Unstructured) (*typed.Comparison, [2]*typed.TypedValue, error) {
	var values [2]*typed.TypedValue
	converter, err := r.converter(ctx, from.GroupVersionKind())
	if err != nil {
		return nil, values, err
	}
	for i, obj := range []*unstructured.Unstructured{from, to} {
		values[i], err = converter.ObjectToTyped(obj)
		if err != nil {
			return nil, values, err
		}
	}
	comparison, err := values[0].Compare(values[1])
	return comparison, values, err
}
