package controlplane

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	"k8s.io/apiextensions-apiserver/pkg/controller/openapi/builder"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/kube-openapi/pkg/builder3"
	"k8s.io/kube-openapi/pkg/handler3"
	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/util"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
)

const schemasPath = "/openapi/v3"

// withSchemas serves the schemas of OpenAPI v3, which the server itself reads to run a MutatingAdmissionPolicy.
// It builds them when asked; the server's own endpoint builds everything at start, and again for each CRD.
func withSchemas(next http.Handler, c *genericapiserver.Config) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		path, found := strings.CutPrefix(request.URL.Path, schemasPath)
		if !found {
			next.ServeHTTP(w, request)
			return
		}
		body, err := schemasAt(request.Context(), c, path)
		if err != nil {
			http.Error(w, err.Error(), http.StatusNotFound)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body) // The client has gone.
	})
}

func schemasAt(ctx context.Context, c *genericapiserver.Config, path string) ([]byte, error) {
	client, err := apiextensions.NewForConfig(c.LoopbackClientConfig)
	if err != nil {
		return nil, err
	}
	if path == "" {
		return schemaIndex(client)
	}
	version, err := schema.ParseGroupVersion(strings.TrimPrefix(strings.TrimPrefix(path, "/apis/"), "/api/"))
	if err != nil {
		return nil, err
	}
	schemas := builtInSchemas(c, version)
	if len(schemas) == 0 {
		schemas, err = customSchemas(ctx, client, version)
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(spec3.OpenAPI{Version: "3.0.0", Components: &spec3.Components{Schemas: schemas}})
}

// schemaIndex gives each document a new address every time, so that no reader keeps the schema of a CRD that has changed.
func schemaIndex(client apiextensions.Interface) ([]byte, error) {
	groups, err := client.Discovery().ServerGroups()
	if err != nil {
		return nil, err
	}
	index := handler3.OpenAPIV3Discovery{Paths: map[string]handler3.OpenAPIV3DiscoveryGroupVersion{}}
	for _, version := range metav1.ExtractGroupVersions(groups) {
		path := "apis/" + version
		if !strings.Contains(version, "/") {
			path = "api/" + version
		}
		index.Paths[path] = handler3.OpenAPIV3DiscoveryGroupVersion{ServerRelativeURL: fmt.Sprintf("%s/%s?hash=%d", schemasPath, path, time.Now().UnixNano())}
	}
	return json.Marshal(index)
}

func builtInSchemas(c *genericapiserver.Config, version schema.GroupVersion) map[string]*spec.Schema {
	schemas := map[string]*spec.Schema{}
	for kind := range legacyscheme.Scheme.KnownTypes(version) {
		if obj, err := legacyscheme.Scheme.New(version.WithKind(kind)); err == nil {
			// Kinds that are only ever options of a request have no definition.
			found, _ := builder3.BuildOpenAPIDefinitionsForResources(c.OpenAPIV3Config, util.GetCanonicalTypeName(obj))
			maps.Copy(schemas, found)
		}
	}
	return schemas
}

func customSchemas(ctx context.Context, client apiextensions.Interface, version schema.GroupVersion) (map[string]*spec.Schema, error) {
	crds, err := client.ApiextensionsV1().CustomResourceDefinitions().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	schemas := map[string]*spec.Schema{}
	for _, crd := range crds.Items {
		if crd.Spec.Group != version.Group {
			continue
		}
		// A CRD of the group may lack this version.
		if document, err := builder.BuildOpenAPIV3(&crd, version.Version, builder.Options{}); err == nil {
			maps.Copy(schemas, document.Components.Schemas)
		}
	}
	return schemas, nil
}
