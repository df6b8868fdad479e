package coverage_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/source/charttest"
	"github.com/driftgate/driftgate/internal/source/coverage"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/unit"
)

type files = map[string]string

func load(t *testing.T, chart unit.Chart) (*render.Release, *coverage.Chart) {
	t.Helper()
	release, err := render.Load(unit.Release{Name: "web", Namespace: "default", Chart: chart})
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := coverage.Parse(release)
	if err != nil {
		t.Fatal(err)
	}
	return release, parsed
}

func setting(t *testing.T) coverage.Setting {
	t.Helper()
	capabilities, err := coverage.Capabilities("1.33.0", nil)
	if err != nil {
		t.Fatal(err)
	}
	return coverage.Setting{Capabilities: capabilities}
}

// changed returns each changed line as FILE:NUMBER, and with a "!" after it if the defaults do not render it.
func changed(t *testing.T, base files, head unit.Chart) string {
	t.Helper()
	_, before := load(t, unit.Chart{Dir: charttest.Write(t, base)})
	release, after := load(t, head)
	result := after.Render(t.Context(), release, setting(t))
	var lines []string
	for _, change := range coverage.Changes(before, after) {
		line := fmt.Sprintf("%s:%d", strings.TrimPrefix(change.File, "templates/"), change.Number)
		if slices.ContainsFunc(change.Blocks, func(block coverage.Block) bool { return !result.Reached[block] }) {
			line += "!"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, " ")
}

func TestChangesInOneFile(t *testing.T) {
	const off, end = "{{- if .Values.off }}\n", "{{- end }}\n"
	for _, c := range []struct{ name, base, head, want string }{
		{"plain line", "a: 1\nb: 1\n", "a: 1\nb: 2\n", "a:2"},
		{"switched off", off + "a: 1\n" + end, off + "a: 2\n" + end, "a:2!"},
		{"else", off + "a: 1\n{{- else }}\nb: 1\n" + end, off + "a: 2\n{{- else }}\nb: 2\n" + end, "a:2! a:4"},
		{"condition needs its body", "{{- if .Values.x }}\na: 1\n" + end, off + "a: 1\n" + end, "a:1!"},
		{"else if", off + "{{- else if .Values.x }}\na: 1\n" + end, off + "{{- else if true }}\na: 1\n" + end, "a:2"},
		{"comments and space", "a: 1\n", "# why\n{{/* one }}\ntwo */}}\n\n  \na: 1\n", ""},
		{"action in a YAML comment", "a: 1\n", "# {{ .Values.x }}\na: 1\n", "a:1"},
		{"lone else and end", off + "a: 1\n{{ else }}\n{{ end }}\n", off + "a: 1\n{{- else }}\n" + end, ""},
		{"line endings", "a: 1\nb: 1\n", "a: 1\r\nb: 1\r\n", ""},
		{"deleted line", off + "a: 1\nb: 1\n" + end, off + "a: 1\n" + end, "a:3!"},
		{"deleted last line", "a: 1\nb: 1\n", "a: 1\n", "a:1"},
		{"commented out", off + "a: 1\n" + end, off + "# a: 1\n" + end, "a:2!"},
		{"deleted comment", off + "# why\na: 1\n" + end, off + "a: 1\n" + end, ""},
		{"deleted block after a block", off + "a: 1\n" + end + "{{- if .Values.x }}\nb: 1\n" + end + "c: 1\n", off + "a: 1\n" + end + "c: 1\n", "a:4"},
		{"changed side of a one-line if", "a: {{ if .Values.off }}1{{ else }}2{{ end }}\n", "a: {{ if .Values.off }}1{{ else }}3{{ end }}\n", "a:1"},
		{"other side of a one-line if", "a: {{ if .Values.off }}1{{ else }}2{{ end }}\n", "a: {{ if .Values.off }}3{{ else }}2{{ end }}\n", "a:1!"},
		{"action of several lines", "{{ list\n1\n2 }}\n", "{{ list\n1\n3 }}\n", "a:3"},
		{"after continue", "{{ range list 1 }}\n{{ if . }}{{ continue }}{{ end }}\na: 1\n{{ end }}\nb: 1\n",
			"{{ range list 1 }}\n{{ if . }}{{ continue }}{{ end }}\na: 2\n{{ end }}\nb: 2\n", "a:3! a:5"},
		{"line that fails", "a: 1\n", "a: {{ .Values.x.y }}\n", "a:1"},
		{"test", "kind: Pod\n  helm.sh/hook: test\na: 1\n", "kind: Pod\n  helm.sh/hook: test\na: 2\n", ""},
		{"test beside an object", "kind: Pod\na: 1\n---\nkind: Pod\n  \"helm.sh/hook\": test-success\na: 1\n",
			"kind: Pod\na: 2\n---\nkind: Pod\n  \"helm.sh/hook\": test-success\na: 2\n", "a:2"},
		{"hook that is more than a test", "  helm.sh/hook: test,pre-install\na: 1\n", "  helm.sh/hook: test,pre-install\na: 2\n", "a:2"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := changed(t, files{"templates/a": c.base}, unit.Chart{Dir: charttest.Write(t, files{"templates/a": c.head})}); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestChangesAcrossFiles(t *testing.T) {
	helper := func(text string) string { return "{{- define \"h\" }}\n" + text + "\n{{- end }}\n" }
	const use = `{{ include "h" . }}`
	for _, c := range []struct {
		name       string
		base, head files
		want       string
	}{
		{"renamed", files{"templates/a": "a: 1\nb: 1\nc: 1\n"}, files{"templates/sub/b": "a: 1\nb: 2\nc: 1\n"}, "sub/b:2"},
		{"copied", files{"templates/a": "a: 1\nb: 1\n"}, files{"templates/a": "a: 1\nb: 1\n", "templates/b": "a: 1\nb: 1\n"}, "b:1 b:2"},
		{"helper", files{"templates/_h": helper("a"), "templates/a": use}, files{"templates/_h": "prose\n" + helper("b"), "templates/a": use}, "_h:3"},
		{"moved helper", files{"templates/_h": helper("a"), "templates/_i": "\n"}, files{"templates/_h": "\n", "templates/_i": helper("a")}, ""},
		{"notes", files{"templates/NOTES.txt": "a"}, files{"templates/NOTES.txt": "b"}, ""},
		{"helper that only notes run", files{"templates/_h": helper("a")}, files{"templates/_h": helper("b"), "templates/NOTES.txt": use}, "_h:2!"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := changed(t, c.base, unit.Chart{Dir: charttest.Write(t, c.head)}); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestOnlyDependenciesInTheCheckoutCountLineByLine(t *testing.T) {
	const line, declaration = "charts/db/templates/a:1", "Chart.yaml:1"
	for _, c := range []struct{ repository, inCheckout, want string }{
		{"https://example.invalid", "", declaration},
		{"https://example.invalid", "charts/db/Chart.yaml", line},
		{"file://../db", "", line},
		{"", "charts/db/Chart.yaml", line},
		{"", "charts/db-1.0.0.tgz", declaration},
	} {
		base := files{
			"Chart.yaml":            fmt.Sprintf("{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: db, version: 1.0.0, repository: %q}]}", c.repository),
			"charts/db/Chart.yaml":  "{apiVersion: v2, name: db, version: 1.0.0}",
			"charts/db/templates/a": "a: 1",
		}
		head := maps.Clone(base)
		head["charts/db/templates/a"] = "a: 2"
		checkout := files{}
		if c.inCheckout != "" {
			checkout[c.inCheckout] = ""
		}
		if got := changed(t, base, unit.Chart{Dir: charttest.Write(t, head), Source: "charts/web", Origin: charttest.Write(t, checkout)}); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestFewChangesInAFileOfManyStayFew(t *testing.T) {
	var base, head strings.Builder
	for i := range 1500 {
		fmt.Fprintf(&base, "key%d: 1\n", i)
		fmt.Fprintf(&head, "key%d: %d\n", i, 1+i%5/4)
	}
	got := changed(t, files{"templates/a": base.String()}, unit.Chart{Dir: charttest.Write(t, files{"templates/a": head.String()})})
	if count := len(strings.Fields(got)); count != 300 {
		t.Errorf("%d lines changed, want 300", count)
	}
}

func TestOutcomes(t *testing.T) {
	for want, contents := range map[coverage.Outcome][]files{
		coverage.Rendered:  {{"templates/a": `{{ required "x" false }}`}},
		coverage.Refused:   {{"templates/a": `{{ required "x" "" }}`}, {"templates/NOTES.txt": `{{ tpl "{{ fail \"x\" }}" . }}`}},
		coverage.BadValues: {{"values.schema.json": `{"required": ["x"]}`}},
		coverage.Unparsed:  {{"templates/a": `{{ if }}`}, {"templates/a": `{{ noSuchFunction }}`}},
		coverage.Failed:    {{"templates/a": `{{ .Values.x.y }}`}},
	} {
		for _, chart := range contents {
			release, parsed := load(t, unit.Chart{Dir: charttest.Write(t, chart)})
			if got := parsed.Render(t.Context(), release, setting(t)); got.Outcome != want {
				t.Errorf("%v: outcome %d (%v), want %d", chart, got.Outcome, got.Err, want)
			}
		}
	}
}
