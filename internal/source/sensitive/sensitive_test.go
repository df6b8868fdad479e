package sensitive_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/source/sensitive"
	"github.com/driftgate/driftgate/internal/unit"
)

type files map[string]string

func inputOf(t *testing.T, chart files, values string, set ...string) render.Input {
	t.Helper()
	dir := t.TempDir()
	chart["Chart.yaml"] = "apiVersion: v2\nname: web\nversion: 1.0.0\n"
	for name, text := range chart {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	release, err := render.Load(unit.Release{Name: "web", Namespace: "shop", Chart: unit.Chart{Dir: dir}, Values: []byte(values), Set: unit.Overrides{Values: set}})
	if err != nil {
		t.Fatal(err)
	}
	return render.Input{Release: release}
}

func want(t *testing.T, in render.Input, values ...string) {
	t.Helper()
	slices.Sort(values)
	if got := sensitive.Values(in); !slices.Equal(got, values) {
		t.Errorf("got %q, want %q", got, values)
	}
}

const (
	secret    = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: web\n  labels:\n    a: {{ .Values.other }}\n"
	configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n  a: {{ .Values.other }}\n"
	file      = "templates/secret.yaml"
)

// No key's name gives the value away, and each chart has a twin value that goes elsewhere.
func TestAValueIsFollowedIntoASecret(t *testing.T) {
	const plain = secret + "stringData:\n  a: {{ .Values.x.y | quote }}\n"
	for name, chart := range map[string]files{
		"whole":             {file: plain},
		"in a URL":          {file: secret + "stringData:\n  a: postgres://u:{{ .Values.x.y | urlquery }}@db/x"},
		"in a config file":  {file: secret + "stringData:\n  a: |\n    seed = {{ .Values.x.y }}\n"},
		"in nested base64":  {file: secret + `data: {a: {{ printf "{\"auth\":%q}" (print "u:" .Values.x.y | b64enc) | b64enc }}}`},
		"in a subtree":      {file: secret + "data:\n  a: {{ toYaml .Values.x | b64enc }}"},
		"in JSON":           {file: `{{ dict "apiVersion" "v1" "kind" "Secret" "metadata" (dict "name" .Values.other) "stringData" .Values.x | toJson }}`},
		"in a list":         {file: "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: Secret, metadata: {name: {{ .Values.other }}}, stringData: {{ toJson .Values.x }}}"},
		"by htpasswd":       {file: secret + `data: {a: {{ htpasswd "u" .Values.x.y | b64enc }}}`},
		"by a short hash":   {file: secret + "data:\n  a: {{ print .Values.x.y 1 | sha256sum | trunc 8 | upper | b64enc }}"},
		"after a document":  {file: configMap + "---\n" + plain + "---\n" + configMap},
		"by a helper":       {"templates/_a.tpl": `{{ define "s" }}` + plain + "{{ end }}", file: `{{ include "s" . }}`},
		"from a file":       {"files/s.yaml": plain, file: `{{ tpl (.Files.Get "files/s.yaml") . }}`},
		"in a subchart":     {"charts/x/Chart.yaml": "apiVersion: v2\nname: x\nversion: 1.0.0", "charts/x/" + file: secret + "stringData: {a: {{ .Values.y }}}"},
		"on upgrades only":  {file: "{{ if .Release.IsUpgrade }}\n" + plain + "{{ end }}"},
		"against a schema":  {file: plain, "values.schema.json": `{"required": ["missing"]}`},
		"in invalid YAML":   {file: plain + " b: [\n"},
		"past a required":   {file: `{{ required "give it" .Values.missing }}{{ fail "no" }}` + plain},
		"beside a failure":  {file: plain, "templates/z.yaml": configMap + "{{ .Values.missing.key }}"},
		"beside bad syntax": {file: plain, "templates/z.yaml": configMap + "{{ if }}"},
		"with a new CA":     {file: plain + `  b: {{ (genSignedCert "a" nil nil 1 (genCA "a" 1)).Cert }}`},
	} {
		t.Run(name, func(t *testing.T) {
			chart["templates/config.yaml"] = configMap
			want(t, inputOf(t, chart, "", "x.y=sword fish,other=trombone"), "sword fish")
		})
	}
}

func TestAValueThatYAMLWouldChange(t *testing.T) {
	chart := files{file: secret + "stringData:\n  a: {{ .Values.a }}\n  b: x{{ .Values.b }}\n"}
	for values, expected := range map[string][]string{
		`{"a": 7319004412, "b": 48151623}`:        {"7319004412", "48151623"},
		`{"a": "*anchor", "b": "cut #short"}`:     {"*anchor", "cut #short"},
		`{"a": "one\n---\ntwo", "b": "the-rest"}`: {"one\n---\ntwo", "the-rest"},
	} {
		want(t, inputOf(t, chart, values), expected...)
	}
}

func TestASecretAmongTheValues(t *testing.T) {
	chart := files{"templates/extra.yaml": "{{ range .Values.extra }}\n---\n{{ toYaml . }}\n{{ end }}"}
	want(t, inputOf(t, chart, `{"extra": [{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "my-extra"}, "data": {"a": "c3dvcmRmaXNo"}}]}`), "c3dvcmRmaXNo")
}

func TestOrdinaryPartsOfAConfigFileStayReadable(t *testing.T) {
	chart := files{
		file:          secret + "stringData:\n  port: '{{ .Values.c.port }}'\n  a: |{{ toYaml .Values.c | nindent 4 }}\n  b: amqp://u:{{ .Values.word }}@mq",
		"values.yaml": "word: guest\nc:\n  greeting: hello there\n  seed: Zq8xHunter2Zq\n  # One of eager and lazy.\n  loading: eager\n",
	}
	const values = `{"c": {"host": "db", "upstream": "api.example.com", "port": 5432, "debug": true, "timeout": "300s", "loading": "lazy", "namespace": "payments",
		"image": "example.com/app:1.2.3", "podLabels": {"tier": "backend"}, "env": [{"name": "LOG_LEVEL", "value": "verbose"}], "phrase": "swordfish", "pin": 4711}}`
	want(t, inputOf(t, chart, values), "guest", "Zq8xHunter2Zq", "swordfish", "4711")
}

func TestWhenASecretDoesNotRenderAnyValueMayBeInIt(t *testing.T) {
	for _, fault := range []string{"{{ .Values.missing.key }}", "{{ if }}"} {
		chart := files{file: secret + fault, "values.yaml": "greeting: hello there"}
		want(t, inputOf(t, chart, "", "x=swordfish,host=db.example.com"), "swordfish")
	}
}

func TestAChartWithoutASecretIsNotRendered(t *testing.T) {
	// Rendered, it would fail, and so every value would count.
	want(t, inputOf(t, files{file: "{{ .Values.missing.key }}"}, "", "x=swordfish"))
}
