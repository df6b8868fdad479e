package e2e

import (
	"slices"
	"strings"
	"testing"
)

const settingsMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n"

func TestOnlyHelm4TakesALargeFile(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t).chart("web", settingsMap).write("web/large.txt", strings.Repeat("a", 5<<20+1))
	target := check(t, w.dir, failed, "web --checks install", reconcilerFlags([]string{"helm3", "helm4", "flux", "argocd"})...)
	var refusing []string
	for _, f := range target.Findings {
		refusing = append(refusing, f.Reconciler)
	}
	wantEqual(t, "reconcilers", slices.Sorted(slices.Values(refusing)), []string{"argocd", "flux", "helm3"})
}

func TestHelm3ReadsOnlyTheFirstDocumentOfValues(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t).chart("web", settingsMap+`data: {b: {{ if .Values.b }}set{{ else }}[]{{ end }} }`).write("given.yaml", "a: 1\n---\nb: 1\n")
	target := check(t, w.dir, failed, "web -f given.yaml --checks install --reconciler helm3 --reconciler helm4")
	wantFindings(t, target, "new error install-fails ConfigMap/settings")
	wantEqual(t, "reconciler", target.Findings[0].Reconciler, "helm3")
}

func TestAnApplicationWithoutANamespace(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t).chart("web", settingsMap).
		write("app.yaml", "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: web}\nspec: {project: default, destination: {name: in-cluster}, source: {repoURL: r, path: web}}\n")
	wantFindings(t, check(t, w.dir, failed, "--checks install"), "new error install-fails ConfigMap/settings")
	w.replace("web/templates/all.yaml", "name: settings", "name: settings, namespace: {{ .Release.Namespace }}")
	wantFindings(t, check(t, w.dir, passed, "--checks install"))
}
