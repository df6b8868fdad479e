package e2e

import (
	"strings"
	"testing"
)

const installUnderHelm = "--checks install --reconciler helm3 "

func TestShardsMergeAndAMissingOneFails(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t).chart("charts/a", configMap).chart("charts/b", "kind: [").chart("charts/c", configMap)
	whole := driftgate(t, w.dir, failed, checkJSON+installUnderHelm).result()
	wantEqual(t, "the number of targets", len(whole.Targets), 3)
	for _, shard := range []string{"1", "2"} {
		newCommand(t, w.dir, checkJSON+installUnderHelm, "--shard", shard+"/2", "--output", "json="+shard+".json").start().finish(passed, failed)
	}
	merged := driftgate(t, w.dir, failed, "report 2.json 1.json --format json").result()
	wantEqual(t, "the merged targets", merged.Targets, whole.Targets)
	wantText(t, driftgate(t, w.dir, couldNotRun, "report 1.json").output(), "shard 2 of 2 is missing")
}

func TestABrokenTargetDoesNotHideTheOthers(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t).chart("charts/a", configMap).write("charts/a/values.yaml", "key: [").chart("charts/b", configMap)
	targets := driftgate(t, w.dir, couldNotRun, checkJSON+installUnderHelm).result().Targets
	wantText(t, targets[0].NotChecked[0].Reason, "values.yaml")
	wantEqual(t, "the checks of the sound chart", targets[1].Checks, []string{"install"})
}

func TestAChartThatNeedsValuesGetsPlaceholdersOrCannotRun(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t).chart("chart", strings.Replace(configMap, "hello", `{{ required "give a greeting" .Values.greeting }}`, 1))
	wantText(t, driftgate(t, w.dir, passed, "check chart "+installUnderHelm).output(), "placeholders", "--set greeting=")
	w.write("chart/templates/guard.yaml", `{{ if ne (sha1sum (toString .Values.greeting)) (sha1sum "hello") }}{{ fail "say it properly" }}{{ end }}`)
	wantText(t, driftgate(t, w.dir, couldNotRun, "check chart "+installUnderHelm).output(), "values", "ci/*-values.yaml")
	w.write("chart/ci/default-values.yaml", "greeting: hello\n")
	wantEqual(t, "checks", check(t, w.dir, passed, "chart "+installUnderHelm).Checks, []string{"install"})
}

func TestARunThatTestsNothingDoesNotPass(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ template, flags, said string }{
		"no objects":            {"", "", "renders no objects"},
		"upgrade without base":  {configMap, "--checks upgrade", "pass --base"},
		"edits that fit nobody": {configMap, "--checks drift --edits edits.yaml", "no edit could be made"},
		"broken in the base":    {"kind: [", "--base base", "nothing was tested"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t).chart("chart", c.template).chart("base", c.template).replace("base/Chart.yaml", "base", "chart").
				replace("chart/Chart.yaml", "1.0.0", "1.0.1").write("edits.yaml", "[{id: gone, object: Service/other, delete: true}]")
			wantText(t, driftgate(t, w.dir, couldNotRun, "check chart --reconciler helm3 "+c.flags).output(), c.said)
		})
	}
}

func TestTemplatesSeeTheTrueKubernetesVersion(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t).chart("chart", configMap).replace("chart/Chart.yaml", "version:", "kubeVersion: '>=1.30.0'\nversion:")
	wantFindings(t, check(t, w.dir, passed, "chart --checks install"))
	wantFindings(t, check(t, w.dir, failed, "chart --kube-version 1.29 "+installUnderHelm), "new error install-fails Chart/chart")
}

func TestInitWritesAConfigThatWorks(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t).chart("charts/web", configMap).commit()
	wantText(t, driftgate(t, w.dir, passed, "init").output(), ".driftgate.yaml", ".github/workflows/driftgate.yaml")
	wantFindings(t, check(t, w.dir, passed, installUnderHelm))

	w.write(".driftgate.yaml", "# Mine.\n")
	driftgate(t, w.dir, passed, "init")
	wantEqual(t, "the config after a second init", w.read(".driftgate.yaml"), "# Mine.\n")
}

func TestTheConfigsChecksRunWhereTheyApply(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t).chart("chart", configMap)
	for checks, code := range map[string]int{"install, upgrade, version": passed, "upgrade": couldNotRun, "upgrade, version": couldNotRun} {
		w.write(".driftgate.yaml", "checks: ["+checks+"]")
		driftgate(t, w.dir, code, "check chart --reconciler helm3")
	}
}

func TestAChartOfOnlyHooks(t *testing.T) {
	t.Parallel()
	for event, code := range map[string]int{"pre-install": passed, "test": couldNotRun} {
		w := newWorkspace(t).chart("chart", strings.Replace(configMap, "name: app", "name: app, annotations: {helm.sh/hook: "+event+"}", 1))
		w.write(".driftgate.yaml", "checks: [install, drift, uninstall]")
		driftgate(t, w.dir, code, "check chart")
	}
}
