package e2e

import (
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/result"
)

const threeServices = `{{- range list "a" "b" "c" }}
---
{apiVersion: v1, kind: Service, metadata: {name: {{ . }}, labels: {version: {{ $.Chart.Version }}}}, spec: {ports: [{name: http, port: 80}]}}
{{- end }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {level: info}}
`

func verdictsOn(target result.Target, object string) verdicts {
	found := verdicts{}
	for _, trial := range target.Trials {
		if trial.Object == object {
			found[trial.Edit] = trial.Verdict
		}
	}
	return found
}

func TestSparedTrialsAgreeWithTheWholeRun(t *testing.T) {
	t.Parallel()
	const flags = " --checks drift --reconciler flux"
	w := newWorkspace(t).chart("old/chart", threeServices).chart("new/chart", strings.Replace(threeServices, "info", "debug", 1)).
		replace("new/chart/Chart.yaml", "version: 1.", "version: 2.")
	base, whole := check(t, w.dir, passed, "old/chart"+flags), check(t, w.dir, passed, "new/chart --base old/chart --all"+flags)
	wantEqual(t, "spared without a base", base.Spared, result.Spared{Alike: 2})
	wantEqual(t, "spared with --all", whole.Spared, result.Spared{})
	for _, service := range []string{"Service/a", "Service/b", "Service/c"} {
		wantEqual(t, service, verdictsOn(whole, service), verdictsOn(base, "Service/a"))
	}
	wantEqual(t, "a renumbered port", verdictsOn(whole, "Service/c")["service-port-change"], result.Stuck)

	short := check(t, w.dir, passed, "new/chart --base old/chart"+flags)
	wantEqual(t, "spared with a base", short.Spared, result.Spared{Unchanged: 3})
	wantEqual(t, "the changed object", verdictsOn(short, "ConfigMap/settings"), verdictsOn(whole, "ConfigMap/settings"))
	wantEqual(t, "spared when drift gates", check(t, w.dir, failed, "old/chart --strict-drift"+flags).Spared, result.Spared{})
}
