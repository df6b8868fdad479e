package fix

import (
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/object"
)

const (
	configInclude = `include (print $.Template.BasePath "/config.yaml") .`
	configOmit    = `omit (` + configInclude + ` | fromYaml) "metadata" | toYaml`
	secret        = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: web\n  labels: {{ include \"web.labels\" . | nindent 4 }}\nstringData:\n  level: {{ .Values.level }}\n"
)

func checksummed(value string, more files) files {
	more[workloadFile] = deployment("      labels: {app: web}\n      annotations:\n        checksum/config: " + value)
	return more
}

func rehashed(before, after string, more files) chartCase {
	return chartCase{checksummed(before, more), "-        checksum/config: " + before + "\n+        checksum/config: " + after}
}

func checksumCases() map[string]chartCase {
	usual, fixed := "{{ "+configInclude+" | sha256sum }}", "{{ "+configOmit+" | sha256sum }}"
	each := `
-        checksum/config: ` + usual + `
+        {{- $objects := list }}
+        {{- range splitList "\n---" (` + configInclude + `) }}
+        {{- $objects = append $objects (omit (fromYaml .) "metadata") }}
+        {{- end }}
+        checksum/config: {{ toYaml $objects | sha256sum }}`
	fixedText := strings.Replace(configMap, "{{ .Values.level }}", "fixed", 1)
	return map[string]chartCase{
		"a ConfigMap":          rehashed(usual, fixed, files{}),
		"stringData":           rehashed(usual, fixed, files{"templates/config.yaml": "---\n" + secret}),
		"a block at the end":   rehashed(usual, fixed, files{"templates/config.yaml": configMap + "  file: |\n    {{ .Values.level -}}\n"}),
		"cut short and quoted": rehashed(`{{ `+configInclude+` | sha1sum | trunc 8 | quote }}`, `{{ `+configOmit+` | sha1sum | trunc 8 | quote }}`, files{}),
		"as a call":            rehashed(`{{ quote (sha256sum (`+configInclude+`)) }}`, `{{ quote (`+configOmit+` | sha256sum) }}`, files{}),
		"two objects":          {checksummed(usual, files{"templates/config.yaml": fixedText + "---\n" + secret}), each},
		"a second object under other values": {
			checksummed(usual, files{"templates/config.yaml": configMap + "{{- if .Values.secret }}\n---\n" + secret + "{{- end }}\n"}), each,
		},
		"in a helper": {
			checksummed(`{{ include "web.sum" . }}`, files{helpersFile: helpers + "{{- define \"web.sum\" }}\n{{- " + configInclude + " | sha256sum }}\n{{- end }}\n"}),
			"-{{- " + configInclude + " | sha256sum }}\n+{{- " + configOmit + " | sha256sum }}",
		},
		"the chart has a helper for it": rehashed(usual, `{{ include "web.checksum" (dict "path" "/config.yaml" "context" .) }}`, files{
			helpersFile: helpers + `{{- define "web.checksum" }}{{ omit (include (print .context.Template.BasePath .path) .context | fromYaml) "apiVersion" "kind" "metadata" | toYaml | sha256sum }}{{ end }}`,
		}),
		"that helper misses stringData": rehashed(usual, fixed, files{
			"templates/config.yaml": secret,
			helpersFile:             helpers + `{{- define "web.checksum" }}{{ (include (print .context.Template.BasePath .path) .context | fromYaml).data | toYaml | sha256sum }}{{ end }}`,
		}),
		"the data has the version": {checksummed(usual, files{"templates/config.yaml": configMap + "  version: v{{ .Chart.Version }}\n"}), noEdit},
		"a hash of no objects":     {checksummed(`{{ print .Values.level .Chart.Version | sha256sum }}`, files{}), noEdit},
		"an encoding is no label": {
			checksummed(`{{ `+configInclude+` | b64enc }}`, files{}),
			`refused: the version is in spec.template.metadata.annotations["checksum/config"], which is no label, annotation or checksum`,
		},
	}
}

func TestAChecksumLeavesMetadataOut(t *testing.T) { runCases(t, rollout, checksumCases()) }

func TestAChangedValueStillRestartsThePods(t *testing.T) {
	for name, c := range checksumCases() {
		subject := subjectOf(t, c.files, rollout)
		for _, proposal := range propose(t, nil, subject).Proposals {
			var err error
			subject.Release, err = Edited(subject.Release, proposal.Edits)
			must(t, err)
			before, err := newControl(t.Context(), subject)
			must(t, err)
			after, err := newControl(t.Context(), subject.withValues(`{"level":"debug"}`))
			must(t, err)
			ref, _ := before.objectOf(rollout)
			if len(object.RestartCauses(before.objects[ref], after.objects[ref])) != 1 {
				t.Errorf("%s: a new value does not restart the pods", name)
			}
		}
	}
}

func TestAllCausesOnAWorkloadMakeOneFix(t *testing.T) {
	chart := files{workloadFile: deployment("      labels:\n" + labelsInclude + "\n      annotations:\n        checksum/config: {{ " + configInclude + " | sha256sum }}")}
	plan := propose(t, nil, subjectOf(t, chart, rollout))
	const want = "Leaves labels and other metadata out of checksum/config. Takes the label helm.sh/chart off the pod template."
	if len(plan.Proposals) != 1 || len(plan.Proposals[0].Edits) != 2 || plan.Proposals[0].Summary != want {
		t.Errorf("%+v", plan)
	}
}
