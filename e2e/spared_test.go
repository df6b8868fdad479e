package e2e

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/child"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/runner"
	"github.com/driftgate/driftgate/internal/worker"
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

// optionalWorkload has a ConfigMap for every ci file, and a Deployment for the second alone.
const optionalWorkload = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {level: "{{ .Values.level }}"}}
{{- if .Values.web }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
      annotations: {mark: "1.1.0"}
    spec: {containers: [{name: web, image: "example.invalid/web:1"}]}
{{- end }}
`

func newFindings(target result.Target) []string {
	return slices.DeleteFunc(findings(target), func(line string) bool { return !strings.HasPrefix(line, "new error") })
}

func TestAnUnaffectedTargetAgreesWithTheWholeRun(t *testing.T) {
	t.Parallel()
	const mark, fromThisVersion = `"1.1.0"`, `a{{ if semverCompare ">=1.1.0" .Chart.Version }}, version: {{ .Chart.Version }}{{ end }}`
	// Each but the first two renders the same as its base in a plain install.
	for name, c := range map[string]struct {
		base, head, reconciler string
		code                   int
		unaffected             bool
	}{
		"a line that it does not render":  {mark, `"{{ if .Values.level }}other{{ else }}1.1.0{{ end }}"`, "flux", passed, true},
		"a line that it renders":          {mark, `"other"`, "helm4", passed, false},
		"the chart's version":             {mark, `"{{ .Chart.Version }}"`, "helm4", failed, false},
		"the version, in upgrades":        {mark, `"{{ ternary .Chart.Version "1.1.0" .Release.IsUpgrade }}"`, "helm4", failed, false},
		"the version, in installs":        {mark, `"{{ ternary .Chart.Version "1.1.0" .Release.IsInstall }}"`, "argocd", failed, false},
		"the version, after a lookup":     {mark, `"{{ if lookup "v1" "ConfigMap" .Release.Namespace "settings" }}{{ .Chart.Version }}{{ else }}1.1.0{{ end }}"`, "helm4", failed, false},
		"the version, as a tag's default": {`"{{ .Values.image.tag | default "1.1.0" }}"`, `"{{ .Values.image.tag | default .Chart.Version }}"`, "helm4", failed, false},
		"a field from this version on":    {fromThisVersion, fromThisVersion, "helm4", failed, false},
		"the release's revision":          {`"1"`, `"{{ .Release.Revision }}"`, "helm4", failed, false},
		"a random text under Helm 3":      {mark, `"1.1.0{{ if hasPrefix "v3" .Capabilities.HelmVersion.Version }}{{ randAlpha 9 }}{{ end }}"`, "helm3", failed, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t)
			for folder, text := range map[string]string{"old/chart": c.base, "new/chart": c.head} {
				w.chart(folder, strings.Replace(optionalWorkload, mark, text, 1)).write(folder+"/values.yaml", "image: {tag: ''}").
					write(folder+"/ci/a-values.yaml", "level: info").write(folder+"/ci/b-values.yaml", "web: true")
			}
			w.replace("new/chart/Chart.yaml", "1.0.0", "1.1.0")
			line := checkJSON + "new/chart --base old/chart --reconciler " + c.reconciler
			short, whole := driftgate(t, w.dir, c.code, line).result().Targets, driftgate(t, w.dir, c.code, line+" --all").result().Targets
			for i := range whole {
				wantEqual(t, "the new errors of "+whole[i].Name, newFindings(short[i]), newFindings(whole[i]))
				wantEqual(t, "spared with --all", whole[i].Spared, result.Spared{})
			}
			wantEqual(t, "the first is unaffected", short[0].Spared.Unaffected, false)
			wantEqual(t, "the second is unaffected", short[1].Spared.Unaffected, c.unaffected)
			wantEqual(t, "the second had a rollout", slices.Contains(short[1].Checks, "rollout"), !c.unaffected)
			wantEqual(t, "the second was upgraded", slices.Contains(short[1].Checks, "upgrade"), true)
		})
	}
}

// rolloutOf returns the findings of the rollout check, and how many requests it sent.
func rolloutOf(t *testing.T, dir, flags string) (found []string, requests int64) {
	t.Helper()
	profiles := t.TempDir()
	c := newCommand(t, dir, checkJSON+"chart --set web=true --reconciler helm3 --checks rollout --fail-on never "+flags)
	c.Env = append(c.Env, child.ProfileVariable+"="+profiles)
	target := c.start().finish(passed).result().Targets[0]
	var phases []worker.Phase
	must(t, json.Unmarshal([]byte(readFile(t, filepath.Join(profiles, runner.PhasesFile))), &phases))
	// The first is the chart's own; any other tries a fix.
	i := slices.IndexFunc(phases, func(phase worker.Phase) bool { return phase.Name == "rollout" })
	return findings(target), phases[i].Requests
}

func TestOnlyAVersionThatNoTemplateUsesIsSparedItsUpgrade(t *testing.T) {
	t.Parallel()
	const onceOnly = `---
{apiVersion: v1, kind: ConfigMap, metadata: {name: once, annotations: {helm.sh/hook: pre-upgrade, helm.sh/hook-delete-policy: hook-failed}}}
`
	for name, c := range map[string]struct {
		template string
		spared   bool
	}{
		"unused":                        {optionalWorkload, true},
		"hashed":                        {strings.Replace(optionalWorkload, "1.1.0", "{{ sha256sum .Chart.Version }}", 1), false},
		"used only by upgrades":         {strings.Replace(optionalWorkload, "1.1.0", `{{ and .Release.IsUpgrade (ne .Chart.Version "1.0.0") }}`, 1), false},
		"used after a lookup":           {strings.Replace(optionalWorkload, "1.1.0", `{{ and (not (empty (lookup "v1" "ConfigMap" .Release.Namespace "settings"))) (ne .Chart.Version "1.0.0") }}`, 1), false},
		"a hook that runs once":         {optionalWorkload + onceOnly, false},
		"such a hook in upgrades alone": {optionalWorkload + "{{ if .Release.IsUpgrade }}\n" + onceOnly + "{{ end }}", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t).chart("chart", c.template)
			short, sent := rolloutOf(t, w.dir, "")
			whole, sentForAll := rolloutOf(t, w.dir, "--all")
			wantEqual(t, "the findings", short, whole)
			wantEqual(t, "it passes", len(whole) == 0, c.spared)
			if c.spared && sent >= sentForAll {
				t.Errorf("it sent %d requests, and %d with --all", sent, sentForAll)
			}
		})
	}
}

func TestAFurtherTargetThatRendersNothingIsJudgedAsInTheWholeRun(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	for _, folder := range []string{"old/chart", "new/chart"} {
		w.chart(folder, "{{ if .Values.level }}"+optionalWorkload+"{{ end }}").write(folder+"/ci/a-values.yaml", "level: info").write(folder+"/ci/b-values.yaml", "web: true")
	}
	w.replace("new/chart/Chart.yaml", "1.0.0", "1.1.0")
	const line = checkJSON + "new/chart --base old/chart --reconciler helm4"
	whole := newCommand(t, w.dir, line+" --all").start().finish(passed, couldNotRun)
	short := driftgate(t, w.dir, whole.ProcessState.ExitCode(), line)
	wantEqual(t, "the target", short.result().Targets[1], whole.result().Targets[1])
}
