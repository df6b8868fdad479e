package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func manualExample(t testing.TB) string {
	page, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(page), "```yaml\n")
	example, _, _ := strings.Cut(rest, "```")
	return example
}

func TestHowAFileWasSavedDoesNotMatter(t *testing.T) {
	clean, file := manualExample(t), filepath.Join(t.TempDir(), ".driftgate.yml")
	want, err := parse("f", []byte(clean))
	want.Dir, want.File = filepath.Dir(file), file
	if err != nil || want.Rules["leftovers"] != "off" || string(want.Edits[0].Patch[0].Value) != "5" {
		t.Fatalf("got %+v, %v", want, err)
	}
	for _, text := range []string{strings.ReplaceAll(clean, "\n", "\r\n"), "\ufeff" + clean, "#\ta\ttab\n" + clean, "---\n---\n" + clean + "---\n"} {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		found, _ := Find(want.Dir)
		if got, err := Load(found); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%.20q: got %+v, %v", text, got, err)
		}
	}
}

func TestAnchorsAndVersionsAsWritten(t *testing.T) {
	c, err := parse("f", []byte("x-web: &web {chart: a, name: a, version: 1.10}\ntargets: [{<<: *web, name: b}]"))
	if want := []Target{{Chart: "a", Name: "b", Version: "1.10"}}; err != nil || !reflect.DeepEqual(c.Targets, want) {
		t.Errorf("got %+v, %v", c.Targets, err)
	}
}

func TestMistakesGetLineAndMend(t *testing.T) {
	bomb := "x-0: &a0 [a]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	for _, c := range [][2]string{
		{"\nreconcilors: []", `f:2: unknown key "reconcilors": did you mean "reconcilers"?`},
		{"checks: []\nchecks: []", `f:2: key "checks" is already on line 1`},
		{"checks: drift", "f:1: checks must be a list"},
		{"reconcilers:\n- flux\n- helm5", `f:3: reconcilers[1]: unknown reconciler "helm5"`},
		{"exclude: ['a[']", "not a valid glob"},
		{"rules: {leftover: off}", `did you mean "leftovers"?`},
		{"waivers:\n- rule: leftovers", "f:2: waivers[0].reason: a waiver needs a reason"},
		{"targets: [{chart: a, name: a}, {chart: ./a/}]", "targets[1].name: ./a/ is in several targets"},
		{"kubeVersion: new", "not a version"},
		{"flux: {ignore: [{paths: [spec.replicas]}]}", "not a JSON pointer"},
		{"flux: {ignore: [{paths: [/a], target: {name: '*'}}]}", "write a regular expression"},
		{"argocd: {ignoreDifferences: [{kind: A, jqPathExpressions: ['.a[']}]}", "write a jq path"},
		{"prerequisites: [{name: a, chart: a, dependsOn: [b]}, {name: b, chart: b, dependsOn: [a]}]", "remove one link"},
		{"flux: {variables: {my-domain: a}}", "flux.variables.my-domain: use letters"},
		{"argocd: {clusters: [{server: a}]}", "give the cluster's name"},
		{"argocd: {clusters: [{name: a}, {name: a}]}", "used twice"},
		{"argocd: {clusters: [{name: a, labels: {url: 'https://a'}}]}", "no valid label"},
		{"edits: [{id: a, object: Service/a}]", "changes nothing"},
		{"version: 2\nnovelty: 1", "upgrade driftgate"},
		{"checks: []\n---\nfailOn: never", "f:2: a second document"},
		{bomb, "aliases"},
	} {
		if _, err := parse("f", []byte(c[0])); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s: got %v, want %s", c[0], err, c[1])
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(manualExample(f))
	f.Add("x-a: &a {chart: a}\ntargets: [{<<: [*a]}]")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parse("file", []byte(text)); err != nil && !strings.HasPrefix(err.Error(), "file:") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
