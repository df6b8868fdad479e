package discover

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/config"
)

const (
	gitSource  = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {name: %s, namespace: flux-system}\nspec: {interval: 1m, url: 'https://git.example/%s', ref: {tag: v1}}\n---\n"
	fluxFolder = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: %s, namespace: flux-system}\n" +
		"spec: {interval: 1m, prune: false, path: %s, sourceRef: {kind: GitRepository, name: flux-system}}\n---\n"
	helmRelease = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web}\nspec:\n  suspend: false\n  interval: 1h\n" +
		"  chart: {spec: {chart: charts/web, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}\n" +
		"  valuesFrom: [{kind: ConfigMap, name: settings}, {kind: Secret, name: sealed}]\n"
	argoFolder = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: %s}\nspec:\n  project: default\n  destination: {namespace: shop}\n" +
		"  source: {repoURL: 'https://git.example/fleet', targetRevision: HEAD, path: %s}\n"
)

var (
	webChart = tree{"charts/web/Chart.yaml": chartYAML("web", "1.0.0"), "charts/web/templates/a.yaml": "", "charts/web/values.yaml": "a: 1"}
	worker   = tree{
		"apps/worker/kustomization.yaml": "resources: [job.yaml]\n",
		"apps/worker/job.yaml":           "apiVersion: batch/v1\nkind: Job\nmetadata: {name: work}\nspec: {parallelism: 1}\n",
	}
	fluxRepo = with(webChart, worker, tree{
		"clusters/prod/sources.yaml": fmt.Sprintf(gitSource+gitSource, "flux-system", "fleet", "other", "other"),
		"clusters/prod/root.yaml":    fmt.Sprintf(fluxFolder, "flux-system", "clusters/prod"),
		"clusters/prod/apps.yaml":    fmt.Sprintf(fluxFolder, "apps", "./apps"),
		"apps/kustomization.yaml":    "namespace: shop\nresources: [release.yaml, settings.yaml, sealed.yaml, worker]\n",
		"apps/release.yaml":          helmRelease,
		"apps/settings.yaml":         "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {values.yaml: 'size: 1'}\n",
		"apps/sealed.yaml":           "apiVersion: v1\nkind: Secret\nmetadata: {name: sealed}\ndata: {values.yaml: 'ENC[AES256_GCM,data:AAAA]'}\n",
	})
	suspendedRepo = with(fluxRepo, tree{"apps/release.yaml": strings.Replace(helmRelease, "false", "true", 1)})
	argoChart     = with(webChart, tree{"argocd/web.yaml": fmt.Sprintf(argoFolder, "web", "charts/web")})
	argoRepo      = with(argoChart, worker, tree{"argocd/worker.yaml": fmt.Sprintf(argoFolder, "worker", "apps/worker")})
	generatedRepo = with(webChart, tree{"argocd/set.yaml": "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: set}\nspec:\n  generators: [{scmProvider: {}}]\n" +
		"  template: {spec: {source: {repoURL: r, chart: c, helm: {valueFiles: ['$values/envs/{{name}}.yaml']}}}}\n", "envs/prod.yaml": "a: 1"})
	libraryRepo = with(webChart, tree{"charts/lib/Chart.yaml": chartYAML("lib", "1.0.0") + "type: library\n"})
)

// account spells what a run makes of a change: its targets, with why one has no base, its faults, and what it skips.
func account(t *testing.T, options Options) (summary, reasons string) {
	t.Helper()
	targets, found, err := load(t, options)
	must(t, err)
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(targets)) {
		parts = append(parts, strings.TrimSpace(name+" "+string(targets[name].NoBaseCause)))
		reasons += targets[name].Removal + "\n"
	}
	for _, fault := range found.Faults {
		parts, reasons = append(parts, strings.TrimSpace(fmt.Sprint(fault.Rule, " ", fault.File, " ", fault.Circumstance))), reasons+fault.Message+"\n"
	}
	for _, skipped := range found.Skipped {
		part := fmt.Sprintf("%s %s", skipped.Cause, skipped.Path)
		if skipped.Unchanged {
			part += " unchanged"
		}
		parts, reasons = append(parts, part), reasons+skipped.Reason+"\n"
	}
	return strings.Join(parts, "; "), reasons + strings.Join(found.Notes, "\n")
}

type edits = [][3]string

// change is a pull request, and its account.
type change struct {
	base, add tree
	edit      edits
	remove    []string
	all       bool
	want      string
	says      string
}

func accountFor(t *testing.T, changes map[string]change) {
	for name, c := range changes {
		t.Run(name, func(t *testing.T) {
			checkout(t, c.base)
			write(t, c.add)
			for _, e := range c.edit {
				edit(t, e[0], e[1], e[2])
			}
			for _, path := range c.remove {
				must(t, os.RemoveAll(path))
			}
			options := Options{Base: "main", All: c.all}
			if exists(config.FileName) {
				var err error
				options.Config, err = config.Load(config.FileName)
				must(t, err)
			}
			got, reasons := account(t, options)
			if got != c.want || !strings.Contains(reasons, c.says) {
				t.Errorf("got %q, want %q, saying %q:\n%s", got, c.want, c.says, reasons)
			}
		})
	}
}

func TestEveryChangeIsAccountedFor(t *testing.T) {
	accountFor(t, map[string]change{
		"documentation":      {base: fluxRepo, add: tree{"README.md": "a", "apps/worker/README.md": "a", "apps/worker/unused.yaml": "kind: A"}},
		"a comment":          {base: fluxRepo, edit: edits{{"apps/worker/job.yaml", "kind:", "# why\nkind:"}}},
		"an interval":        {base: fluxRepo, edit: edits{{"clusters/prod/apps.yaml", "1m", "2m"}}},
		"readable values":    {base: fluxRepo, edit: edits{{"apps/settings.yaml", "size: 1", "size: 2"}}, want: "prod/Kustomization/apps; prod/web"},
		"encrypted values":   {base: fluxRepo, edit: edits{{"apps/sealed.yaml", "AAAA", "BBBB"}}, want: "prod/web; known-limit apps/sealed.yaml", says: "SOPS"},
		"a plain manifest":   {base: fluxRepo, edit: edits{{"apps/worker/job.yaml", ": 1", ": 2"}}, want: "prod/Kustomization/apps"},
		"a plain one pruned": {base: fluxRepo, edit: edits{{"apps/kustomization.yaml", ", worker", ""}}, want: "prod/Kustomization/apps"},
		"an overlay":         {base: fluxRepo, edit: edits{{"apps/worker/kustomization.yaml", "res", "commonAnnotations: {a: b}\nres"}}, want: "prod/Kustomization/apps"},
		"prune switched on":  {base: fluxRepo, edit: edits{{"clusters/prod/apps.yaml", "false", "true"}}, want: "prod/Kustomization/apps"},

		"source mistyped":           {base: fluxRepo, edit: edits{{"apps/release.yaml", "name: flux-system", "name: flux-systm"}}, want: "broken-reference apps/release.yaml", says: "flux-systm"},
		"its namespace mistyped":    {base: fluxRepo, edit: edits{{"apps/release.yaml", "namespace: flux-system", "namespace: flux"}}, want: "broken-reference apps/release.yaml"},
		"a Kustomization's source":  {base: fluxRepo, edit: edits{{"clusters/prod/apps.yaml", "name: flux-system", "name: typo"}}, want: "broken-reference clusters/prod/apps.yaml"},
		"chart path mistyped":       {base: fluxRepo, edit: edits{{"apps/release.yaml", "charts/web", "charts/wbe"}}, want: "broken-by-change apps/release.yaml", says: "charts/wbe"},
		"a file is missing":         {base: fluxRepo, edit: edits{{"apps/kustomization.yaml", "worker", "worker, absent.yaml"}}, want: "broken-by-change apps/kustomization.yaml", says: "apps: absent.yaml: file does not exist"},
		"the YAML breaks":           {base: fluxRepo, edit: edits{{"apps/release.yaml", "spec:\n", "spec: [\n"}}, want: "broken-by-change apps/release.yaml"},
		"suspended":                 {base: fluxRepo, edit: edits{{"apps/release.yaml", "false", "true"}}, want: "known-limit apps/release.yaml"},
		"moved to another source":   {base: fluxRepo, edit: edits{{"apps/release.yaml", "name: flux-system", "name: other"}}, want: "known-limit apps/release.yaml"},
		"release removed":           {base: fluxRepo, edit: edits{{"apps/kustomization.yaml", "release.yaml, ", ""}}, remove: []string{"apps/release.yaml"}, says: "nothing prunes it"},
		"release renamed":           {base: fluxRepo, edit: edits{{"apps/release.yaml", "  suspend", "  releaseName: shop\n  suspend"}}, want: "prod/web", says: "name changes from web to shop"},
		"resumed":                   {base: suspendedRepo, add: tree{"apps/release.yaml": helmRelease}, want: "prod/web known-limit"},
		"a suspended one's values":  {base: suspendedRepo, edit: edits{{"apps/settings.yaml", "size: 1", "size: 2"}}, want: "prod/Kustomization/apps; known-limit apps/release.yaml"},
		"a suspended one's chart":   {base: suspendedRepo, edit: edits{{"charts/web/values.yaml", "1", "2"}}, want: "web; known-limit apps/release.yaml"},
		"a suspended one untouched": {base: suspendedRepo, add: tree{"README.md": ""}},
		"the same with all":         {base: suspendedRepo, all: true, want: "prod/Kustomization/apps; web; known-limit apps/release.yaml unchanged"},
		"an old fault with all":     {base: with(fluxRepo, tree{"apps/release.yaml": strings.Replace(helmRelease, "charts/web", "gone", 1)}), all: true, want: "prod/Kustomization/apps; web; known-limit apps/release.yaml unchanged"},
		"a build is fixed": {
			base: with(fluxRepo, tree{"apps/worker/kustomization.yaml": "resources: [absent.yaml]"}), add: worker,
			want: "prod/Kustomization/apps base-broken; prod/web base-broken",
		},

		"a new Application":           {base: webChart, add: argoChart, want: "web new-unit"},
		"its path mistyped":           {base: argoRepo, edit: edits{{"argocd/web.yaml", "charts/web", "charts/wbe"}}, want: "broken-by-change argocd/web.yaml", says: "charts/wbe"},
		"the only one's mistyped":     {base: argoChart, edit: edits{{"argocd/web.yaml", "charts/web", "charts/wbe"}}, want: "broken-by-change argocd/web.yaml", says: "charts/wbe is not in this checkout"},
		"a plain one's mistyped":      {base: argoRepo, edit: edits{{"argocd/worker.yaml", "apps/worker", "apps/wroker"}}, want: "broken-by-change argocd/worker.yaml"},
		"moved to another repository": {base: argoRepo, edit: edits{{"argocd/web.yaml", "fleet", "other"}}, remove: []string{"charts"}, want: "known-limit argocd/web.yaml"},
		"a plain one's manifest":      {base: argoRepo, edit: edits{{"apps/worker/job.yaml", ": 1", ": 2"}}, want: "worker"},
		"a plain one's destination":   {base: argoRepo, edit: edits{{"argocd/worker.yaml", "shop", "store"}}, want: "worker"},
		"a plain one's documentation": {base: argoRepo, add: tree{"apps/worker/README.md": ""}},
		"a plain one removed":         {base: argoRepo, remove: []string{"argocd/worker.yaml"}, says: "not set to delete"},
		"a folder without an overlay": {base: with(argoChart, tree{"argocd/b.yaml": fmt.Sprintf(argoFolder, "b", "b"), "b/a.yaml": "kind: A"}), add: tree{"b/c.yaml": "kind: C", "b/below/d.yaml": "kind: D"}, want: "b"},
		"values of an unexpanded set": {base: generatedRepo, add: tree{"envs/prod.yaml": "a: 2"}, want: "known-limit argocd/set.yaml"},
		"its documentation":           {base: generatedRepo, add: tree{"envs/README.md": ""}},

		"Chart.yaml renamed":    {base: libraryRepo, add: tree{"charts/web/Chart.yml": ""}, remove: []string{"charts/web/Chart.yaml"}, want: "broken-by-change charts/web", says: "Chart.yml"},
		"the only one deleted":  {base: webChart, remove: []string{"charts/web/Chart.yaml"}, want: "broken-by-change charts/web"},
		"a chart deleted whole": {base: libraryRepo, remove: []string{"charts/web"}},
		"a README left behind":  {base: libraryRepo, add: tree{"charts/web/README.md": ""}, remove: []string{"charts/web/Chart.yaml", "charts/web/values.yaml", "charts/web/templates"}},
		"an unused library":     {base: libraryRepo, add: tree{"charts/lib/templates/_a.tpl": ""}, want: "known-limit charts/lib"},
		"a library's README":    {base: libraryRepo, add: tree{"charts/lib/README.md": ""}, want: "not-deployed charts/lib"},
		"a used library": {
			base: with(libraryRepo, tree{"charts/web/Chart.yaml": chartYAML("web", "1.0.0") + dependsOn("lib", "1.x", "file://../lib")}),
			add:  tree{"charts/lib/templates/_a.tpl": ""}, want: "web; not-deployed charts/lib",
		},
	})
}
