package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/result"
)

func TestGitOpsRepositories(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		reconcilers map[string][]string
		// file has "hello from", which a pull request changes.
		file string
		// greetings are the new values that the changed targets must get.
		greetings map[string]string
	}{
		"flux": {
			map[string][]string{"production/web": {"flux:source=git"}, "staging/web": {"flux:mode=disabled,source=git"}},
			"apps/base/release.yaml",
			map[string]string{"production/web": "welcome to production", "staging/web": "welcome to staging"},
		},
		"argocd": {
			map[string][]string{"web-production": {"argocd:server-side-apply"}, "web-staging": {"argocd"}},
			"values/production.yaml",
			map[string]string{"web-production": "welcome to production"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := fixture(t, "gitops/"+name).commit()
			reconcilers := map[string][]string{}
			for _, target := range driftgate(t, w.dir, passed, checkJSON).result().Targets {
				reconcilers[target.Name] = target.Reconcilers
				wantEqual(t, target.Name+": env-change", verdictsUnder(target, target.Reconcilers[0])["env-change"], result.Converged)
			}
			wantEqual(t, "targets", reconcilers, c.reconcilers)

			w.replace(c.file, "hello from", "welcome to")
			changed := driftgate(t, w.dir, passed, checkJSON+"--base main --checks upgrade,version").result().Targets
			wantEqual(t, "the number of changed targets", len(changed), len(c.greetings))
			for _, target := range changed {
				wantFindings(t, target)
				wantEqual(t, target.Name+": restarts", restarted(target), []string{"Deployment/web"})
				wantText(t, target.Changes[0].Objects[0].Diff, "+ value: "+c.greetings[target.Name])
			}
			wantEqual(t, "git status", w.git("status", "--porcelain"), " M "+c.file+"\n")
		})
	}
}

func restarted(target result.Target) []string {
	var workloads []string
	for _, change := range target.Changes {
		for _, restart := range change.Restarts {
			workloads = append(workloads, restart.Object)
		}
	}
	return workloads
}

const greetingEnv = "              value: {{ .Values.greeting | quote }}\n"

func TestAFaultThatOnlyASettingBringsIsNew(t *testing.T) {
	t.Parallel()
	// Only server-side apply refuses a repeated name.
	const repeated = greetingEnv + "            - {name: GREETING, value: again}\n"
	t.Run("argocd", func(t *testing.T) {
		t.Parallel()
		w := fixture(t, "gitops/argocd").replace("charts/web/templates/deployment.yaml", greetingEnv, repeated).commit().
			replace("apps/staging.yaml", "  syncPolicy:\n", "  syncPolicy:\n    syncOptions: [ServerSideApply=true]\n")
		wantText(t, strings.Join(findings(check(t, w.dir, failed, "--base main --checks install")), ","), "new error install-fails Deployment/web")
	})
	t.Run("flux", func(t *testing.T) {
		t.Parallel()
		const clientSide = "  install: {serverSideApply: false}\n"
		w := fixture(t, "gitops/flux").replace("charts/web/templates/deployment.yaml", greetingEnv, repeated).
			replace("apps/base/release.yaml", "  values:\n", clientSide+"  values:\n").commit().
			replace("apps/base/release.yaml", clientSide, "")
		wantFindings(t, check(t, w.dir, failed, "--base main --checks install --target staging/web"), "new error install-fails Deployment/web")
	})
}

func TestADependencyKeepsItsOwnSettings(t *testing.T) {
	t.Parallel()
	w := fixture(t, "gitops/flux").add("charts/first", "duplicate-env/chart")
	first := strings.NewReplacer("name: web", "name: first", "charts/web", "charts/first", "  values:", "  install: {serverSideApply: false}\n  values:").
		Replace(w.read("apps/base/release.yaml"))
	w.replace("apps/base/release.yaml", "  values:", "  dependsOn: [{name: first}]\n  values:")
	w.write("apps/base/release.yaml", w.read("apps/base/release.yaml")+"---\n"+first).commit()
	target := check(t, w.dir, passed, "--checks install --target staging/web")
	wantEqual(t, "checks", target.Checks, []string{"install"})
	if notes := strings.Join(target.Notes, " "); strings.Contains(notes, "not installed first") {
		t.Error(notes)
	}
}

func TestValuesFromSecretsAreMasked(t *testing.T) {
	t.Parallel()
	const release, inline = "apps/base/release.yaml", "  values:\n    greeting: hello from ${environment}\n"
	secret := func(namespace, data string) string {
		return "---\napiVersion: v1\nkind: Secret\nmetadata: {name: given, namespace: " + namespace + "}\nstringData: {" + data + "}\n"
	}
	for name, c := range map[string]struct {
		file    string
		prepare func(workspace)
	}{
		"a key at a path": {release, func(w workspace) {
			w.replace(release, inline, "  valuesFrom: [{kind: Secret, name: given, valuesKey: word, targetPath: greeting}]\n"+secret("shop", "word: hidden-before"))
		}},
		"a values file": {release, func(w workspace) {
			w.replace(release, inline, "  valuesFrom: [{kind: Secret, name: given}]\n"+secret("shop", `values.yaml: "greeting: hidden-before"`))
		}},
		"an escaped key at a path": {release, func(w workspace) {
			w.replace(release, inline, "  valuesFrom: [{kind: Secret, name: given, valuesKey: word, targetPath: greeting}]\n"+secret("shop", `word: 'hidden-before\,more'`))
		}},
		"a substitution": {"clusters/staging/apps.yaml", func(w workspace) {
			w.replace("clusters/staging/apps.yaml", "    substitute:\n      environment: staging\n",
				"    substituteFrom: [{kind: Secret, name: given}]\n"+secret("flux-system", "environment: hidden-before"))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := fixture(t, "gitops/flux")
			c.prepare(w)
			w.commit().replace(c.file, "hidden-before", "hidden-after")
			run := driftgate(t, w.dir, passed, checkJSON+"--base main --target staging/web")
			wantEqual(t, "restarts", restarted(run.result().Targets[0]), []string{"Deployment/web"})
			wantHidden(t, map[string]string{"the result": run.output()}, "hidden-before")
			wantHidden(t, map[string]string{"the result": run.output()}, "hidden-after")
		})
	}
}

func TestANumberFromASecretIsMasked(t *testing.T) {
	t.Parallel()
	const release = "apps/base/release.yaml"
	w := fixture(t, "gitops/flux").replace(release, "  values:\n    greeting: hello from ${environment}\n", "  valuesFrom: [{kind: Secret, name: given}]\n"+
		"---\napiVersion: v1\nkind: Secret\nmetadata: {name: given, namespace: shop}\nstringData: {values.yaml: 'greeting: 771203'}\n").
		commit().replace(release, "771203", "771204")
	run := driftgate(t, w.dir, passed, checkJSON+"--base main --checks upgrade --target staging/web")
	wantEqual(t, "restarts", restarted(run.result().Targets[0]), []string{"Deployment/web"})
	wantHidden(t, map[string]string{"the result": run.output()}, "771204")
}

func TestUnknownValuesExcuseNoBrokenTemplate(t *testing.T) {
	t.Parallel()
	w := fixture(t, "gitops/flux").replace("apps/base/release.yaml", "  values:", "  valuesFrom: [{kind: Secret, name: absent}]\n  values:")
	const file, line = "charts/web/templates/more.yaml", "--checks install --target staging/web"
	w.commit()
	wantFindings(t, check(t, w.write(file, "{{ nope }}").dir, failed, line), "new error install-fails Chart/web")
	w.write(file, `{{ required "needed" .Values.absent }}`)
	wantFindings(t, check(t, w.dir, passed, line), "new warning unchecked-change Chart/web")
	// The base installs without those values, so the change may have broken it.
	check(t, w.dir, couldNotRun, line+" --base main")
}

func TestABaseOutOfReachIsNoPass(t *testing.T) {
	t.Parallel()
	denied := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	dependency := "dependencies: [{name: db, version: 1.0.0, repository: '" + denied + "'}]\n"
	w := newWorkspace(t).chart("chart", configMap).replace("chart/Chart.yaml", "name:", dependency+"name:").commit().replace("chart/Chart.yaml", dependency, "")
	wantEqual(t, "checks", check(t, w.dir, couldNotRun, "--base main --reconciler helm3").Checks, []string{"install", "drift", "rollout", "uninstall"})
	check(t, w.dir, couldNotRun, "--base main "+installUnderHelm)
}

func TestKustomizesOwnWarningsAreNotPrinted(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t).
		write("clusters/prod/apps.yaml", `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps, namespace: flux-system},
  spec: {interval: 1h, prune: true, path: ./apps, sourceRef: {kind: GitRepository, name: flux-system}}}`).
		write("apps/kustomization.yaml", "{resources: [settings.yaml], commonLabels: {team: web}}").
		write("apps/settings.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}}")
	for _, line := range []string{"list", "check --checks install"} {
		c := driftgate(t, w.dir, passed, line)
		wantEqual(t, line+" names the unit", strings.Contains(c.stdout.String(), "Kustomization/apps"), true)
		wantEqual(t, "the standard error of "+line, c.stderr.String(), "")
	}
}
