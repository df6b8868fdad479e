package fix

import (
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/result"
)

const (
	helmRelease = "kind: HelmRelease\nmetadata: {name: web}\nspec:\n  interval: 10m\n"
	application = "kind: Application\nmetadata: {name: web}\nspec:\n"

	labelPatch = `
+    - kustomize:
+        patches:
+          - patch: |
+              apiVersion: apps/v1
+              kind: Deployment
+              metadata:
+                name: web
+              spec:
+                template:
+                  metadata:
+                    labels:
+                      helm.sh/chart: null
+            target:
+              kind: Deployment
+              name: web`
)

func deployed(t *testing.T, text string, chart files, findings ...result.Finding) Plan {
	t.Helper()
	subject := subjectOf(t, chart, findings...)
	if strings.Contains(text, "HelmRelease") {
		subject.Release.Flux.Name, subject.Release.Flux.Namespace = "web", "shop"
	} else {
		subject.Release.Argo.Name = "web"
	}
	return propose(t, &Deployer{File: "web.yaml", Text: text}, subject)
}

func labelledChart() files {
	chart := podLabels(labelsInclude + "\n        {{- with .Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}")
	chart["values.yaml"] = "commonLabels: {}\npodLabels: {}\n"
	chart["templates/config.yaml"] = configMap + "  labels: {{ toJson .Values.commonLabels | quote }}\n"
	return chart
}

func TestAThirdPartyChartIsFixedWhereItIsDeployed(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"a HelmRelease":         {helmRelease + "  values:\n    token: hunter2\n", "+  postRenderers:" + labelPatch},
		"the second of a file":  {strings.Replace(helmRelease, "web", "db", 1) + "---\n" + helmRelease + "---\nkind: Other\n", "+  postRenderers:" + labelPatch},
		"with a post-renderer":  {helmRelease + "  postRenderers:\n    - kustomize: {}\n  # Why.\n  timeout: 1m\n", labelPatch},
		"with none":             {helmRelease + "  postRenderers: [] # None.\n", "-  postRenderers: [] # None.\n+  postRenderers: # None." + labelPatch},
		"with an alias":         {helmRelease + "  x: &x []\n  postRenderers: *x\n", "refused: " + errLayout.Error()},
		"with a line separator": {"# \u2028\u2028\n" + helmRelease, "refused: " + errLayout.Error()},
		"a template":            {"{{ if .Values.on }}\n" + helmRelease, "refused: " + errNoDocument.Error()},

		"an Application": {application + "  source:\n    chart: web\n  project: default\n", `
+    helm:
+      valuesObject:
+        podLabels:
+          helm.sh/chart: web`},
		"with values as text": {application + "  source:\n    helm:\n      values: |\n        podLabels:\n          tier: front\n\n  project: default\n", "+          helm.sh/chart: web"},
		"with two sources":    {application + "  sources:\n  - ref: values\n  - chart: web\n    helm:\n      valuesObject:\n        podLabels:\n", "+          helm.sh/chart: web"},
		"between braces": {application + "  source: {chart: web, helm: {valuesObject: {a: b}}}\n", `
-  source: {chart: web, helm: {valuesObject: {a: b}}}
+  source: {chart: web, helm: {valuesObject: {"podLabels":{"helm.sh/chart":"web"}, a: b}}}`},
	} {
		t.Run(name, func(t *testing.T) {
			plan := deployed(t, c.text, labelledChart(), rollout)
			wantOutcome(t, plan, c.want)
			for _, proposal := range plan.Proposals {
				if proposal.Context != 1 {
					t.Errorf("its context is %d", proposal.Context)
				}
			}
			for _, proposal := range deployed(t, "\ufeff"+strings.ReplaceAll(c.text, "\n", "\r\n"), labelledChart(), rollout).Proposals {
				if got, want := proposal.Edits[0].NewText, strings.ReplaceAll(plan.Proposals[0].Edits[0].NewText, "\n", "\r\n"); got != want {
					t.Errorf("with CRLF it is %q, want %q", got, want)
				}
			}
		})
	}
}

func TestWhatCannotBeOverridden(t *testing.T) {
	wantOutcome(t, deployed(t, application+"  source: {chart: web}\n", podLabels(labelsInclude), rollout), "refused: "+errNoOverride.Error())
	wantOutcome(t, deployed(t, helmRelease, checksumCases()["a ConfigMap"].files, rollout), "refused: "+errChecksum.Error())
}

func TestTheFindingsOfAHelmReleaseShareOnePostRenderer(t *testing.T) {
	chart := scaled("2", autoscaler)
	chart["templates/webhook.yaml"] = webhooks("YQ==", `""`)[workloadFile]
	chart["templates/set.yaml"] = "apiVersion: apps/v1\nkind: StatefulSet\nmetadata: {name: web}\nspec:\n  volumeClaimTemplates: [{metadata: {name: a}}]\n"
	plan := deployed(t, helmRelease, chart, fight, conflict, finding("never-in-sync", "apps", "StatefulSet/web"))
	if len(plan.Proposals) != 1 || len(plan.Proposals[0].Solves) != 3 {
		t.Fatalf("%+v", plan)
	}
	for _, part := range []string{"replicas: null", "path: /webhooks/1/clientConfig/caBundle", "path: /spec/volumeClaimTemplates/0/kind"} {
		if !strings.Contains(outcome(t, plan), part) {
			t.Errorf("no %q in %s", part, outcome(t, plan))
		}
	}
}
