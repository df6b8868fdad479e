package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
)

const releaseLine = "release chart --reconciler helm4 --checks upgrade,version --repo"

func serve(t *testing.T, handler http.Handler) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// publish serves a chart repository that holds the chart in dir.
func publish(t *testing.T, dir string) string {
	t.Helper()
	chart, err := loader.LoadDir(dir)
	must(t, err)
	site := newWorkspace(t)
	archive, err := chartutil.Save(chart, site.dir)
	must(t, err)
	site.write("index.yaml", fmt.Sprintf("apiVersion: v1\nentries:\n  %[1]s: [{apiVersion: v2, name: %[1]s, version: %s, urls: [%s]}]\n",
		chart.Name(), chart.Metadata.Version, filepath.Base(archive)))
	return serve(t, http.FileServer(http.Dir(site.dir)))
}

func TestReleaseAgainstThePublishedVersion(t *testing.T) {
	t.Parallel()
	for name, want := range map[string][]string{
		"role-ref-changed":        {"new error upgrade-fails RoleBinding/app"},
		"role-ref-changed-mended": nil,
		"same-version":            {"new error version-not-bumped Chart/demo"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, code := fixture(t, name), passed
			if len(want) > 0 {
				code = failed
			}
			wantFindings(t, driftgate(t, w.dir, code, releaseLine, publish(t, w.path("base")), "--format", "json").result().Targets[0], want...)
		})
	}
}

func TestReleaseOfAnUnchangedChartPasses(t *testing.T) {
	t.Parallel()
	w := fixture(t, "same-version")
	wantText(t, driftgate(t, w.dir, passed, releaseLine, publish(t, w.path("chart"))).output(), "Already published")
}

func TestOnlyNotFoundIsAFirstRelease(t *testing.T) {
	t.Parallel()
	for status, c := range map[int]struct {
		code int
		said string
	}{
		http.StatusNotFound:  {passed, "first release"},
		http.StatusForbidden: {couldNotRun, "403"},
		http.StatusOK:        {couldNotRun, "index"},
	} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			t.Parallel()
			url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "<html>Sign in</html>", status) }))
			wantText(t, driftgate(t, fixture(t, "same-version").dir, c.code, releaseLine, url).output(), c.said)
		})
	}
}
