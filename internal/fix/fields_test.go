package fix

import (
	"strings"
	"testing"
)

const autoscaler = `apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {kind: Deployment, name: web}
`

var fight = finding(autoscalerFight, "apps", "Deployment/web")

func scaled(replicas, autoscalers string) files {
	return files{
		workloadFile:         strings.Replace(deployment("      labels: {app: web}"), "spec:\n", "spec:\n  replicas: "+replicas+"\n", 1),
		"templates/hpa.yaml": autoscalers,
		"values.yaml":        "scale: {enabled: true}\nother: true\nkeda: false\n",
	}
}

func TestReplicasAreLeftToTheAutoscaler(t *testing.T) {
	unless := func(condition string) string { return "+  {{- if not " + condition + " }}\n+  {{- end }}" }
	inLoop := scaled("2", "{{ if .Values.scale.enabled }}\n"+autoscaler+"{{ end }}\n")
	inLoop[workloadFile] = "{{ range list 1 }}\n" + strings.Replace(inLoop[workloadFile], `"web.labels" .`, `"web.labels" $`, 1) + "{{ end }}\n"
	runCases(t, fight, map[string]chartCase{
		"it is always there": {scaled("2", autoscaler), "-  replicas: 2"},
		"a blank":            {scaled("{{ .Values.none }}", autoscaler), "-  replicas: {{ .Values.none }}"},
		"it has a switch":    {scaled("2", "{{- if .Values.scale.enabled }}\n"+autoscaler+"{{- end }}\n"), unless(".Values.scale.enabled")},
		"it has two": {
			scaled("2", "{{ if .Values.keda }}{{ else if and .Values.other .Values.scale.enabled }}\n"+autoscaler+"{{ end }}\n"),
			unless("(and (not .Values.keda) (and .Values.other .Values.scale.enabled))"),
		},
		"another's comes first": {
			scaled("2", "{{ if .Values.other }}\n"+strings.ReplaceAll(autoscaler, "web", "other")+"{{ end }}\n---\n{{ with .Values.scale }}\n"+autoscaler+"{{ end }}\n"),
			unless(".Values.scale"),
		},
		"the workload is in a loop": {inLoop, unless("$.Values.scale.enabled")},
		"a loop is its switch":      {scaled("2", "{{ range .Values.scale }}\n"+autoscaler+"{{ end }}\n"), noEdit},
		"its switch is a variable":  {scaled("2", "{{ $on := .Values.other }}{{ if $on }}\n"+autoscaler+"{{ end }}\n"), noEdit},
		"there is none":             {scaled("2", ""), ""},
	})
}

func TestClaimTemplatesGetTheirType(t *testing.T) {
	set := func(claims string) files {
		return files{workloadFile: "apiVersion: apps/v1\nkind: StatefulSet\nmetadata: {name: web}\nspec:\n  volumeClaimTemplates:" + claims + "\n  template:\n    spec:\n      containers:\n      - name: web\n"}
	}
	runCases(t, finding("never-in-sync", "apps", "StatefulSet/web"), map[string]chartCase{
		"also one that is switched off": {set("\n  - metadata: {name: a}\n    spec:\n      accessModes:\n      - ReadWriteOnce\n  {{- if .Values.b }}\n  - metadata: {name: b}\n  {{- end }}"), `
-  - metadata: {name: a}
+  - apiVersion: v1
+    kind: PersistentVolumeClaim
+    metadata: {name: a}
-  - metadata: {name: b}
+  - apiVersion: v1
+    kind: PersistentVolumeClaim
+    metadata: {name: b}`},
		"half of it": {set("\n    - metadata: {name: a}\n      apiVersion: v1\n      spec:\n        dataSource:\n          kind: VolumeSnapshot"), `
-    - metadata: {name: a}
+    - kind: PersistentVolumeClaim
+      metadata: {name: a}`},
		"between braces": {set("\n    - {metadata: {name: a}}"), `
-    - {metadata: {name: a}}
+    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a}}`},
		"between brackets": {set(" [{metadata: {name: a}}, {kind: PersistentVolumeClaim, metadata: {name: b}}]"), `
-  volumeClaimTemplates: [{metadata: {name: a}}, {kind: PersistentVolumeClaim, metadata: {name: b}}]
+  volumeClaimTemplates: [{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a}}, {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: b}}]`},
		"from the values":  {set(` {{ list (dict "metadata" (dict "name" "a")) | toJson }}`), noEdit},
		"nothing is wrong": {set("\n  - {apiVersion: v1, kind: PersistentVolumeClaim}"), ""},
	})
}

func webhooks(bundles ...string) files {
	text := "apiVersion: admissionregistration.k8s.io/v1\nkind: MutatingWebhookConfiguration\nmetadata: {name: web}\nwebhooks:\n"
	for i, bundle := range bundles {
		text += "  - name: " + "abc"[i:i+1] + "\n    namespaceSelector: {}\n    clientConfig:\n      caBundle: " + bundle + "\n      service: {name: web}\n"
	}
	return files{workloadFile: text}
}

var conflict = finding("version-breaks-upgrade", "admissionregistration.k8s.io", "MutatingWebhookConfiguration/web")

func TestBlanksThatOthersFillAreLeftOut(t *testing.T) {
	runCases(t, conflict, map[string]chartCase{
		"blank, a placeholder and a real one": {webhooks(`""`, "Cg==", "YQ=="), "-      caBundle: \"\"\n-      caBundle: Cg=="},
		"a value can fill it":                 {webhooks(`{{ .Values.ca | default "" | b64enc | quote }}`), "+      {{- if .Values.ca }}\n+      {{- end }}"},
		"nothing is wrong":                    {webhooks("YQ=="), ""},
	})
	role := func(text string) files {
		return files{workloadFile: "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: web}, " + text + "}\n"}
	}
	runCases(t, finding("never-in-sync", "rbac.authorization.k8s.io", "ClusterRole/web"), map[string]chartCase{
		"aggregated": {role("rules: [], aggregationRule: {}"), "-" + role("rules: [], aggregationRule: {}")[workloadFile] + "+" + strings.TrimSpace(role("aggregationRule: {}")[workloadFile])},
		"plain":      {role("rules: []"), ""},
	})
	runCases(t, finding("never-in-sync", "", "Service/web", "spec.clusterIP"), map[string]chartCase{
		"only the field that drifts": {files{workloadFile: "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec:\n  type: \"\"\n  clusterIP: \"\"\n  ports: []\n"}, `-  clusterIP: ""`},
	})
}
