package object_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/object"
)

const rendered = `---
# Source: web/templates/empty.yaml
---
# Source: web/templates/config.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: a, annotations: {nothing: null, some: thing}}
data:
  file: |
    ---
    # Source: other/templates/quoted.yaml
---
apiVersion: v1
kind: List
items:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: b}, spec: {replicas: 3}}
  - {apiVersion: v1, kind: SecretList, items: [{apiVersion: v1, kind: Secret, metadata: {name: c}}]}
  - {apiVersion: v1, kind: List, items: null}
---
# Source: web/templates/custom.yaml
{apiVersion: example.com/v1, kind: AllowList, metadata: {generateName: d-}}
`

func TestParseFlattensListsAndKeepsSources(t *testing.T) {
	for _, text := range []string{rendered, strings.ReplaceAll(rendered, "\n", "\r\n")} {
		manifests, err := object.Parse(text, "web")
		var got []string
		for _, manifest := range manifests {
			got = append(got, manifest.Ref().String()+" "+strings.TrimPrefix(manifest.Source, "web/templates/"))
		}
		want := []string{"ConfigMap/a config.yaml", "Deployment/b config.yaml", "Secret/c config.yaml", "AllowList/ custom.yaml"}
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %q and %v, want %q", got, err, want)
		}
		if replicas, _ := object.Replicas(manifests[1].Unstructured); replicas != 3 {
			t.Errorf("replicas is %d", replicas)
		}
		if got := object.Annotation(manifests[0].Unstructured, "some"); got != "thing" {
			t.Errorf("the annotation beside a null is %q", got)
		}
	}
}

func TestParseNamesTheTemplateThatIsWrong(t *testing.T) {
	for _, document := range []string{"kind: Pod", "apiVersion: v1\nkind: 1", "just text", "[a]", "a: [", "{apiVersion: v1, kind: List, items: [{a: b}]}"} {
		_, err := object.Parse(rendered+"---\n# Source: web/templates/wrong.yaml\n"+document, "web")
		if err == nil || !strings.HasPrefix(err.Error(), "web/templates/wrong.yaml: ") {
			t.Errorf("%q: got %v", document, err)
		}
	}
}

func TestOnlyAChartsOwnCRDFolderCounts(t *testing.T) {
	for source, want := range map[string]bool{
		"web/crds/a.yaml":                  true,
		"web/charts/db/crds/v1/a.yaml":     true,
		"web/charts/crds/crds/a.yaml":      true,
		"web/templates/crds/a.yaml":        false,
		"web/charts/crds/templates/a.yaml": false,
		"crds/templates/a.yaml":            false,
	} {
		if got := (object.Manifest{Source: source}).FromCRDFolder(); got != want {
			t.Errorf("%s: got %t", source, got)
		}
	}
}

// Whatever parses can be compared and shown, however wrong its fields are.
func FuzzParse(f *testing.F) {
	f.Add(rendered)
	f.Add("{apiVersion: v1, kind: Secret, metadata: [], data: {a: 1, b: null}, stringData: {c: [d]}}")
	f.Add("{apiVersion: apps/v1, kind: Deployment, spec: {replicas: a, template: {spec: {containers: [null, {name: {}}]}}}}")
	f.Fuzz(func(t *testing.T, text string) {
		manifests, _ := object.Parse(text, "fuzz")
		for _, manifest := range manifests {
			obj, secrets := manifest.Unstructured, &object.Secrets{}
			secrets.Learn(obj)
			if len(object.Diff(obj, obj.DeepCopy()))+len(object.RestartCauses(obj, obj)) > 0 {
				t.Errorf("%v differs from itself", obj)
			}
			if object.Diff(nil, obj).Excerpt(manifest.Ref(), secrets) == "" || object.UnifiedDiff(nil, obj, secrets) == "" {
				t.Errorf("%v shows as nothing", obj)
			}
		}
	})
}
