package discover

import (
	"fmt"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/config"
	"github.com/driftgate/driftgate/internal/result"
)

func TestRequirePublished(t *testing.T) {
	checkout(t, tree{"Chart.yaml": chartYAML("web", "1.0.0")})
	earlier, _ := serveRepository(t, "0.9.0")
	later, _ := serveRepository(t, "2.0.0")
	same(t, baseCause(t, Options{Repo: earlier, RequirePublished: true}), "")
	for _, repository := range []string{later, earlier + "/mistyped", serveRegistry(t)} {
		same(t, baseCause(t, Options{Repo: repository}), result.NewUnit)
		same(t, baseCause(t, Options{Repo: repository, RequirePublished: true}), result.BaseUnreadable)
	}
}

func TestUpgradesFromOlderVersions(t *testing.T) {
	checkout(t, tree{"web/Chart.yaml": chartYAML("web", "1.11.0"), "new/Chart.yaml": chartYAML("new", "1.0.0")})
	url, _ := serveRepository(t, "v1.0.0", "1.2.0", "1.9.0", "1.10.0", "2.0.0")
	for from, want := range map[string]string{
		"1": "", "1.10.0": "", "3": " web@1.2.0 web@1.9.0", "1.0.0": " web@v1.0.0", "2 1.9.0 1.2.0": " web@1.2.0 web@1.9.0", "99": " web@1.2.0 web@1.9.0 web@v1.0.0",
	} {
		targets, _ := expect(t, Options{Repo: url, From: strings.Fields(from)}, "new web"+want)
		same(t, fmt.Sprint(targets["web"].Base.Chart.Version, " ", targets["web"].UpgradeOnly), "1.10.0 false")
		for _, name := range strings.Fields(want) {
			older, version := targets[name], strings.TrimPrefix(name, "web@")
			same(t, fmt.Sprint(older.Base.Chart.Version, " ", older.UpgradeOnly), version+" true")
			same(t, strings.Join(older.ReplayArgs, " "), fmt.Sprintf("release web --target %s --repo %s --from %s", name, url, version))
		}
	}
	for from, want := range map[string]string{"0": "neither", "1.x": "neither", "1.5.0": "earlier versions", "2.0.0": "earlier versions"} {
		_, _, err := load(t, Options{Repo: url, From: []string{from}})
		mentions(t, err, want)
	}
	write(t, tree{"web/ci/a-values.yaml": "", "web/ci/b-values.yaml": ""})
	expect(t, Options{Repo: url, From: []string{"2"}, Config: config.Config{Exclude: []string{"new", "web:b-values"}}}, "web:a-values web:a-values@1.9.0")
}

func TestWhatDiffersFromThePublishedChartIsNamed(t *testing.T) {
	published := tree{"Chart.yaml": chartYAML("web", "1.0.0"), "values.yaml": "a: 1", "templates/a.yaml": "a", "templates/b.yaml": "b", "charts/db/Chart.yaml": chartYAML("db", "1.0.0")}
	url := serveFiles(t, tree{"/index.yaml": "apiVersion: v1\nentries: {web: [{name: web, version: 1.0.0, urls: [a.tgz]}]}", "/a.tgz": archiveOf(t, published)})
	checkout(t, with(published, tree{"values.yaml": "a: 1 # why", "README.md": ""}))
	expect(t, Options{Repo: url}, "")
	write(t, tree{"Chart.yaml": chartYAML("web", "1.0.0") + "appVersion: b", "values.yaml": "a: 2", "templates/a.yaml": "", "templates/c.yaml": "", "charts/db/values.yaml": "a: 1"})
	targets, _ := expect(t, Options{Repo: url}, "web")
	same(t, strings.Join(targets["web"].PublishedDiffers, " "), "Chart.yaml charts/db templates/a.yaml templates/c.yaml values.yaml")
}
