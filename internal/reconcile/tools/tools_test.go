package tools_test

import (
	"slices"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/cluster"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/reconcile/tools"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/unit"
)

// No request is sent to this cluster.
const kubeconfig = `
current-context: c
contexts: [{name: c, context: {cluster: c}}]
clusters: [{name: c, cluster: {server: "http://127.0.0.1:0"}}]
`

func build(t *testing.T, name string) reconcile.Reconciler {
	t.Helper()
	box, err := sandbox.Open(sandbox.Options{Access: cluster.Access{Kubeconfig: []byte(kubeconfig)}})
	if err != nil {
		t.Fatal(err)
	}
	s, err := spec.Parse(name)
	if err != nil {
		t.Fatal(err)
	}
	r, err := tools.New(box, s)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestEveryNameOfTheTableIsBuilt(t *testing.T) {
	for _, name := range spec.Names {
		if r := build(t, name); r == nil || len(r.Manifests()) > 0 {
			t.Errorf("%s: got %v, want a reconciler with no release", name, r)
		}
	}
	if _, err := tools.New(nil, spec.Spec{Name: "other"}); err == nil {
		t.Error("an unknown name was accepted")
	}
}

func TestAdoptSetsHelmsMarksForToolsThatRunHelm(t *testing.T) {
	in := render.Input{Release: &render.Release{Release: unit.Release{Name: "web", Namespace: "shop"}}}
	for name, want := range map[string]string{"helm3": "web", "helm4": "web", "flux": "web", "argocd": ""} {
		obj := &unstructured.Unstructured{Object: map[string]any{}}
		build(t, name).Adopt(in, obj)
		if got := object.Annotation(obj, "meta.helm.sh/release-name"); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestOnlyFluxNeedsFurtherNamespaces(t *testing.T) {
	manifests, err := object.Parse("{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}}", "")
	if err != nil {
		t.Fatal(err)
	}
	move := kustomize.Patch{Target: &kustomize.Selector{Name: "a"}, Patch: "- {op: replace, path: /metadata/namespace, value: moved}"}
	in := render.Input{Release: &render.Release{Release: unit.Release{Name: "web", Namespace: "shop", Flux: unit.FluxSettings{
		StorageNamespace: "flux-system",
		PostRenderers:    []helmv2.PostRenderer{{Kustomize: &helmv2.Kustomize{Patches: []kustomize.Patch{move}}}},
	}}}}
	for name, want := range map[string][]string{"helm3": nil, "helm4": nil, "flux": {"flux-system", "moved"}, "argocd": nil} {
		if got := build(t, name).Namespaces(in, render.Output{Manifests: manifests}); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
