package variant_test

import (
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/source/render"
)

// worker is a Deployment that is switched off, with more fields for its pod.
func worker(role, more string) string {
	return "{{- if .Values.worker.enabled }}\n" + strings.ReplaceAll(deployment, "app: web", "role: "+role) + more + "{{- end }}\n"
}

func TestNewOptionsHideNoOtherChange(t *testing.T) {
	const required = "«¦      hostname: {{ required \"x\" .Values.worker.queue }}\n»"
	for _, c := range []struct{ name, template, want string }{
		{"new option in the block", worker("«a¦b»", "«¦      {{- with .Values.worker.class }}\n      priorityClassName: {{ . }}\n      {{- end }}\n»"),
			"--set worker.class=system-cluster-critical --set worker.enabled=true (new); --set worker.enabled=true"},
		{"new option that changes no output", worker("«a¦b»", "«¦{{- if .Values.worker.x }}\n{{- $x := 1 }}\n{{- end }}\n»"), "--set worker.enabled=true"},
		{"new way to switch it on", strings.Replace(worker("«a¦b»", ""), "if ", "if «¦or .Values.all »", 1), "--set worker.enabled=true"},
		{"new required", worker("«a¦b»", required), "--set worker.enabled=true --set worker.queue=sample"},
	} {
		t.Run(c.name, func(t *testing.T) {
			expect(t, files{"values.yaml": "worker: {enabled: false}", "templates/a.yaml": c.template}, c.want)
		})
	}

	target := pair(t, files{
		"values.yaml": "worker: {enabled: false}", "templates/a.yaml": worker("«a¦b»", required),
		"values.schema.json": `{"properties": {"worker": {"additionalProperties": false, "properties": {"enabled": {}«¦, "queue": {}»}}}}`,
	})
	v := find(t, target).Variants[0]
	values, err := render.Input{Release: v.OnBase(target.Base)}.Values()
	if got, _ := values["worker"].(map[string]any); err != nil || v.NewOption || len(got) != 1 || got["enabled"] != true {
		t.Errorf("the base should get no key that its schema refuses: %+v, %v, %v", v, values, err)
	}
}
