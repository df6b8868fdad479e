package kustomization

import (
	"maps"
	"strings"
	"testing"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/unit"
)

func built(t *testing.T, text string, settings unit.KustomizationSettings) (revision, error) {
	t.Helper()
	manifests, err := object.Parse(text, "a.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return newRevision(manifests, settings)
}

func TestCommonMetadataOverridesAnObjectsOwn(t *testing.T) {
	next, err := built(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {team: own, tier: web}}}", unit.KustomizationSettings{
		Name: "apps", Namespace: "flux-system",
		CommonMetadata: &kustomizev1.CommonMetadata{Labels: map[string]string{"team": "all"}, Annotations: map[string]string{"a": "b"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{"team": "all", "tier": "web", group + "/name": "apps", group + "/namespace": "flux-system"}
	written := next.manifests[0]
	for _, obj := range []object.Manifest{written, {Unstructured: next.sent[written.Ref()]}} {
		if !maps.Equal(obj.GetLabels(), want) || obj.GetAnnotations()["a"] != "b" {
			t.Errorf("got %v", obj.Object)
		}
	}
}

func TestWhatTheControllerDropsGetsANote(t *testing.T) {
	const role = "apiVersion: rbac.authorization.k8s.io/v1, kind: Role"
	for _, c := range []struct{ kind, fields, marker, note string }{
		{"apiVersion: apps/v1, kind: Deployment", "metadata: {name: a}, spec: {replcas: 2}", "replcas", `unknown field "spec.replcas"`},
		{"apiVersion: apps/v1, kind: Deployment", "metadata: {name: a}, spec: {replicas: 2}", "replicas", ""},
		{"apiVersion: apps/v1, kind: Deployment", "metadata: {name: a}, spec: {replicas: many, replcas: 2}", "replcas", ""},
		{"apiVersion: example.com/v1, kind: Thing", "metadata: {name: a}, spec: {replcas: 2}", "replcas", ""},
		{role, "metadata: {name: a}, rulez: []", "rulez", ""},
		{role, "metadata: {name: a, labels: {tier: web, version: 1}}", "tier", "every label"},
		{role, "metadata: {name: a, labels: {tier: web, version: '1'}}", "tier", ""},
	} {
		next, err := built(t, "{"+c.kind+", "+c.fields+"}", unit.KustomizationSettings{Name: "apps"})
		if err != nil {
			t.Fatal(err)
		}
		sent, err := next.sent[next.manifests[0].Ref()].MarshalJSON()
		notes := strings.Join(next.notes, " ")
		if err != nil || strings.Contains(string(sent), c.marker) != (c.note == "") || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%s: sends %s (%v), with the notes %q", c.fields, sent, err, notes)
		}
	}
}

func TestAnObjectIsThereOnlyOnce(t *testing.T) {
	const first = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: one}}\n---\n"
	for second, refused := range map[string]bool{first: true, strings.Replace(first, "one", "two", 1): false} {
		if _, err := built(t, first+second, unit.KustomizationSettings{}); (err != nil) != refused {
			t.Errorf("%s: got %v", second, err)
		}
	}
}
