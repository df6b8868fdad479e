package discover

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	ocitest "github.com/google/go-containerregistry/pkg/registry"
	"helm.sh/helm/v4/pkg/registry"

	"github.com/driftgate/driftgate/internal/config"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/unit"
)

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// serveRepository publishes the chart web, and counts requests.
func serveRepository(t *testing.T, versions ...string) (string, *atomic.Int32) {
	files := tree{"/index.yaml": "apiVersion: v1\nentries:\n  web:\n", "/schema.json": `{"definitions": {"size": {"type": "integer"}}}`}
	for _, version := range versions {
		files["/index.yaml"] += fmt.Sprintf("  - {name: web, version: %s, urls: [%[1]s.tgz]}\n", version)
		files["/"+version+".tgz"] = archiveOf(t, tree{"Chart.yaml": chartYAML("web", version)})
	}
	var requests atomic.Int32
	return serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if files[r.URL.Path] == "" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, files[r.URL.Path])
	})), &requests
}

func serveRegistry(t *testing.T, versions ...string) string {
	host := strings.TrimPrefix(serve(t, ocitest.New(ocitest.Logger(log.New(io.Discard, "", 0)))), "http://")
	client, err := registry.NewClient(registry.ClientOptPlainHTTP())
	must(t, err)
	for _, version := range versions {
		_, err := client.Push([]byte(archiveOf(t, tree{"Chart.yaml": chartYAML("web", version)})), host+"/charts/web:"+version)
		must(t, err)
	}
	return "oci://" + host + "/charts"
}

func TestDependenciesThroughMirrors(t *testing.T) {
	dependency := dependsOn("web", "1.x", "oci://registry.example/charts")
	checkout(t, tree{
		"a/Chart.yaml": chartYAML("a", "1.0.0") + dependency, "a/Chart.lock": lockOf("web", "1.x", "1.0.0", "oci://registry.example/charts"),
		"b/Chart.yaml": chartYAML("b", "1.0.0") + dependency, "c/Chart.yaml": chartYAML("c", "1.0.0") + dependency,
		"c/values.schema.json": `{"properties": {"size": {"$ref": "https://schemas.example/schema.json#/definitions/size"}}}`,
	})
	url, requests := serveRepository(t, "1.0.0", "1.1.0", "2.0.0")
	mirrors := map[string]string{"oci://registry.example/charts": url, "https://schemas.example/": url}
	targets, _ := expect(t, Options{Config: config.Config{Mirrors: mirrors}}, "a b c")
	same(t, requests.Load(), 4) // The index, two archives and the schema.
	for file, want := range map[string]string{"a/charts/web/Chart.yaml": "1.0.0", "b/charts/web/Chart.yaml": "1.1.0", "c/values.schema.json": "integer"} {
		text, err := os.ReadFile(filepath.Join(targets[file[:1]].Release.Chart.Dir, file[2:]))
		must(t, err)
		same(t, strings.Contains(string(text), want), true)
	}
	same(t, exists("a/charts"), false)
}

func TestRelease(t *testing.T) {
	checkout(t, tree{"README.md": ""})
	versions := []string{"1.0.0", "v1.1.0", "1.2.0+build", "2.0.0"}
	index, _ := serveRepository(t, versions...)
	for _, repository := range []string{index, serveRegistry(t, versions...)} {
		options := Options{Repo: repository}
		for version, base := range map[string]string{"1.1.5": "v1.1.0", "1.3.0": "1.2.0+build"} {
			write(t, tree{"Chart.yaml": chartYAML("web", version), "values.yaml": ""})
			targets, _ := expect(t, options, "web")
			same(t, targets["web"].Base.Chart.Version, base)
		}
		write(t, tree{"Chart.yaml": chartYAML("web", "2.0.0")})
		_, found := expect(t, options, "")
		same(t, found.Notes[0], "Already published with the same contents: web 2.0.0.")
		write(t, tree{"values.yaml": "changed: true"})
		targets, _ := expect(t, options, "web")
		same(t, targets["web"].Published, true)
		write(t, tree{"Chart.yaml": chartYAML("other", "1.0.0")})
		targets, _ = expect(t, options, "other")
		mentions(t, errors.New(targets["other"].NoBase), "first release")
		targets, _ = expect(t, Options{Paths: []string{repository + "/web"}, Base: repository + "/web@1.0.0"}, "web")
		same(t, targets["web"].Base.Chart.Version+" "+targets["web"].Release.Chart.Version, "1.0.0 2.0.0")
	}
	denied := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	for _, repository := range []string{denied, strings.Replace(denied, "http", "oci", 1)} {
		_, _, err := load(t, Options{Repo: repository})
		same(t, errors.Is(err, unit.ErrUnavailable), true)
	}
}

func TestCredentialsStayWithTheirHost(t *testing.T) {
	checkout(t, tree{"README.md": ""})
	archive := archiveOf(t, tree{"Chart.yaml": chartYAML("web", "1.0.0")})
	guarded := func(password, body string) string {
		return serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, given, _ := r.BasicAuth(); given != password {
				w.WriteHeader(http.StatusForbidden)
			}
			_, _ = io.WriteString(w, body)
		}))
	}
	url := guarded("secret", "apiVersion: v1\nentries:\n  web:\n  - {name: web, version: 1.0.0, urls: ['https://assets.example/web.tgz']}\n")
	write(t, tree{filepath.Join(os.Getenv("HELM_CONFIG_HOME"), "repositories.yaml"): "repositories:\n- {name: a, url: '" + url + "', username: u, password: secret}\n"})
	expect(t, Options{Paths: []string{url + "/web"}, Config: config.Config{Mirrors: map[string]string{"https://assets.example": guarded("", archive)}}}, "web")
}

func TestABaseOutOfReachIsNoMissingBase(t *testing.T) {
	url, _ := serveRepository(t, "1.0.0")
	denied := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	for name, files := range map[string]func(string) tree{
		"a dependency": func(from string) tree {
			return tree{"Chart.yaml": chartYAML("a", "1.0.0") + dependsOn("web", "1.0.0", from)}
		},
		"an Application's chart": func(from string) tree { return tree{"app.yaml": application("shop", from)} },
	} {
		checkout(t, files(denied))
		write(t, files(url))
		targets, found, err := load(t, Options{Base: "main"})
		must(t, err)
		if targets[found.Plans[0].Name].NoBaseCause != result.BaseUnreadable {
			t.Errorf("%s: the base passes for absent", name)
		}
	}
}

func application(name, repository string) string {
	return "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: " + name + "}\nspec:\n  destination: {namespace: shop}\n" +
		"  source: {repoURL: '" + repository + "', chart: web, targetRevision: 1.0.0}\n"
}

func TestNamesakesReplayUnderTheirOwnNames(t *testing.T) {
	url, _ := serveRepository(t, "1.0.0")
	checkout(t, tree{"app.yaml": application("web", url), "charts/web/Chart.yaml": chartYAML("web", "1.0.0")})
	targets, _, err := load(t, Options{})
	must(t, err)
	same(t, strings.Join(targets["app.yaml/web"].ReplayArgs, " "), "check --target app.yaml/web")
	same(t, strings.Join(targets["charts/web"].ReplayArgs, " "), "check charts/web")
}
