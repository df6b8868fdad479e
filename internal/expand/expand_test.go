package expand

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/driftgate/driftgate/internal/child"
	"github.com/driftgate/driftgate/internal/unit"
)

// impatient names a folder under which a child gives a template hardly any time. Its environment is scrubbed.
const impatient = "impatient"

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == string(child.Renderer) {
		if filepath.Base(filepath.Dir(os.Getenv("HOME"))) == impatient {
			os.Exit(serve(50 * time.Millisecond))
		}
		os.Exit(Main())
	}
	os.Exit(m.Run())
}

func newProcess(t *testing.T, folder string) *Process {
	dir := filepath.Join(t.TempDir(), folder)
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	p := New(dir)
	t.Cleanup(func() {
		p.Close()
		if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
			t.Errorf("%v is left: %v", left, err)
		}
	})
	return p
}

func goBatch(text string) Batch {
	return Batch{Dialect: ArgoGo, Texts: []string{text}, Inputs: []Input{{"name": "web"}}}
}

func chartOf(t *testing.T, template string) unit.Release {
	dir := t.TempDir()
	err := os.CopyFS(dir, fstest.MapFS{
		"Chart.yaml":          {Data: []byte("{apiVersion: v2, name: apps, version: 1.0.0}")},
		"templates/apps.yaml": {Data: []byte(template)},
	})
	if err != nil {
		t.Fatal(err)
	}
	return unit.Release{Name: "root", Namespace: "argocd", Chart: unit.Chart{Name: "apps", Dir: dir}, Values: []byte(`{"app":"web"}`)}
}

func TestDialectsGiveTheSameInAChild(t *testing.T) {
	input := Input{
		"name": "Web_1", "size": int64(3), "ratio": 3.0, "off": false, "none": nil, "empty": map[string]any{},
		"labels": map[string]string{"a": "b"}, "parts": []string{"x", "y"}, "list": []any{"z", map[string]any{"b": "2", "a": "1"}},
	}
	p := newProcess(t, "any")
	for _, c := range []struct {
		dialect    Dialect
		text, want string
		fails      bool
	}{
		{ArgoPlain, "{{name}} {{ name }} {{other}} {{size}}", "Web_1 Web_1 {{other}} {{size}}", false},
		{ArgoPlain, "{{name", "{{name", false},
		{ArgoPlain, "{{name}} {{name", "not closed", true},
		{ArgoGo, `{{ printf "%T %T %T %T" .size .ratio .parts .off }} {{ .empty }}`, "int64 float64 []string bool map[]", false},
		{ArgoGo, `[{{ index .labels "c" }}] {{ .other }}`, "[] <no value>", false},
		{ArgoGo, `{{ normalize .name }} {{ slugify 7 "one two three" }} {{ slugify 5 false "one two" }}`, "web-1 one-two one-t", false},
		{ArgoGo, `{{ toYaml .labels }}|{{ (fromYaml "a: 1").a }}|{{ keys (index .list 1) }}`, "a: b|1|[a b]", false},
		{ArgoGo, `{{ env "HOME" }}`, `"env" not defined`, true},
		{ArgoGo, `{{ slugify 1 }}`, "it takes", true},
		{ArgoGo, `{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}`, "depth", true},
		{FluxOperator, "<< inputs.name | slugify >> {{ .name }} << inputs.size >>", "web_1 {{ .name }} 3", false},
		{FluxOperator, "<< inputs.other >>", "no entry", true},
	} {
		batch := Batch{Dialect: c.dialect, Texts: []string{c.text}, Inputs: []Input{input}}
		here, err := InProcess{}.Templates(t.Context(), batch)
		there, childErr := p.Templates(t.Context(), batch)
		if err != nil || childErr != nil || !reflect.DeepEqual(here, there) {
			t.Fatalf("%s gives %v, %v here and %v, %v in a child", c.text, here, err, there, childErr)
		}
		if got := there[0][0]; c.fails && !strings.Contains(got.Failure, c.want) || !c.fails && got != (Filled{Text: c.want}) {
			t.Errorf("%s gives %+v", c.text, got)
		}
	}
}

func TestEachTextAndInputStandsAlone(t *testing.T) {
	shared := map[string]any{}
	got, err := InProcess{}.Templates(t.Context(), Batch{
		Dialect: ArgoGo, Options: []string{"missingkey=error"},
		Texts:  []string{`{{ len .shared }}{{ $_ := set .shared "a" 1 }}`, "{{ .name }}", "{{ uuidv4 }}"},
		Inputs: []Input{{"shared": shared}, {"shared": shared, "name": "web"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	if got[1][0].Text != "0" || len(shared) > 0 || !got[0][1].MissingKey || got[1][1].Text != "web" || got[0][2].Varying != "uuidv4" {
		t.Errorf("got %+v", got)
	}
}

func TestLimitsEndOnlyTheChild(t *testing.T) {
	const endless = "{{ range 1000000000000 }}{{ end }}"
	batch := func(b Batch) func(*Process) error {
		return func(p *Process) error {
			_, err := p.Templates(t.Context(), b)
			return err
		}
	}
	chart := func(template string) func(*Process) error {
		return func(p *Process) error {
			_, err := p.Chart(t.Context(), chartOf(t, template))
			return err
		}
	}
	for name, c := range map[string]struct {
		folder string
		ask    func(*Process) error
		kind   error
		want   string
	}{
		"an endless template": {impatient, batch(goBatch(endless)), unit.ErrInvalid, "loops without end"},
		"an endless chart":    {impatient, chart(endless), unit.ErrInvalid, "loops without end"},
		"endless text":        {"any", batch(goBatch(`{{ range 1000000000000 }}{{ repeat 100000 "x" }}{{ end }}`)), unit.ErrInvalid, "over 64 MiB"},
		"a huge string":       {"any", batch(goBatch(`{{ $s := repeat 3000000000 "x" }}` + endless)), unit.ErrInvalid, "GiB of memory"},
		"too many objects":    {"any", chart("{{ range until 5001 }}\n---\nkind: A\n{{ end }}"), unit.ErrInvalid, "5001 objects"},
		"a chart that fails":  {"any", chart(`{{ fail "no" }}`), unit.ErrInvalid, "apps.yaml"},
		"an unknown option":   {"any", batch(Batch{Dialect: ArgoGo, Options: []string{"missingkey=eror"}}), unit.ErrInvalid, "goTemplateOptions takes only"},
		"a crash":             {"any", batch(goBatch(`{{ $d := dict }}{{ $_ := set $d "d" $d }}{{ $d }}`)), unit.ErrUnavailable, "stack overflow"},
	} {
		p := newProcess(t, c.folder)
		if err := c.ask(p); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gives %v", name, err)
		}
		if c.folder == impatient {
			continue
		}
		if got, err := p.Templates(t.Context(), goBatch("{{ .name }}")); err != nil || got[0][0].Text != "web" {
			t.Errorf("after %s, the next gives %v, %v", name, got, err)
		}
	}
}

func TestCancellingIsNotTheTemplatesFault(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := newProcess(t, "any").Templates(ctx, goBatch("{{ range 1000000000000 }}{{ end }}"))
	if !errors.Is(err, context.Canceled) || errors.Is(err, unit.ErrInvalid) {
		t.Errorf("got %v", err)
	}
}

func TestChartIsRenderedWithItsValuesAndWithoutHooks(t *testing.T) {
	got, err := newProcess(t, "any").Chart(t.Context(), chartOf(t, `kind: Application
metadata: {name: {{ .Values.app }}, namespace: {{ .Release.Namespace }} }
---
kind: Job
metadata: {name: hook, annotations: {helm.sh/hook: test}}`))
	if err != nil || !strings.Contains(got, "name: web, namespace: argocd") || strings.Contains(got, "Job") {
		t.Errorf("got %q, %v", got, err)
	}
}
