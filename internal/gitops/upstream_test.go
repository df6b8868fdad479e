package gitops

import (
	"strings"
	"testing"
)

func TestManifestsAreReadAsTheirControllersReadThem(t *testing.T) {
	const (
		chart   = "-- charts/web/Chart.yaml\nname: web\n-- charts/web/templates/a.yaml\n\n-- charts/web/a.yaml\nv: a\n-- charts/web/b.yaml\nv: b\n"
		app     = chart + "-- app.yaml\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: web}\nspec: "
		set     = chart + "-- set.yaml\napiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: set}\nspec:\n  template: {metadata: {name: web}, spec: {source: {repoURL: r, path: '{{path}}', helm: {releaseName: x}}}}\n  generators: "
		release = chart + "-- apps/web.yaml\nkind: HelmRelease\nmetadata: {name: web}\nspec:\n  chart: {spec: {chart: charts/web, sourceRef: {kind: GitRepository, name: flux-system}}}\n"
		current = "apiVersion: helm.toolkit.fluxcd.io/v2\n"
		folder  = "-- prod/apps.yaml\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: apps}\nspec:\n  path: apps\n  sourceRef: {kind: GitRepository, name: flux-system}\n  postBuild:\n    substitute: {tag: a}\n"
		typo    = release + "  values: {v: 'x${tga}'}\n" + current + folder
		flags   = "---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: kustomize-controller}\nspec: "
		older   = "---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: helm-controller}\nspec: {image: 'registry.example/helm-controller:v1.4.2'}\n"
		crd     = "---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: helmreleases.helm.toolkit.fluxcd.io}\nspec: {names: {kind: HelmRelease}, versions: [{name: v2, served: true}, {name: v2beta2, served: true}]}\n"
	)
	for name, c := range map[string][2]string{
		"an unset variable":        {typo, "tga is not set"},
		"with a default":           {strings.Replace(typo, "tga", "tga:=b", 1), `{"v":"xb"}`},
		"escaped":                  {strings.Replace(typo, "x$", "x$$", 1), `{"v":"x${tga}"}`},
		"perhaps set elsewhere":    {typo + "    substituteFrom: [{kind: Secret, name: s}]\n", `{"v":"xunknown-tga"}`},
		"the gate is off":          {typo + flags + "{args: ['--feature-gates=StrictPostBuildSubstitutions=false']}\n", `{"v":"x"}`},
		"an older controller":      {typo + flags + "{image: 'registry.example/kustomize-controller:v1.8.2'}\n", `{"v":"x"}`},
		"unset in a plain object":  {release + current + "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: {a: '${b}'}\n" + folder, "apps skipped: ConfigMap/c in apps/web.yaml: the postBuild variable b is not set"},
		"a beta version":           {release + "apiVersion: helm.toolkit.fluxcd.io/v2beta1\n", "is not served"},
		"one that its Flux has":    {release + "apiVersion: helm.toolkit.fluxcd.io/v2beta2\n" + older, "no longer serves"},
		"one that its Flux lost":   {release + "apiVersion: helm.toolkit.fluxcd.io/v2beta1\n" + older, "is not served"},
		"one that the CRD lacks":   {release + "apiVersion: helm.toolkit.fluxcd.io/v2beta1\n" + crd, "is not served"},
		"one that the CRD has":     {release + "apiVersion: helm.toolkit.fluxcd.io/v2beta2\n" + crd, "default/web web flux"},
		"a version that never was": {release + "apiVersion: helm.toolkit.fluxcd.io/v3\n", "is not served"},
		"a glob after a file":      {app + "{source: {repoURL: r, path: charts/web, helm: {valueFiles: [a.yaml, '[ab].yaml']}}}", `{"v":"b"}`},
		"after another file":       {app + "{source: {repoURL: r, path: charts/web, helm: {valueFiles: [b.yaml, '[ab].yaml']}}}", `{"v":"a"}`},
		"a file named twice":       {app + "{source: {repoURL: r, path: charts/web, helm: {valueFiles: [a.yaml, b.yaml, a.yaml]}}}", `{"v":"b"}`},
		"two tools":                {app + "{source: {repoURL: r, path: charts/web, helm: {releaseName: x}, directory: {recurse: true}}}", "both helm and directory"},
		"options that say nothing": {app + "{source: {repoURL: r, path: charts/web, helm: {releaseName: x}, directory: {recurse: false}}}", "web: default/x web argocd"},
		"a hydrated source":        {app + "{sourceHydrator: {drySource: {repoURL: r, path: charts/web}}}", "web: default/web web argocd"},
		"** in directories":        {set + "[{git: {directories: [{path: 'charts/**'}]}}]", "web: default/x web argocd {}\nEND"},
		"a number in a list":       {set + "[{list: {elements: [{path: charts/web, values: {size: 1}}]}}]", "values.size in its list generator is not text"},
		"text in a list":           {set + "[{list: {elements: [{path: charts/web, values: {size: '1'}}]}}]", "web: default/x web argocd"},
	} {
		if got := describe(scan(t, unpack(t, c[0]))) + "END"; !strings.Contains(got, c[1]) || strings.Contains(c[1], "argocd") && strings.Contains(got, "fails") {
			t.Errorf("%s gives\n%s", name, got)
		}
	}
}
