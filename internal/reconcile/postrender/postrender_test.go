package postrender

import (
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxkustomize "github.com/fluxcd/pkg/apis/kustomize"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"

	"github.com/driftgate/driftgate/internal/unit"
)

const rendered = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations:
    postrenderer.helm.sh/postrender-filename: web/templates/deployment.yaml
spec:
  template:
    spec:
      containers:
      - {name: web, image: "web:1"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
`

func TestFluxAppliesEachStepInOrder(t *testing.T) {
	got, err := Flux(unit.FluxSettings{
		Name: "1234", Namespace: "apps",
		PostRenderers: []helmv2.PostRenderer{{}, {Kustomize: &helmv2.Kustomize{
			Images: []fluxkustomize.Image{{Name: "web", NewTag: "2"}},
			Patches: []fluxkustomize.Patch{{
				Target: &fluxkustomize.Selector{Kind: "Deployment"},
				Patch:  `[{"op": "add", "path": "/metadata/labels", "value": {"team": "patch", "tier": "web"}}]`,
			}},
		}}},
		CommonMetadata: &helmv2.CommonMetadata{Labels: map[string]string{"team": "common", "helm.toolkit.fluxcd.io/name": "common"}},
	}, []byte(rendered))
	want := `apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    postrenderer.helm.sh/postrender-filename: web/templates/deployment.yaml
  labels:
    helm.toolkit.fluxcd.io/name: "1234"
    helm.toolkit.fluxcd.io/namespace: apps
    team: common
    tier: web
  name: web
spec:
  template:
    spec:
      containers:
      - image: web:2
        name: web
---
apiVersion: v1
kind: ConfigMap
metadata:
  labels:
    helm.toolkit.fluxcd.io/name: "1234"
    helm.toolkit.fluxcd.io/namespace: apps
    team: common
  name: web
`
	if err != nil || string(got) != want {
		t.Errorf("got %v\n%s", err, got)
	}
}

func TestDuplicatesFailAsInKustomize(t *testing.T) {
	var objects []string
	for _, kind := range []string{"v1\nkind: ConfigMap", "v1\nkind: Namespace", "a.io/v1\nkind: Thing", "a.io/v2\nkind: Thing"} {
		for _, metadata := range []string{"name: a", "name: b", "name: a, namespace: default", "name: a, namespace: other"} {
			objects = append(objects, "apiVersion: "+kind+"\nmetadata: {"+metadata+"}\n")
		}
	}
	factory := resmap.NewFactory(provider.NewDefaultDepProvider().GetResourceFactory())
	for _, first := range objects {
		for _, second := range objects {
			both := []byte(first + "---\n" + second)
			_, want := factory.NewResMapFromBytes(both)
			_, got := Flux(unit.FluxSettings{}, both)
			if (got == nil) != (want == nil) || got != nil && got.Error() != want.Error() {
				t.Errorf("got %v, kustomize gives %v, for\n%s", got, want, both)
			}
		}
	}
}

func TestPatchWithoutItsObjectFails(t *testing.T) {
	patch := fluxkustomize.Patch{Patch: "{apiVersion: v1, kind: Service, metadata: {name: absent}}"}
	_, err := Flux(unit.FluxSettings{PostRenderers: []helmv2.PostRenderer{{Kustomize: &helmv2.Kustomize{Patches: []fluxkustomize.Patch{patch}}}}}, []byte(rendered))
	if err == nil || !strings.Contains(err.Error(), "absent") {
		t.Errorf("got %v", err)
	}
}

func TestNothingRenderedStaysNothing(t *testing.T) {
	if got, err := Flux(unit.FluxSettings{}, []byte("---\n# off\n")); err != nil || len(got) > 0 {
		t.Errorf("got %q, %v", got, err)
	}
}
