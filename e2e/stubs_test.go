package e2e

import (
	"strings"
	"testing"
)

func TestAChartThatRendersOnlyWithLookupGetsItsStubCRDsAndNamespaces(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t).chart("chart", `
{{- $own := required "needs a cluster" (lookup "v1" "Namespace" "" .Release.Namespace).metadata }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: web, namespace: monitoring}
`)
	target := check(t, w.dir, passed, "chart --checks install --reconciler helm3 --reconciler flux")
	wantFindings(t, target)
	wantText(t, strings.Join(target.Notes, " "), "ServiceMonitor")
	// Argo CD's own lookup stays empty.
	wantText(t, driftgate(t, w.dir, couldNotRun, "check chart --checks install --reconciler argocd").output(), "needs a cluster")
}
