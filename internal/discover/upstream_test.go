package discover

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	helm3values "helm.sh/helm/v3/pkg/cli/values"
	helm4values "helm.sh/helm/v4/pkg/cli/values"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/registry/remote"

	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/unit"
)

func fluxRelease(spec string) string {
	return "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web}\nspec: {" + spec + "}\n---\n"
}

func fromGit(more string) string {
	return fluxRelease("chart: {spec: {chart: charts/web, sourceRef: {kind: GitRepository, name: flux-system}" + more + "}}")
}

// only loads the one target of a repository.
func only(t *testing.T, options Options) (unit.Target, error) {
	t.Helper()
	targets, found, err := load(t, options)
	if err != nil {
		return unit.Target{}, err
	}
	same(t, len(found.Plans), 1)
	return targets[found.Plans[0].Name], nil
}

func inCopy(t *testing.T, loaded unit.Target, file string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(loaded.Release.Chart.Dir, file))
	if os.IsNotExist(err) {
		return "absent"
	}
	must(t, err)
	return string(text)
}

func TestEachHelmReadsValuesAsItsOwnSDKDoes(t *testing.T) {
	checkout(t, webChart)
	for _, text := range []string{"", "a: 1", "---\na: 1\n---\n", "a: {b: 1}\n---\na: {c: 2}\n", "---\n# first\n---\na: 1\n", "# first\n---\na: 1\n"} {
		write(t, tree{"given.yaml": text})
		files := []string{"given.yaml"}
		loaded, err := only(t, Options{ValuesFiles: files})
		must(t, err)
		in := render.Input{Release: &render.Release{Release: loaded.Release}}
		same(t, fmt.Sprint(in.Values()), fmt.Sprint((&helm4values.Options{ValueFiles: files}).MergeValues(nil)))
		same(t, fmt.Sprint(in.ValuesForHelm3()), fmt.Sprint((&helm3values.Options{ValueFiles: files}).MergeValues(nil)))
	}
}

func TestEachToolBuildsDependenciesItsOwnWay(t *testing.T) {
	declared := chartYAML("web", "1.0.0") + dependsOn("lib", "2.x", "file://../../.lib")
	lock := lockOf("lib", "2.x", "2.0.0", "file://../../.lib")
	copied := tree{"charts/web/charts/lib/Chart.yaml": chartYAML("lib", "1.0.0")}
	for name, c := range map[string]struct {
		files            tree
		helm, argo, flux string
	}{
		"a sound lock":     {tree{"charts/web/Chart.lock": lock}, "2.0.0", "2.0.0", "2.0.0"},
		"a stale digest":   {tree{"charts/web/Chart.lock": lockOf("lib", "*", "2.0.0", "file://../../.lib")}, "out of sync", "out of sync", "2.0.0"},
		"a raised library": {tree{"charts/web/Chart.lock": lock, ".lib/Chart.yaml": chartYAML("lib", "2.1.0")}, "Chart.lock has", "Chart.lock has", "Chart.lock has"},
		"a committed copy": {copied, "2.0.0", "1.0.0", "1.0.0"},
		"an ignored copy":  {with(copied, tree{".gitignore": "charts/web/charts"}), "2.0.0", "2.0.0", "2.0.0"},
	} {
		for _, tool := range []struct {
			files tree
			want  string
		}{{nil, c.helm}, {tree{"app.yaml": fmt.Sprintf(argoFolder, "web", "charts/web")}, c.argo}, {tree{"app.yaml": fromGit("")}, c.flux}} {
			checkout(t, with(tree{
				"charts/web/Chart.yaml": declared, ".inner/Chart.yaml": chartYAML("inner", "1.0.0"),
				".lib/Chart.yaml": chartYAML("lib", "2.0.0") + dependsOn("inner", "*", "file://../.inner"),
			}, c.files, tool.files))
			loaded, err := only(t, Options{})
			got := fmt.Sprint(err)
			if err == nil {
				got = inCopy(t, loaded, "charts/lib/Chart.yaml")
				same(t, inCopy(t, loaded, "charts/lib/charts/inner/Chart.yaml"), "absent")
			}
			if !strings.Contains(got, tool.want) {
				t.Errorf("%s with %v: got %q, want %q", name, tool.files, got, tool.want)
			}
		}
	}
}

func TestFluxRepackagesAChartForValuesFiles(t *testing.T) {
	checkout(t, with(webChart, tree{"app.yaml": fromGit(", valuesFiles: [prod.yaml]"), "prod.yaml": "b: 1\n---\nc: 1\n"}))
	loaded, err := only(t, Options{})
	must(t, err)
	same(t, inCopy(t, loaded, "values.yaml")+string(loaded.Release.Values), "b: 1\n{}")
	same(t, strings.Contains(inCopy(t, loaded, "Chart.yaml"), "version: 1.0.0+1\n"), true)
	must(t, os.Remove("charts/web/values.yaml"))
	_, err = only(t, Options{})
	mentions(t, err, "has no values.yaml")
}

func TestFluxLeavesFilesOutOfAGitArtifact(t *testing.T) {
	source := "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {name: flux-system}\nspec: {url: u, ignore: \"/*\\n!/charts\\n*.txt\"}\n"
	for _, c := range []struct {
		files tree
		want  string
	}{
		{tree{}, "absent text"},
		{tree{"docs/.sourceignore": "*.txt"}, "image text"},
		{tree{"charts/.sourceignore": "*.txt"}, "image absent"},
		{tree{"source.yaml": source}, "image absent"},
		{tree{"app.yaml": fmt.Sprintf(argoFolder, "web", "charts/web")}, "image text"},
	} {
		checkout(t, with(webChart, tree{"app.yaml": fromGit(""), "charts/web/a.png": "image", "charts/web/a.txt": "text"}, c.files))
		loaded, err := only(t, Options{})
		must(t, err)
		same(t, inCopy(t, loaded, "a.png")+" "+inCopy(t, loaded, "a.txt"), c.want)
	}
}

func TestWhatIsTakenFromARegistry(t *testing.T) {
	checkout(t, tree{"README.md": ""})
	registry := serveRegistry(t, "v1.2.3", "2.0.0", "2.0.5", "2.1.0-rc.1", "2.1.0-beta.1")
	retag(t, registry, "2.0.5", "2.0")
	pushArtifact(t, registry, "manifests", "application/vnd.oci.image.layer.v1.tar+gzip", archiveOf(t, tree{"job.yaml": "kind: Job"}))
	pushArtifact(t, registry, "flux", "application/vnd.cncf.flux.content.v1.tar+gzip", archiveOf(t, tree{"Chart.yaml": chartYAML("web", "3.0.0")}))
	flux := func(spec string) string {
		return fluxRelease("chartRef: {kind: OCIRepository, name: web}") +
			"apiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nmetadata: {name: web}\nspec: {interval: 1m, url: '" + registry + "/web', " + spec + "}\n"
	}
	argo := func(path, more string) string {
		return "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: web}\nspec: {project: default, destination: {namespace: shop}, source: {repoURL: '" + registry + path + "', " + more + "}}\n"
	}
	for manifest, want := range map[string]string{
		flux("ref: {semver: 1.2.3}"):                             "v1.2.3",
		flux("ref: {semver: '>=2.0.1-0', tag: 2.0.0}"):           "2.1.0-rc.1",
		flux("ref: {semver: '>=2.0.0-0', semverFilter: beta}"):   "2.1.0-beta.1",
		flux("ref: {tag: '2.0'}"):                                "which Flux refuses",
		flux("ref: {tag: '2'}"):                                  "not found",
		flux("ref: {tag: flux}"):                                 "3.0.0",
		flux("ref: {tag: 2.0.0}, layerSelector: {mediaType: a}"): "no layer of the type a",
		argo("/web", "path: ., targetRevision: 2.0.0"):           "2.0.0",
		argo("/web", "chart: other, targetRevision: 2.0.x"):      "2.0.5",
		argo("", "chart: web, targetRevision: 2.0.0"):            "append /web",
		argo("/web", "path: ., targetRevision: manifests"):       "is not a Helm chart.",
	} {
		write(t, tree{"app.yaml": manifest})
		loaded, err := only(t, Options{})
		if loaded.Release.Chart.Version != want && (err == nil || !strings.Contains(err.Error(), want) || want[0] < 'A') {
			t.Errorf("%s gives %q and %v, want %q", manifest, loaded.Release.Chart.Version, err, want)
		}
	}
}

func webInRegistry(t *testing.T, registry string) *remote.Repository {
	t.Helper()
	repository, err := remote.NewRepository(strings.TrimPrefix(registry, "oci://") + "/web")
	must(t, err)
	repository.PlainHTTP = true
	return repository
}

func retag(t *testing.T, registry, from, to string) {
	t.Helper()
	_, err := oras.Tag(t.Context(), webInRegistry(t, registry), from, to)
	must(t, err)
}

func pushArtifact(t *testing.T, registry, tag, mediaType, data string) {
	t.Helper()
	repository := webInRegistry(t, registry)
	layer, err := oras.PushBytes(t.Context(), repository, mediaType, []byte(data))
	must(t, err)
	manifest, err := oras.PackManifest(t.Context(), repository, oras.PackManifestVersion1_0, "", oras.PackManifestOptions{Layers: []ocispec.Descriptor{layer}})
	must(t, err)
	must(t, repository.Tag(t.Context(), manifest, tag))
}
