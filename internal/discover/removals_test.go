package discover

import (
	"fmt"
	"strings"
	"testing"
)

const (
	apps           = "prod/Kustomization/apps"
	withFinalizer  = "metadata: {finalizers: [resources-finalizer.argocd.argoproj.io], "
	automatedPrune = "  syncPolicy: {automated: {prune: true}}\n"
)

func pruning(name, path string) string {
	return strings.Replace(fmt.Sprintf(fluxFolder, name, path), "prune: false", "prune: true", 1)
}

func cascading(name, path string) string {
	return strings.Replace(fmt.Sprintf(argoFolder, name, path), "metadata: {", withFinalizer, 1) + automatedPrune
}

var (
	plainRelease = strings.Replace(helmRelease, "  valuesFrom: [{kind: ConfigMap, name: settings}, {kind: Secret, name: sealed}]\n", "", 1)
	pruningRepo  = with(webChart, worker, tree{
		"clusters/prod/sources.yaml":  fmt.Sprintf(gitSource, "flux-system", "fleet"),
		"clusters/prod/root.yaml":     pruning("flux-system", "clusters/prod"),
		"clusters/prod/apps.yaml":     pruning("apps", "./apps"),
		"apps/kustomization.yaml":     "namespace: shop\nresources: [web, worker]\n",
		"apps/web/kustomization.yaml": "resources: [release.yaml]\n",
		"apps/web/release.yaml":       plainRelease,
	})
	twoKustomizations = with(pruningRepo, tree{
		"clusters/prod/more.yaml": pruning("more", "./more"), "more/kustomization.yaml": "namespace: shop\nresources: [a.yaml]\n",
		"more/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n",
	})
	appOfApps = with(webChart, worker, tree{
		"root.yaml": cascading("root", "argocd"), "argocd/web.yaml": cascading("web", "charts/web"), "argocd/worker.yaml": cascading("worker", "apps/worker"),
	})
)

func TestWhatAChangeRemoves(t *testing.T) {
	withoutWeb := edits{{"apps/kustomization.yaml", "web, ", ""}}
	accountFor(t, map[string]change{
		"a release is deleted":       {base: pruningRepo, edit: withoutWeb, remove: []string{"apps/web"}, want: "prod/web:removed", says: "Flux uninstalls its release"},
		"a release is commented out": {base: pruningRepo, edit: withoutWeb, want: "prod/web:removed"},
		"a release that is kept": {
			base: with(pruningRepo, tree{"apps/web/kustomization.yaml": "resources: [release.yaml]\ncommonAnnotations: {kustomize.toolkit.fluxcd.io/prune: disabled}\n"}),
			edit: withoutWeb, says: "nothing prunes it",
		},
		"pruning ends in the same change": {base: pruningRepo, edit: append(edits{{"clusters/prod/apps.yaml", "true", "false"}}, withoutWeb...), want: apps, says: "nothing prunes it"},
		"a release's file moves": {
			base: pruningRepo, remove: []string{"apps/web"}, add: tree{"apps/front.yaml": plainRelease}, edit: edits{{"apps/kustomization.yaml", "web", "front.yaml"}},
		},
		"a release is renamed":         {base: pruningRepo, edit: edits{{"apps/web/release.yaml", "name: web", "name: front"}}, want: "prod/front new-unit; prod/web:removed"},
		"its namespace changes":        {base: pruningRepo, edit: edits{{"apps/kustomization.yaml", "shop", "store"}}, want: apps + "; prod/web new-unit; prod/web:removed"},
		"it gets a target namespace":   {base: pruningRepo, edit: edits{{"apps/web/release.yaml", "  suspend", "  targetNamespace: shop\n  suspend"}}, want: "prod/web", says: "from web to shop-web"},
		"it gets a storage namespace":  {base: pruningRepo, edit: edits{{"apps/web/release.yaml", "  suspend", "  storageNamespace: b\n  suspend"}}, want: "prod/web", says: "storage namespace changes"},
		"its kind is mistyped":         {base: pruningRepo, edit: edits{{"apps/web/release.yaml", "HelmRelease", "HelmRelaese"}}, want: "install-fails apps/web/release.yaml"},
		"a manifest no longer parses":  {base: pruningRepo, edit: edits{{"apps/worker/job.yaml", "spec: {", "spec: ["}}, want: "broken-by-change apps/worker/job.yaml"},
		"the last manifest goes":       {base: pruningRepo, edit: edits{{"apps/kustomization.yaml", ", worker", ""}}, want: apps},
		"a Kustomization is deleted":   {base: pruningRepo, remove: []string{"clusters/prod/apps.yaml"}, want: apps + ":removed; prod/web:removed", says: "HelmRelease/web's release"},
		"a Kustomization is renamed":   {base: pruningRepo, edit: edits{{"clusters/prod/apps.yaml", "name: apps", "name: all"}}, want: "prod/Kustomization/all; " + apps + ":removed; prod/web:removed", says: "race"},
		"one that orphans its objects": {base: with(pruningRepo, tree{"clusters/prod/apps.yaml": strings.Replace(pruning("apps", "./apps"), "prune:", "deletionPolicy: Orphan, prune:", 1)}), edit: edits{{"clusters/prod/apps.yaml", "name: apps", "name: all"}}, want: "prod/Kustomization/all", says: "not set to delete"},
		"a release passes to another": {
			base: twoKustomizations, edit: append(edits{{"more/kustomization.yaml", "a.yaml", "a.yaml, ../apps/web"}}, withoutWeb...),
			want: "prod/web:removed", says: "passes from Kustomization/apps to Kustomization/more",
		},
		"a manifest passes to another": {
			base: twoKustomizations, edit: edits{{"more/kustomization.yaml", "a.yaml", "a.yaml, ../apps/worker"}, {"apps/kustomization.yaml", ", worker", ""}},
			want: apps + "; prod/Kustomization/more",
		},
		"a cluster's folder is renamed": {
			base: pruningRepo, remove: []string{"clusters/prod"},
			add: tree{"clusters/live/all.yaml": fmt.Sprintf(gitSource, "flux-system", "fleet") + pruning("flux-system", "clusters/live") + pruning("apps", "./apps")},
		},
		"a cluster is retired": {base: pruningRepo, remove: []string{"clusters", "apps"}, says: "nothing prunes it"},
		"a base gets its overlays": {
			base: with(webChart, tree{"base/release.yaml": plainRelease, "base/kustomization.yaml": "resources: [release.yaml]"}),
			add:  tree{"a/kustomization.yaml": "namespace: a\nresources: [../base]", "b/kustomization.yaml": "namespace: b\nresources: [../base]"},
			want: "a/web known-limit; b/web known-limit",
		},
		"a folder that nothing includes": {base: pruningRepo, add: tree{"apps/old/release.yaml": plainRelease + "  typo: 1\n"}, want: "not-deployed apps/old/release.yaml"},

		"a child is deleted": {base: appOfApps, remove: []string{"argocd/worker.yaml"}, want: "worker:removed", says: "Argo CD deletes its resources"},
		"under a root that does not prune": {
			base: with(appOfApps, tree{"root.yaml": fmt.Sprintf(argoFolder, "root", "argocd")}), remove: []string{"argocd/worker.yaml"}, says: "nothing prunes it",
		},
		"an Application that the root's overlay leaves out": {
			base: with(appOfApps, tree{"argocd/kustomization.yaml": "resources: [web.yaml]"}), edit: edits{{"argocd/worker.yaml", "apps/worker", "absent"}},
			want: "not-deployed argocd/worker.yaml",
		},
		"a cycle below the root": {base: appOfApps, add: tree{"apps/worker/job.yaml": cascading("worker", "apps/worker")}, want: "worker; known-limit apps/worker/job.yaml", says: "cycle"},
		"a root is deleted":      {base: appOfApps, remove: []string{"root.yaml", "argocd"}, want: "web:removed; worker:removed", says: "removes Application/root"},
		"a root that applies itself": {
			base: with(appOfApps, tree{"argocd/root.yaml": cascading("root", "argocd"), "root.yaml": ""}), remove: []string{"argocd/web.yaml"}, want: "web:removed",
		},
		"a child without a finalizer is renamed": {base: argoRepo, edit: edits{{"argocd/worker.yaml", "name: worker", "name: jobs"}}, want: "jobs", says: "not set to delete"},
		"a source is dropped": {
			base: with(webChart, worker, tree{"app.yaml": "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: both}\nspec:\n  project: default\n  destination: {namespace: shop}\n" +
				"  sources:\n  - {repoURL: r, path: charts/web}\n  - {repoURL: r, path: apps/worker}\n"}),
			edit: edits{{"app.yaml", "  - {repoURL: r, path: apps/worker}\n", ""}}, want: "both/worker:removed",
		},
		"another revision is named": {base: argoRepo, edit: edits{{"argocd/web.yaml", "HEAD", "v2.0.0"}}, want: "known-limit argocd/web.yaml", says: "revision"},
	})
}

func TestFluxAndArgoObjectsAreResolved(t *testing.T) {
	release := func(text string) edits { return edits{{"apps/web/release.yaml", "  suspend", text + "\n  suspend"}} }
	tenant := with(webChart, tree{"release.yaml": plainRelease})
	accountFor(t, map[string]change{
		"a mistyped field":         {base: pruningRepo, edit: release("  valeus: {}"), want: "install-fails apps/web/release.yaml", says: "valeus"},
		"an old one":               {base: with(pruningRepo, tree{"apps/web/release.yaml": plainRelease + "  valeus: {}\n"}), edit: release("  values: {a: 2}"), want: "prod/web"},
		"a missing dependency":     {base: pruningRepo, edit: release("  dependsOn: [{name: db}]"), want: "broken-reference apps/web/release.yaml", says: "HelmRelease shop/db"},
		"the same with no roots":   {base: tenant, edit: edits{{"release.yaml", "  suspend", "  dependsOn: [{name: db}]\n  suspend"}}, want: "broken-reference release.yaml may-be-elsewhere"},
		"a dependency is there":    {base: twoKustomizations, edit: edits{{"clusters/prod/more.yaml", "prune:", "dependsOn: [{name: apps}], prune:"}}},
		"a circle of dependencies": {base: twoKustomizations, edit: edits{{"clusters/prod/more.yaml", "prune:", "dependsOn: [{name: more}], prune:"}}, want: "broken-by-change clusters/prod/more.yaml", says: "circle"},
		"a Secret from elsewhere":  {base: pruningRepo, edit: release("  valuesFrom: [{kind: Secret, name: vault}]"), want: "prod/web"},
		"its values are mistyped":  {base: fluxRepo, edit: edits{{"apps/release.yaml", "name: settings", "name: setings"}}, want: "prod/web; broken-reference apps/release.yaml"},
		"a new unit with no path":  {base: pruningRepo, add: tree{"clusters/prod/new.yaml": pruning("new", "./absent")}, want: "install-fails clusters/prod/new.yaml", says: "absent"},
		"a new unit with no source": {
			base: pruningRepo, add: tree{"clusters/prod/new.yaml": strings.Replace(plainRelease, "name: flux-system", "name: other", 1)},
			want: "prod/web new-unit; broken-reference clusters/prod/new.yaml",
		},
		"a namesake of another repository's path": {
			base: pruningRepo, add: tree{"apps/kustomization.yaml": "resources: [web, worker, tenant.yaml]\nnamespace: shop\n", "apps/tenant.yaml": strings.ReplaceAll(
				fmt.Sprintf(gitSource, "flux-system", "tenant")+pruning("tenant", "./worker"), "name: flux-system", "name: tenant")},
			want: "known-limit apps/tenant.yaml", says: "not this repository",
		},
		"a new Application with no path": {base: argoRepo, add: tree{"argocd/new.yaml": fmt.Sprintf(argoFolder, "new", "absent")}, want: "install-fails argocd/new.yaml"},
	})
}

func TestRenderedUnitsAreFollowed(t *testing.T) {
	parent := with(webChart, tree{
		"charts/web/values-a.yaml": "a: 1", "charts/web/values-b.yaml": "a: 1",
		"envs/Chart.yaml": chartYAML("envs", "1.0.0"), "envs/values.yaml": "enabled: true\nenv: a", "envs/b.yaml": "env: b",
		"envs/templates/web.yaml": "{{ if .Values.enabled }}\n" + cascading("web", "charts/web, helm: {valueFiles: ['values-{{ .Values.env }}.yaml']}") + "{{ end }}",
	})
	configured := with(parent, tree{".driftgate.yaml": "targets: [{name: a, chart: envs}, {name: b, chart: envs, values: [envs/b.yaml]}]"})
	endless := tree{
		"root.yaml": cascading("a", "loop"), "loop/Chart.yaml": chartYAML("loop", "1.0.0"),
		"loop/templates/next.yaml": cascading("{{ .Release.Name }}a", "loop"),
	}
	accountFor(t, map[string]change{
		"a chart that nothing installs": {base: parent, add: tree{"charts/web/values.yaml": "a: 2"}, want: "web"},
		"a child is switched off":       {base: with(parent, tree{"root.yaml": cascading("root", "envs")}), edit: edits{{"envs/values.yaml", "true", "false"}}, want: "root; web:removed"},
		"its template breaks":           {base: with(parent, tree{"root.yaml": cascading("root", "envs")}), edit: edits{{"envs/templates/web.yaml", "{{ end }}", ""}}, want: "root; known-limit root.yaml"},
		"one environment's values":      {base: configured, add: tree{"charts/web/values-b.yaml": "a: 2"}, want: "b/web"},
		"every environment's":           {base: configured, add: tree{"charts/web/values.yaml": "a: 2"}, want: "a/web; b/web"},
		"a chart that renders itself":   {base: webChart, add: with(endless, tree{"loop/templates/next.yaml": cascading("a", "loop")}), want: "a new-unit"},
	})
	checkout(t, endless)
	_, _, err := load(t, Options{})
	mentions(t, err, "more than 12 units deep")
}
