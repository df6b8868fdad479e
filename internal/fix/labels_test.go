package fix

import (
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/result"
)

func podLabels(lines string) files { return files{workloadFile: deployment("      labels:\n" + lines)} }

func withHelpers(f files, text string) files {
	f[helpersFile] = text
	return f
}

const (
	labelsInclude = `        {{- include "web.labels" . | nindent 8 }}`
	labelsOmit    = `        {{- omit (include "web.labels" . | fromYaml) "helm.sh/chart" | toYaml | nindent 8 }}`
)

// rewritten is a case in which one line gives way to another.
func rewritten(before, after string) chartCase {
	return chartCase{podLabels(before), "-" + before + "\n+" + after}
}

func TestTheVersionComesOffThePodTemplate(t *testing.T) {
	onlyVersionAndSelector := strings.Replace(helpers, "team: shop\n", "", 1)
	runCases(t, rollout, map[string]chartCase{
		"a label of its own": {podLabels("        app: web\n        chart: web-{{ .Chart.Version }}"), "-        chart: web-{{ .Chart.Version }}"},
		"between braces": {files{workloadFile: deployment(`      labels: {app: web, "chart": "{{ .Chart.Version }}"}`)}, `
-      labels: {app: web, "chart": "{{ .Chart.Version }}"}
+      labels: {app: web}`},
		"the only annotation": {podLabels("        app: web\n      annotations:\n        release: {{ .Chart.Version | quote }}"), `
-      annotations:
-        release: {{ .Chart.Version | quote }}`},

		"a shared helper":        rewritten(labelsInclude, labelsOmit),
		"indent at the margin":   rewritten(`{{ include "web.labels" . | indent 8 }}`, `{{ omit (include "web.labels" . | fromYaml) "helm.sh/chart" | toYaml | indent 8 }}`),
		"indent and trim":        rewritten(`        {{ include "web.labels" $ | indent 8 | trim }}`, `        {{ omit (include "web.labels" $ | fromYaml) "helm.sh/chart" | toYaml | indent 8 | trim }}`),
		"nindent as a call":      rewritten(`        {{- nindent 8 (include "web.labels" .) }}`, labelsOmit),
		"a map already":          rewritten(`        {{- toYaml (include "web.labels" . | fromYaml) | nindent 8 }}`, labelsOmit),
		"an omit already":        rewritten(`        {{- omit (include "web.labels" . | fromYaml) "team" | toYaml | nindent 8 }}`, strings.Replace(labelsOmit, `"helm`, `"team" "helm`, 1)),
		"through tpl and a with": rewritten(`        {{- with include "web.labels" . }}{{ tpl . $ | nindent 8 }}{{ end }}`, `        {{- with include "web.labels" . }}{{ omit (tpl . $ | fromYaml) "helm.sh/chart" | toYaml | nindent 8 }}{{ end }}`),
		"on the key's line": {files{workloadFile: deployment(`      labels: {{- include "web.labels" . | nindent 8 }}`)}, `
-      labels: {{- include "web.labels" . | nindent 8 }}
+      labels: ` + strings.TrimSpace(labelsOmit)},
		"a helper that starts with a line break": {
			withHelpers(podLabels(`        {{- include "web.labels" . | indent 8 }}`), strings.Replace(helpers, `"web.labels" -}}`, `"web.labels" }}`, 1)),
			"-" + `        {{- include "web.labels" . | indent 8 }}` + "\n+" + labelsOmit,
		},
		"a helper that indents itself": {
			withHelpers(podLabels(`        {{- template "web.labels" . }}`), "{{ define \"web.labels\" }}\n        app: web\n        helm.sh/chart: web-{{ .Chart.Version }}\n{{- end }}\n"),
			"-" + `        {{- template "web.labels" . }}` + "\n+" + labelsOmit,
		},
		"two labels from one helper": {
			withHelpers(podLabels(labelsInclude), strings.Replace(helpers, "team:", "version: v{{ .Chart.Version }}\nteam:", 1)),
			"-" + labelsInclude + "\n+" + strings.Replace(labelsOmit, `chart"`, `chart" "version"`, 1),
		},
		"a helper for pods": {
			withHelpers(podLabels(`        {{- include "web.podLabels" . | nindent 8 }}`), helpers+"{{- define \"web.podLabels\" -}}\napp: web\nchart: v{{ .Chart.Version }}\n{{- end }}\n"),
			"-chart: v{{ .Chart.Version }}",
		},
		"the chart has the right helper": {
			withHelpers(podLabels(labelsInclude), onlyVersionAndSelector),
			"-" + labelsInclude + "\n+" + strings.Replace(labelsInclude, "web.labels", "web.selectorLabels", 1),
		},
		"that helper would lose a user's labels": {
			withHelpers(podLabels(labelsInclude), strings.Replace(helpers, "team: shop", "{{- with .Values.commonLabels }}\n{{ toYaml . }}\n{{- end }}", 1)),
			"-" + labelsInclude + "\n+" + labelsOmit,
		},
		"annotations that may be left empty": {
			withHelpers(podLabels("        app: web\n      annotations:\n        {{- include \"web.notes\" . | nindent 8 }}"), helpers+
				"{{- define \"web.notes\" -}}\nchart: v{{ .Chart.Version }}\n{{- with .Values.notes }}\n{{ toYaml . }}\n{{- end }}\n{{- end }}\n"+
				"{{- define \"web.other\" }}{{ include \"web.notes\" . }}{{ end }}\n"), `
-        {{- include "web.notes" . | nindent 8 }}
+        {{- with omit (include "web.notes" . | fromYaml) "chart" }}
+        {{- toYaml . | nindent 8 }}
+        {{- end }}`},
		"beside a random value": {podLabels(labelsInclude + "\n        nonce: x{{ randAlpha 20 }}"), "-" + labelsInclude + "\n+" + labelsOmit},

		"a Service selects by it": {files{
			workloadFile:             deployment("      labels:\n" + labelsInclude),
			"templates/service.yaml": "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec:\n  selector:\n    {{- include \"web.labels\" . | nindent 4 }}\n",
		}, noEdit},
		"it has a value in it too": {podLabels("        app: web\n        restart: v{{ .Chart.Version }}-{{ .Values.level }}"), noEdit},
		"it is in the image too": {
			files{workloadFile: strings.Replace(deployment("      labels:\n"+labelsInclude), "web:1", "web:{{ .Chart.Version }}", 1)},
			"refused: the version is in spec.template.spec.containers[web].image, which is no label, annotation or checksum",
		},
		"nothing is wrong": {podLabels("        app: web"), ""},
	})
}

func TestAnEditMustHoldForTheOtherValuesToo(t *testing.T) {
	chart := withHelpers(podLabels(`        {{- include "web.podLabels" . | nindent 8 }}`), helpers+"{{- define \"web.podLabels\" -}}\napp: web\nchart: v{{ .Chart.Version }}\nteam: shop\n{{- end }}\n")
	chart["templates/account.yaml"] = "{{ if .Values.account }}\napiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: web\n  labels: {{ include \"web.podLabels\" . | nindent 4 }}\n{{ end }}\n"
	wantOutcome(t, propose(t, nil, subjectOf(t, chart, rollout), subjectOf(t, chart).withValues(`{"account":true}`)), `
-        {{- include "web.podLabels" . | nindent 8 }}
+        {{- omit (include "web.podLabels" . | fromYaml) "chart" | toYaml | nindent 8 }}`)
}

func TestWorkloadsOfOneTemplateShareAProposal(t *testing.T) {
	looped := strings.Replace(deployment("      labels:\n"+labelsInclude), "name: web", "name: {{ $name }}", 1)
	chart := files{workloadFile: "{{ range $name := list \"a\" \"b\" }}{{ with $ }}\n---\n" + looped + "{{ end }}{{ end }}\n"}
	findings := []result.Finding{finding(versionRollout, "apps", "Deployment/a"), finding(versionRollout, "apps", "Deployment/b")}
	plan := propose(t, nil, subjectOf(t, chart, findings...))
	wantOutcome(t, plan, "-"+labelsInclude+"\n+"+labelsOmit)
	if len(plan.Proposals[0].Solves) != 2 {
		t.Errorf("it solves %v", plan.Proposals[0].Solves)
	}
}

func TestOnlyTheChartsOwnSubchartsAreEdited(t *testing.T) {
	with := func(repository string) files {
		return files{
			"Chart.yaml":                "apiVersion: v2\nname: web\nversion: 1.0.0\ndependencies: [{name: db, alias: store, version: 1.0.0, repository: '" + repository + "'}]\n",
			"charts/db/Chart.yaml":      "apiVersion: v2\nname: db\nversion: 1.0.0\n",
			"charts/db/" + workloadFile: "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  replicas: 1\n  selector: {}\n---\n" + autoscaler,
		}
	}
	runCases(t, fight, map[string]chartCase{
		"its own":    {with(""), "-  replicas: 1"},
		"downloaded": {with("https://charts.example.invalid"), "refused: its template belongs to the dependency db"},
	})
}

func TestLinesWithASecretAreNotShown(t *testing.T) {
	for lines, want := range map[string]int{
		"        app: web\n        chart: v{{ .Chart.Version }}":           1,
		"        app: web # hunter2\n        chart: v{{ .Chart.Version }}": 0,
		"        app: web\n        chart: v{{ .Chart.Version }} # hunter2": Withheld,
	} {
		if got := propose(t, nil, subjectOf(t, podLabels(lines), rollout)).Proposals[0].Context; got != want {
			t.Errorf("%q has the context %d, want %d", lines, got, want)
		}
	}
}
