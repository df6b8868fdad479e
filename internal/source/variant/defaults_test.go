package variant_test

import (
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/source/variant"
)

func TestChangedDefaults(t *testing.T) {
	const on = "--set worker.enabled=true"
	const helpers = `{{ define "role" }}{{ .role }}{{ end }}`
	tagged := func(template string) string {
		return strings.Replace(template, "web:1", "web:{{ .Values.version }}", 1)
	}
	for _, c := range []struct {
		name, values, template string
		changed                int
		want                   string
	}{
		{"selector", "worker: {enabled: false, role: «a¦b»}", worker("{{ .Values.worker.role }}", ""), 2, on},
		{"helper that also runs for another value", "{web: {role: a}, worker: {enabled: false, role: «a¦b»}}",
			configMap + "  key: {{ include \"role\" .Values.web }}\n---\n" + worker(`{{ include "role" .Values.worker }}`, ""), 1, on},
		{"map that is gone", "worker: {enabled: false«, pod: {}¦»}", worker("a", "      hostname: a{{ .Values.worker.pod.name }}\n"), 1, on},
		{"new key in a map that is printed whole", "worker: {enabled: false, nodes: {a: a«¦, b: b»}}",
			worker("a", "      nodeSelector: {{ toJson .Values.worker.nodes }}\n"), 1, on},
		{"entry of a range", "worker: {enabled: false, nodes: {a: a, b: «a¦b»}}",
			worker("a", "      nodeSelector:\n      {{- range $k, $v := .Values.worker.nodes }}\n        {{ $k }}: {{ $v }}\n      {{- end }}\n"), 1, on},
		{"one of two switches", "{worker: {enabled: false}, create: «true¦false»}",
			strings.Replace(worker("a", ""), "if ", "if and .Values.create ", 1), 1, on},
		{"default that now switches its own use off", "level: «a¦''»", configMap + "{{- with .Values.level }}\n  key: {{ . }}\n{{- end }}\n", 1, ""},
		{"image that a target renders", "{worker: {enabled: false}, version: «a¦b»}", tagged(worker("a", "")) + "---\n" + tagged(deployment), 1, ""},
		{"image that no target renders", "{worker: {enabled: false}, version: «a¦b»}", tagged(worker("a", "")), 1, on},
		{"unused", "worker: {enabled: false, role: a, other: «a¦b»}", worker(`{{ include "role" .Values.worker }}`, ""), 0, ""},
		{"comment", "worker: {enabled: false, role: a} # «a¦b»", worker("{{ .Values.worker.role }}", ""), 0, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			contents := files{"values.yaml": c.values, "templates/a.yaml": c.template, "templates/_h.tpl": helpers, "templates/NOTES.txt": "{{ (.Values.worker).other }}"}
			if plan := expect(t, contents, c.want); plan.Changed != c.changed {
				t.Errorf("%d lines changed, want %d", plan.Changed, c.changed)
			}
		})
	}
}

func TestOverriddenDefaults(t *testing.T) {
	chart := pair(t, files{"values.yaml": "worker: {enabled: false, role: «a¦b»}", "templates/a.yaml": worker("{{ .Values.worker.role }}", "")})
	head, base := *chart.Head, *chart.Base
	head.Values = []byte(`{"worker": {"enabled": true, "role": "a"}}`)
	base.Values = head.Values
	pinned := variant.Pair{Head: &head, Base: &base}
	if got := summary(find(t, pinned)); got != "unreached templates/a.yaml:8; unreached templates/a.yaml:11" {
		t.Errorf("no target shows the default, and yet: %s", got)
	}
	if plan := find(t, pinned, chart); summary(plan) != "--set worker.enabled=true" || plan.Variants[0].Target != 1 {
		t.Errorf("the variant should build on the target that leaves the default alone: %+v", plan)
	}
}
