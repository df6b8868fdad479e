package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/result"
)

const rolloutUnderHelm = "chart --checks rollout --reconciler helm4 "

func TestThePrintedPatchFixesAHelmCreateChart(t *testing.T) {
	t.Parallel()
	w := fixture(t, "helm-create").commit()
	target := check(t, w.dir, failed, rolloutUnderHelm, "--output", "text=report.txt")
	f := target.Findings[0]
	wantText(t, w.read("report.txt"), "restarts the pods once", strings.Join(strings.Fields(f.Patch), " "))

	replayed := driftgate(t, w.dir, failed, strings.TrimPrefix(f.Replay, "driftgate"), "--format", "json").result()
	wantEqual(t, "the replayed findings", replayed.Targets[0].Findings, target.Findings)

	w.write("fix.patch", f.Patch).git("apply", "fix.patch")
	wantFindings(t, check(t, w.dir, passed, rolloutUnderHelm))
}

func TestAnOldFaultDoesNotGate(t *testing.T) {
	t.Parallel()
	w := fixture(t, "checksum-over-labels").commit()
	unchanged := driftgate(t, w.dir, passed, "check --base main")
	wantText(t, strings.ToLower(unchanged.output()), "no chart changed")

	old := check(t, w.dir, failed, rolloutUnderHelm)
	w.replace("chart/Chart.yaml", "version: 1.0.0", "version: 1.0.1").
		replace("chart/templates/deployment.yaml", "apiVersion:", "# Every line moves.\napiVersion:").
		write("chart/templates/account.yaml", "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: app}\n")
	target := check(t, w.dir, passed, "--base main --reconciler helm4 --fail-on error")
	target.Findings = slices.DeleteFunc(target.Findings, result.Finding.AboutTrial)
	wantFindings(t, target, "existing error version-rollout Deployment/app")
	wantEqual(t, "the finding's id", target.Findings[0].ID, old.Findings[0].ID)
}

func TestARepairedFaultIsFixed(t *testing.T) {
	t.Parallel()
	w := fixture(t, "random-password-mended").add("base", "random-password/chart")
	wantFindings(t, check(t, w.dir, passed, rolloutUnderHelm+"--base base"), "fixed error unstable-render Secret/app")
}

func TestWhenStuckDriftGates(t *testing.T) {
	t.Parallel()
	w := fixture(t, "port-renumbered").add("base", "port-renumbered/chart").replace("chart/Chart.yaml", "1.0.0", "1.0.1")
	const line = "chart --edits edits.yaml --checks drift --reconciler argocd "
	wantFindings(t, check(t, w.dir, failed, line+"--strict-drift"), "new error drift-stuck Service/app")
	wantFindings(t, check(t, w.dir, failed, line+"--fail-on warning"), "new warning drift-stuck Service/app")
	wantFindings(t, check(t, w.dir, passed, line+"--base base --fail-on warning"), "existing warning drift-stuck Service/app")

	w.annotate("base/templates/service.yaml", "argocd.argoproj.io/sync-options: Replace=true")
	target := check(t, w.dir, failed, line+"--base base")
	wantFindings(t, target, "new error drift-stuck Service/app")
	wantText(t, target.Findings[0].SeverityReason, "converged in the base")
}

func TestWaiversAndSeverities(t *testing.T) {
	t.Parallel()
	const waiver = "waivers: [{rule: unstable-render, reason: It is rotated on purpose., "
	for name, c := range map[string]struct {
		config, annotation, flags string
		code                      int
		// finding is its state and severity, and said is part of the text report.
		finding, said string
	}{
		"waiver":          {config: waiver + "object: Secret/*}]", finding: "waived error", said: "It is rotated on purpose."},
		"unused waiver":   {config: waiver + "target: demo, object: Secret/other}]", code: failed, finding: "new error", said: "Secret/other matches nothing"},
		"ended waiver":    {config: waiver + "target: demo, until: 1.0.0}]", code: failed, finding: "new error", said: "ended at version 1.0.0"},
		"annotation":      {annotation: "driftgate/waive.unstable-render: It is rotated.", finding: "waived error", said: "It is rotated."},
		"no reason":       {annotation: `driftgate/waive.unstable-render: ""`, code: failed, finding: "new error", said: "waives nothing"},
		"lower severity":  {config: "rules: {unstable-render: warning}", finding: "new warning", said: "the config sets it"},
		"rule off":        {config: "rules: {unstable-render: off}", said: "PASSED"},
		"never fail":      {config: "failOn: never", finding: "new error", said: "unstable-render"},
		"flags over file": {config: "failOn: never", flags: "--fail-on error", code: failed, finding: "new error", said: "FAILED"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := fixture(t, "random-password").write(".driftgate.yaml", c.config)
			if c.annotation != "" {
				w.annotate("chart/templates/secret.yaml", c.annotation)
			}
			var want []string
			if c.finding != "" {
				want = append(want, c.finding+" unstable-render Secret/app")
			}
			wantFindings(t, check(t, w.dir, c.code, rolloutUnderHelm+c.flags, "--output", "text=report.txt"), want...)
			wantText(t, w.read("report.txt"), c.said)
		})
	}
}

func TestWithNoReconcilerNamedWhatHoldsForOnlySomeWarns(t *testing.T) {
	t.Parallel()
	target := check(t, fixture(t, "duplicate-env").dir, passed, "chart --checks install")
	wantFindings(t, target, slices.Repeat([]string{"new warning install-fails Deployment/app"}, 2)...)
}

func TestAMajorVersionMayBreakUpgrades(t *testing.T) {
	t.Parallel()
	w := fixture(t, "role-ref-changed").write("chart/Chart.yaml", "apiVersion: v2\nname: demo\nversion: 2.0.0\n")
	target := check(t, w.dir, passed, "chart --base base --checks upgrade --reconciler helm3")
	wantFindings(t, target, "new warning upgrade-fails RoleBinding/app")
}

func TestWhatWasNeverTriedIsNotFixed(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t).add("chart", "claim-template-defaults/chart").add("base", "claim-template-defaults/chart").
		write("chart/templates/broken.yaml", "kind: [")
	const under = " --checks install --reconciler argocd:server-side-apply"
	wantEqual(t, "the base's rule", check(t, w.dir, failed, "base"+under).Findings[0].Rule, "never-in-sync")
	for _, f := range check(t, w.dir, failed, "chart --base base"+under).Findings {
		wantEqual(t, "the rule", f.Rule, result.InstallFails)
	}
}

func TestAVersionInAWorkloadsName(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		`web-{{ .Chart.Version | replace "." "-" }}`:     "Deployment/web-*",
		`web-{{ .Chart.Version | sha256sum | trunc 8 }}`: "Deployment/web-*",
		`web-v{{ .Chart.Version }}-blue`:                 "Deployment/web-*",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t).add("chart", "gitops/flux/charts/web").replace("chart/templates/deployment.yaml", "{{ .Release.Name }}", name)
			wantFindings(t, check(t, w.dir, failed, rolloutUnderHelm), "new error version-rollout "+want)
		})
	}
}

func TestASourceThatTracksRevisionsNeedsNoBump(t *testing.T) {
	t.Parallel()
	w := fixture(t, "same-version")
	for _, checks := range []string{"version", "version,install"} {
		line := "chart --base base --fail-on warning --checks " + checks + " --reconciler flux:source="
		wantFindings(t, check(t, w.dir, passed, line+"git"))
		check(t, w.dir, failed, line+"helm")
	}
}

func TestAnUnusedWaiverIsToldForTheWholeRepository(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t).chart("chart", configMap).write(".driftgate.yaml", "waivers: [{rule: never-in-sync, reason: None.}]")
	for path, told := range map[string]bool{"": true, ".": true, "chart": false} {
		output := driftgate(t, w.dir, passed, "check "+path+" "+installUnderHelm).output()
		wantEqual(t, "told for "+path, strings.Contains(output, "matches nothing"), told)
	}
}

func TestFindingsOnNamesThatHoldTheVersion(t *testing.T) {
	t.Parallel()
	const version = `-{{ .Chart.Version | replace "." "-" }}`
	workload := readFile(t, repositoryRoot+"/fixtures/gitops/flux/charts/web/templates/deployment.yaml")
	named := func(name string) string {
		return "---\n" + strings.Replace(strings.Replace(workload, "{{ .Release.Name }}", name+version, 1), "{{ .Values.replicas }}", "1", 1)
	}
	old := strings.NewReplacer("name: app", "name: 'app"+version+"'", "hello", "r{{ randAlphaNum 9 }}").Replace(configMap) + named("web")
	w := newWorkspace(t).chart("old/chart", old).chart("chart", old+named("web-worker")).replace("chart/Chart.yaml", "1.0.0", "1.0.1")
	wantFindings(t, check(t, w.dir, failed, rolloutUnderHelm+" --base old/chart"), "existing error unstable-render ConfigMap/app-1-0-1",
		"existing error version-rollout Deployment/web-*", "new error version-rollout Deployment/web-worker-*")

	w = newWorkspace(t).chart("chart", named("web")).annotate("chart/templates/all.yaml", "driftgate/waive.version-rollout: It is blue-green.")
	wantFindings(t, check(t, w.dir, passed, rolloutUnderHelm), "waived error version-rollout Deployment/web-*")
}
