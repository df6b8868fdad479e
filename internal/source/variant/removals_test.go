package variant_test

import (
	"maps"
	"testing"

	"github.com/driftgate/driftgate/internal/source/variant"
)

func TestRemovals(t *testing.T) {
	const (
		values = "{worker: {enabled: false}, persistence: {enabled: false}, yes1: true}"
		object = "---\napiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\nspec:\n  accessModes: [ReadWriteOnce]\n" +
			"  resources: {requests: {storage: 1Gi}}\n  {{- with .Values.class }}\n  storageClassName: {{ . }}\n  {{- end }}\n"
		on     = "--set persistence.enabled=true"
		helper = `{{ define "role" }}a{{ end }}`
	)
	behind := func(condition, body string) string { return "{{- if " + condition + " }}\n" + body + "{{- end }}\n" }
	pvc := behind(".Values.persistence.enabled", object)
	for _, c := range []struct {
		name       string
		base, head files
		changed    int
		want       string
	}{
		{"file", files{"templates/b.yaml": "{{- $name := 1 }}\n" + pvc}, nil, 1, on},
		{"file and its values", files{"templates/b.yaml": pvc}, files{"values.yaml": "{}"}, 1, on},
		{"block", files{"templates/a.yaml": configMap + pvc}, nil, 1, on},
		{"all of a file's text", files{"templates/b.yaml": pvc}, files{"templates/b.yaml": ""}, 1, on},
		{"object within a file that renders", files{"templates/b.yaml": deployment + pvc}, nil, 2, on},
		{"nested switches", files{"templates/b.yaml": behind(".Values.yes1", pvc)}, nil, 1, on},
		{"renamed switch", files{"templates/b.yaml": pvc}, files{"templates/b.yaml": behind(".Values.disk", object)}, 1, "--set disk=true (new); " + on},
		{"file that the base renders", files{"templates/b.yaml": object}, nil, 1, ""},
		{"renamed file", files{"templates/b.yaml": pvc}, files{"templates/c.yaml": pvc}, 0, ""},
		{"file that no values reach", files{"templates/b.yaml": behind(`lookup "v1" "Pod" "" ""`, object)}, nil, 1, "unreached templates/b.yaml:1"},
		{"block that another variant reaches", files{"templates/b.yaml": pvc, "templates/c.yaml": behind(".Values.persistence.enabled", deployment)},
			files{"templates/c.yaml": behind(".Values.persistence.enabled", deployment+"      hostname: a\n")}, 2, on},
		{"file whose switch is in a helper", files{"templates/_h.tpl": `{{ define "h" }}` + "\n" + pvc + "{{ end }}", "templates/b.yaml": `{{ include "h" . }}`},
			files{"templates/_h.tpl": `{{ define "h" }}` + "\n" + pvc + "{{ end }}"}, 1, on},
		{"unused helper", files{"templates/_h.tpl": `{{ define "h" }}` + "\n" + pvc + "{{ end }}"}, nil, 0, ""},
		{"helper that is still included", files{"templates/_h.tpl": helper, "templates/b.yaml": worker(`{{ include "role" . }}`, "")},
			files{"templates/b.yaml": worker(`{{ include "role" . }}`, "")}, 2, "--set worker.enabled=true"},
		{"file that is still included", files{"templates/c.yaml": "", "templates/b.yaml": worker("a", `# {{ include (print $.Template.BasePath "/c.yaml") . }}`+"\n")},
			files{"templates/b.yaml": worker("a", `# {{ include (print $.Template.BasePath "/c.yaml") . }}`+"\n")}, 1, "--set worker.enabled=true"},
	} {
		t.Run(c.name, func(t *testing.T) {
			base, head := files{"values.yaml": values, "templates/a.yaml": configMap}, files{"values.yaml": values, "templates/a.yaml": configMap}
			maps.Copy(base, c.base)
			maps.Copy(head, c.head)
			plan := find(t, variant.Pair{Base: load(t, base), Head: load(t, head)})
			if got := summary(plan); got != c.want || plan.Changed != c.changed {
				t.Errorf("got  %d lines, %s\nwant %d lines, %s", plan.Changed, got, c.changed, c.want)
			}
		})
	}
}
