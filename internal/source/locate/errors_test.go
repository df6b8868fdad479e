package locate_test

import (
	"fmt"
	"testing"

	chartv3 "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	enginev3 "helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v4/pkg/chart/common"
	chartv4 "helm.sh/helm/v4/pkg/chart/v2"
	enginev4 "helm.sh/helm/v4/pkg/engine"

	"github.com/driftgate/driftgate/internal/source/locate"
)

func placeIn(text string) string {
	file, line, found := locate.InError(text)
	if !found {
		return ""
	}
	return fmt.Sprintf("%s:%d", file, line)
}

const library = `{{ define "outer" }}
{{ include "inner" . }}{{ end }}
{{ define "inner" }}
{{ .Values.a.b }}{{ end }}
{{ define "refuses" }}{{ fail "see other/templates/x.yaml:9:9" }}{{ end }}
{{ define "nested" }}{{ tpl "{{ .Values.a.b }}" . }}{{ end }}`

func TestInErrorOnWhatBothHelmsSay(t *testing.T) {
	for template, want := range map[string]string{
		"\n{{ .Values.a.b }}":                                "templates/a.yaml:2",
		"\n\n{{ nothing }}":                                  "templates/a.yaml:3",
		`{{ include "inner" . }}`:                            "charts/lib/templates/_h.tpl:4",
		`{{ include "outer" . }}`:                            "charts/lib/templates/_h.tpl:4",
		`{{ template "outer" . }}`:                           "charts/lib/templates/_h.tpl:4",
		`{{ include "nested" . }}`:                           "charts/lib/templates/_h.tpl:6",
		`{{ tpl "{{ include \"outer\" . }}" . }}`:            "charts/lib/templates/_h.tpl:4",
		`{{ include "refuses" . }}`:                          "templates/a.yaml:1", // Helm keeps only the outermost place.
		`{{ include "missing" . }}`:                          "templates/a.yaml:1",
		`{{ include (print .Template.BasePath "/gone") . }}`: "templates/a.yaml:1",
	} {
		v3 := &chartv3.Chart{Metadata: &chartv3.Metadata{Name: "web"}, Templates: []*chartv3.File{{Name: "templates/a.yaml", Data: []byte(template)}}}
		v3.AddDependency(&chartv3.Chart{
			Metadata: &chartv3.Metadata{Name: "lib", Type: "library"}, Templates: []*chartv3.File{{Name: "templates/_h.tpl", Data: []byte(library)}},
		})
		v4 := &chartv4.Chart{Metadata: &chartv4.Metadata{Name: "web"}, Templates: []*common.File{{Name: "templates/a.yaml", Data: []byte(template)}}}
		v4.AddDependency(&chartv4.Chart{
			Metadata: &chartv4.Metadata{Name: "lib", Type: "library"}, Templates: []*common.File{{Name: "templates/_h.tpl", Data: []byte(library)}},
		})
		_, err3 := enginev3.Render(v3, chartutil.Values{"Values": map[string]any{}})
		_, err4 := enginev4.Engine{}.RenderWithContext(t.Context(), v4, common.Values{"Values": map[string]any{}})
		for _, err := range []error{err3, err4} {
			if got := placeIn(fmt.Sprint(err)); got != want {
				t.Errorf("%s: got %q, want %q, from %v", template, got, want, err)
			}
		}
	}
}

func TestInErrorWithoutALineOfTheTemplate(t *testing.T) {
	for text, want := range map[string]string{
		"YAML parse error on web/templates/a.yaml: error converting YAML to JSON: yaml: line 11: could not find expected ':'": "templates/a.yaml:0",
		"error while parsing web/charts/db/templates/x/a.yaml: yaml: line 3: found a tab":                                     "charts/db/templates/x/a.yaml:0",
		"missing metadata.name in object {{v1 Pod} {{ } map[] map[postrender-filename:web/templates/a.yaml]}}":                "templates/a.yaml:0",
		`invalid object {"annotations":{"file":"web/templates/a.yaml"}}`:                                                      "templates/a.yaml:0",
		"see web/templates/a.yaml.": "templates/a.yaml:0",
		"values don't meet the specifications of the schema(s) in the following chart(s):\nweb:\n- at '/a': got string": "",
	} {
		if got := placeIn(text); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestFieldInError(t *testing.T) {
	for reason, want := range map[string]string{
		`Deployment.apps "web" is invalid: spec.selector: Invalid value: {"a":"b"}: field is immutable`:      "spec.selector",
		`Service "web" is invalid: [spec.ports[1].name: Duplicate value: "http", spec.type: Required]`:       "spec.ports[1].name",
		`ConfigMap "web" is invalid: data[a/b.txt]: Invalid value`:                                           `data["a/b.txt"]`,
		`Pod "web" is invalid: spec.containers[0].resources.limits[cpu]: Invalid value`:                      "spec.containers[0].resources.limits.cpu",
		`Secret "web" is invalid: type: Invalid value`:                                                       "type",
		`ExternalSecret "web" is invalid: spec.data[0].remoteRef: Required value`:                            "spec.data[0].remoteRef",
		`typed patch object (a/web; apps/v1): .spec.containers[name="c"].colour: field not declared`:         "spec.containers[c].colour",
		`typed patch object: errors:` + "\n" + `  .spec.ports[port=80,protocol="TCP"].x: field not declared`: "spec.ports[80/TCP].x",
		`typed patch object: .metadata.labels.app.kubernetes.io/version: expected string`:                    `metadata.labels["app.kubernetes.io/version"]`,
		`name is invalid: specific names only`:                                                               "",
		`namespaces "shop" not found`:                                                                        "",
	} {
		if path, found := locate.FieldInError(reason); path.String() != want || found != (want != "") {
			t.Errorf("%s: got %q, want %q", reason, path, want)
		}
	}
}
