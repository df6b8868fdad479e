package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/driftgate/driftgate/internal/cluster"
	"github.com/driftgate/driftgate/internal/object"
)

const (
	sitesVersion = "apps.example.com/v1"
	site         = "apiVersion: " + sitesVersion + "\nkind: Site\nmetadata: {name: blog}\nspec: {theme: plain}\n"
	sitesAPI     = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: helmreleases.helm.toolkit.fluxcd.io}
spec:
  group: helm.toolkit.fluxcd.io
  scope: Namespaced
  names: {kind: HelmRelease, plural: helmreleases}
  versions: [{name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
---
apiVersion: v1
kind: Service
metadata: {name: sites}
spec: {type: ExternalName, externalName: 127.0.0.1}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.apps.example.com}
spec:
  {group: apps.example.com, version: v1, groupPriorityMinimum: 100, versionPriority: 1,
   insecureSkipTLSVerify: true, service: {namespace: default, name: sites, port: %d}}
`
)

// sites is an aggregated API that stores each Site as a HelmRelease, which it builds anew on each write.
type sites struct {
	mu       sync.Mutex
	releases dynamic.ResourceInterface
	// keepsFinalizers is the fix.
	keepsFinalizers atomic.Bool
}

func (s *sites) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /apis/"+sitesVersion, func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, metav1.APIResourceList{GroupVersion: sitesVersion, APIResources: []metav1.APIResource{
			{Name: "sites", Kind: "Site", Namespaced: true, Verbs: []string{"get", "update", "patch", "delete"}},
		}})
	})
	mux.HandleFunc("/apis/"+sitesVersion+"/namespaces/default/sites/{name}", func(w http.ResponseWriter, request *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		code, release, err := s.serve(request)
		switch {
		case apierrors.IsNotFound(err):
			http.NotFound(w, request)
		case err != nil:
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		default:
			reply(w, code, object.Map(release.Object, "spec", "values"))
		}
	})
	return mux
}

func reply[T any](w http.ResponseWriter, code int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body) // The client has gone.
}

func (s *sites) serve(request *http.Request) (int, *unstructured.Unstructured, error) {
	ctx, name := request.Context(), "site-"+request.PathValue("name")
	old, err := s.releases.Get(ctx, name, metav1.GetOptions{})
	if request.Method == http.MethodGet || err != nil && request.Method != http.MethodPatch {
		return http.StatusOK, old, err
	}
	if request.Method == http.MethodDelete {
		if _, err := s.finalize(ctx, name, "null"); err != nil {
			return 0, nil, err
		}
		return http.StatusOK, old, s.releases.Delete(ctx, name, metav1.DeleteOptions{})
	}
	var written unstructured.Unstructured
	if err := json.NewDecoder(request.Body).Decode(&written); err != nil {
		return 0, nil, err
	}
	release := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "spec": map[string]any{"values": written.Object},
	}}
	release.SetName(name)
	code := http.StatusCreated
	if old == nil {
		_, err = s.releases.Create(ctx, release, metav1.CreateOptions{})
	} else {
		// As on any server, an apply leaves the Site's own finalizers.
		if request.Method == http.MethodPatch {
			stored := unstructured.Unstructured{Object: object.Map(old.Object, "spec", "values")}
			written.SetFinalizers(stored.GetFinalizers())
		}
		if s.keepsFinalizers.Load() {
			release.SetFinalizers(old.GetFinalizers())
		}
		release.SetResourceVersion(old.GetResourceVersion())
		code = http.StatusOK
		_, err = s.releases.Update(ctx, release, metav1.UpdateOptions{})
	}
	if err != nil {
		return 0, nil, err
	}
	// helm-controller puts its finalizer back. Here it is so quick that no read can find the finalizer missing.
	release, err = s.finalize(ctx, name, `["finalizers.fluxcd.io"]`)
	return code, release, err
}

func (s *sites) finalize(ctx context.Context, name, finalizers string) (*unstructured.Unstructured, error) {
	return s.releases.Patch(ctx, name, types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"finalizers":%s}}`, finalizers), metav1.PatchOptions{})
}

func testAggregatedAPI(t *testing.T, plane *controlPlane, flags []string) {
	helmReleases := schema.GroupVersionResource{Group: "helm.toolkit.fluxcd.io", Version: "v2", Resource: "helmreleases"}
	api := &sites{releases: dynamic.NewForConfigOrDie(plane.config).Resource(helmReleases).Namespace(metav1.NamespaceDefault)}
	server := httptest.NewTLSServer(api.handler())
	defer server.Close()
	manifests, err := object.Parse(fmt.Sprintf(sitesAPI, server.Listener.Addr().(*net.TCPAddr).Port), "test")
	must(t, err)
	owner := openSandbox(t, cluster.Access{Kubeconfig: []byte(plane.read("kubeconfig"))})
	must(t, owner.Apply(t.Context(), manifests, metav1.NamespaceDefault))
	defer func() { must(t, owner.Clear(t.Context())) }()
	eventually(t, "the API is discovered", func() bool {
		lists, _ := plane.client.Discovery().ServerPreferredResources()
		for _, list := range lists {
			if list.GroupVersion == sitesVersion && len(list.APIResources) > 0 {
				return true
			}
		}
		return false
	})

	w := newWorkspace(t).chart("chart", site).write("edits.yaml", "- {id: theme, object: Site/blog, patch: [{op: replace, path: /spec/theme, value: dark}]}")
	const line = "chart --checks drift --edits edits.yaml"
	wantFindings(t, check(t, w.dir, failed, line, flags...), "new error finalizer-lost HelmRelease/site-blog")
	api.keepsFinalizers.Store(true)
	wantFindings(t, check(t, w.dir, passed, line, flags...))
}
