package discover

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/config"
)

// Each way to name a file is tried with one that may be read, which shows that the way works, and then with those that may not.
func TestNoManifestReadsGitOrTheOutside(t *testing.T) {
	const mark = "readmark"
	app := func(source string) tree {
		return tree{"app.yaml": strings.Replace(fmt.Sprintf(argoFolder, "web", "charts/web"), "path: charts/web", source, 1)}
	}
	release := func(chart string) string {
		return "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web}\nspec:\n  valuesFrom: [{kind: ConfigMap, name: v}]\n" +
			"  chart: {spec: {" + chart + ", sourceRef: {kind: GitRepository, name: flux-system}}}\n"
	}
	overlay := func(kustomization string) tree {
		return tree{"app/release.yaml": release("chart: charts/web"), "app/kustomization.yaml": "generatorOptions: {disableNameSuffixHash: true}\n" + kustomization}
	}
	referring := func(helm string) tree {
		return tree{"app.yaml": "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: web}\nspec:\n  sources:\n" +
			"  - {repoURL: r, ref: v}\n  - {repoURL: r, path: charts/web, helm: " + helm + "}\n"}
	}
	ways := map[string]tree{
		"valueFiles":           app("path: charts/web, helm: {valueFiles: [../../DIR/values.yaml]}"),
		"valueFiles, absolute": app("path: charts/web, helm: {valueFiles: [/DIR/values.yaml]}"),
		"valueFiles, a glob":   app("path: charts/web, helm: {valueFiles: ['/DIR/val*.yaml']}"),
		"valueFiles, a ref":    referring("{valueFiles: [$v/DIR/values.yaml]}"),
		"fileParameters":       app("path: charts/web, helm: {fileParameters: [{name: a, path: /DIR/values.yaml}]}"),
		"fileParameters, ref":  referring("{fileParameters: [{name: a, path: $v/DIR/values.yaml}]}"),
		"a source's path":      app("path: DIR/chart"),
		".argocd-source":       with(app("path: charts/web"), tree{"charts/web/.helmignore": ".argocd*", "charts/web/.argocd-source.yaml": "-> ../../DIR/source.yaml"}),
		"a files generator": {"set.yaml": "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: set}\nspec:\n  generators: [{git: {files: [{path: DIR/values.yaml}]}}]\n" +
			"  template: {metadata: {name: '{{a}}'}, spec: {source: {repoURL: r, path: charts/web}}}\n"},
		"valuesFiles":           {"app.yaml": release("chart: charts/web, valuesFiles: [DIR/values.yaml]")},
		"a HelmRelease's chart": {"app.yaml": release("chart: DIR/chart")},
		"configMapGenerator":    overlay("resources: [release.yaml]\nconfigMapGenerator: [{name: v, files: [../DIR/values.yaml]}]"),
		"resources":             overlay("resources: [release.yaml, ../DIR/map.yaml]"),
		"patches":               overlay("resources: [release.yaml]\npatches: [{path: ../DIR/patch.yaml}]"),
		"an ArtifactGenerator": {"app.yaml": "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web}\nspec: {chartRef: {kind: ExternalArtifact, name: a}}\n---\n" +
			"apiVersion: source.extensions.fluxcd.io/v1beta1\nkind: ArtifactGenerator\nmetadata: {name: g}\nspec:\n  artifacts:\n  - name: a\n    copy:\n" +
			"    - {from: '@r/charts/web/**', to: '@artifact/'}\n    - {from: '@r/DIR/values.yaml', to: '@artifact/values.yaml'}\n"},
		"a file:// dependency": {"charts/web/Chart.yaml": chartYAML("web", "1.0.0") + dependsOn(mark, "*", "file://../../DIR/chart")},
		"a configured target":  {config.FileName: "targets: [{chart: charts/web, values: [DIR/values.yaml]}]"},
		"a prerequisite":       {config.FileName: "prerequisites: [{manifests: DIR/map.yaml}]"},
	}
	contents := tree{
		"values.yaml": "a: " + mark, "source.yaml": "helm: {releaseName: " + mark + "}", "chart/Chart.yaml": chartYAML(mark, "1.0.0"),
		"map.yaml":   "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: v}\ndata: {values.yaml: 'a: " + mark + "'}",
		"patch.yaml": "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web}\nspec: {values: {a: " + mark + "}}",
	}
	for way, files := range ways {
		for _, dir := range []string{".open", ".git", ".GIT", "sub/.git", ".inside", "../outside", ".outside"} {
			parent := t.TempDir()
			must(t, os.Mkdir(filepath.Join(parent, "repo"), 0o700))
			t.Chdir(filepath.Join(parent, "repo"))
			write(t, with(webChart, tree{".inside": "-> .git", ".outside": "-> ../outside"}))
			for name, text := range contents {
				for _, place := range []string{".open", ".git", ".GIT", "sub/.git", "../outside"} {
					write(t, tree{filepath.Join(place, name): text})
				}
			}
			for name, text := range files {
				write(t, tree{name: strings.ReplaceAll(text, "DIR", dir)})
			}
			options := againstMain(t)
			options.Base = ""
			targets, _, err := load(t, options)
			seen := ""
			for name, loaded := range targets {
				seen += fmt.Sprintf("%s %s %s %v %v", name, loaded.Release.Name, loaded.Release.Values, loaded.Release.Set, loaded.Prerequisites)
				if copied := loaded.Release.Chart.Dir; copied != "" {
					for _, file := range listFiles(copied).names() {
						text, err := os.ReadFile(filepath.Join(copied, file))
						must(t, err)
						seen += file + strings.ReplaceAll(string(text), "name: "+mark+",", "")
					}
				}
			}
			if strings.Contains(seen, mark) != (dir == ".open") {
				t.Errorf("%s with %s gives %q and %v", way, dir, seen, err)
			}
		}
	}
}
