package discover

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/config"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/unit"
)

var monorepo = tree{
	".gitattributes":                  "charts export-ignore\n",
	"ct.yaml":                         "excluded-charts: old\nhelm-extra-set-args: --set=a=b --timeout 1s\n",
	"shared.tpl":                      "one",
	"charts/old/Chart.yaml":           chartYAML("old", "1.0.0"),
	"charts/lib/Chart.yaml":           chartYAML("lib", "1.0.0") + "type: library\n",
	"charts/api/Chart.yaml":           chartYAML("api", "1.0.0") + dependsOn("lib", "1.x", "file://../lib"),
	"charts/web/Chart.yaml":           chartYAML("web", "1.0.0"),
	"charts/web/templates/_s.tpl":     "-> ../../../shared.tpl",
	"charts/web/ci/a-values.yaml":     "size: 1",
	"charts/web/ci/b-values.yaml":     "",
	"charts/web/charts/db/Chart.yaml": chartYAML("db", "1.0.0"),
}

func TestRepository(t *testing.T) {
	checkout(t, monorepo)
	targets, found := expect(t, Options{}, "api web:a-values web:b-values")
	web := targets["web:a-values"]
	same(t, found.Skipped[0].Name, "lib")
	same(t, web.Bump, unit.BumpRequired)
	same(t, fmt.Sprintf("%s %s %s", web.Release.Values, web.Release.Set.Values, web.Release.Chart.Source), `{"size":1} [a=b] charts/web`)
	same(t, strings.Join(web.ReplayArgs, " "), "check charts/web --target web:a-values")
	same(t, len(Shard(found.Plans, 1, 2)), 2)
	same(t, Shard(found.Plans, 2, 2)[0].Name, "web:a-values")
	expect(t, Options{Config: config.Config{Exclude: []string{"charts/api", "*:b-*"}}}, "web:a-values")

	targets, _ = expect(t, Options{Paths: []string{"charts/web"}, ValuesFiles: []string{"charts/web/ci/a-values.yaml"}, Set: unit.Overrides{Values: []string{"n=2,pw=hunter2"}}}, "web")
	same(t, strings.Join(targets["web"].ReplayArgs, " "), "check charts/web -f charts/web/ci/a-values.yaml --set n=2,pw=...")
}

func TestAMisnamedValuesFileIsNamed(t *testing.T) {
	checkout(t, tree{"web/Chart.yaml": chartYAML("web", "1.0.0"), "web/ci/a-values.yml": "size: 1"})
	_, found := expect(t, Options{}, "web")
	same(t, strings.Join(found.Notes, " "), "Not targets, since ci/ files must end in -values.yaml: web/ci/a-values.yml.")
}

func TestGitBase(t *testing.T) {
	checkout(t, monorepo)
	runGit(t, "checkout", "-b", "others")
	write(t, tree{"charts/api/values.yaml": "theirs: 1"})
	commit(t)
	runGit(t, "checkout", "main")
	_, found := expect(t, Options{Base: "others"}, "")
	same(t, found.Notes[0], "No chart changed against others.")

	index, err := os.ReadFile(".git/index")
	must(t, err)
	write(t, tree{"charts/lib/templates/_new.tpl": "untracked", "shared.tpl": "one"})
	targets, _ := expect(t, Options{Base: "HEAD"}, "api")
	same(t, targets["api"].Base.Chart.Digest == targets["api"].Release.Chart.Digest, false)
	after, err := os.ReadFile(".git/index")
	must(t, err)
	same(t, string(after) == string(index), true)

	commit(t)
	write(t, tree{"shared.tpl": "two"})
	expect(t, Options{Base: "HEAD"}, "web:a-values web:b-values")

	must(t, errors.Join(os.Rename("charts/web", "charts/site"), os.RemoveAll("charts/api")))
	write(t, tree{"shared.tpl": "one", "charts/site/README.md": "docs", "charts/site/ci/a-values.yaml": "size: 2", "charts/new/Chart.yaml": chartYAML("new", "1.0.0")})
	targets, found = expect(t, Options{Base: "HEAD"}, "new web:a-values web:b-values")
	web := targets["web:a-values"]
	same(t, targets["new"].NoBase, "the chart is new")
	same(t, string(web.Base.Values), `{"size":1}`)
	same(t, web.Base.Chart.Digest, web.Release.Chart.Digest)
	same(t, strings.Join(found.Notes, " "), "Deleted, so not checked: charts/api.")
}

func TestFolderBase(t *testing.T) {
	web := chartYAML("web", "1.0.0")
	checkout(t, tree{
		"new/web/Chart.yaml": web, "old/web/Chart.yaml": web, "broken/Chart.yaml": "name: [",
		"new/api/Chart.yaml": chartYAML("api", "2.0.0"), "old/api/Chart.yaml": chartYAML("api", "1.0.0"),
	})
	targets, _ := expect(t, Options{Paths: []string{"new/web"}, Base: "old/web"}, "web")
	same(t, targets["web"].Base.Name, "web")
	targets, _ = expect(t, Options{Paths: []string{"new"}, Base: "old"}, "api")
	same(t, targets["api"].Base.Chart.Version, "1.0.0")
	targets, _ = expect(t, Options{Paths: []string{"new/web"}, Base: "broken"}, "web")
	mentions(t, errors.New(targets["web"].NoBase), "invalid YAML")
}

func TestGitOpsEntryAndPrerequisites(t *testing.T) {
	app := "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: shop}\nspec:\n  destination: {namespace: shop}\n" +
		"  source: {repoURL: 'https://charts.example', chart: web, targetRevision: %s}\n"
	checkout(t, tree{"app.yaml": fmt.Sprintf(app, "1.0.0"), "a.yaml": "kind: A", "b.yaml": "kind: B"})
	url, _ := serveRepository(t, "1.0.0", "1.1.0")
	write(t, tree{"app.yaml": fmt.Sprintf(app, "1.1.0")})
	targets, found, err := load(t, Options{Base: "main", Config: config.Config{
		Mirrors:       map[string]string{"https://charts.example": url},
		Prerequisites: []config.Prerequisite{{Name: "a", Manifests: "a.yaml", DependsOn: []string{"b"}}, {Name: "b", Manifests: "b.yaml"}},
	}})
	must(t, err)
	shop := targets[found.Plans[0].Name]
	same(t, shop.Base.Chart.Version+" "+shop.Release.Chart.Version, "1.0.0 1.1.0")
	same(t, shop.Prerequisites[0].Name+" "+shop.Prerequisites[1].Name, "b.yaml a.yaml")
}

func TestBadInput(t *testing.T) {
	checkout(t, tree{"web/Chart.yaml": chartYAML("web", "1.0.0"), "empty/notes.txt": "", "bad.txt": "a: ["})
	for want, options := range map[string]Options{
		"does not exist":   {Paths: []string{"nowhere"}},
		"no Chart.yaml":    {Paths: []string{"empty"}},
		"bad.txt: invalid": {ValuesFiles: []string{"bad.txt"}},
		"--set number 1":   {Set: unit.Overrides{Values: []string{"a"}}},
		"fetch-depth":      {Base: "gone"},
		"dash":             {Base: "--output=x"},
		"earlier chart":    {Paths: []string{"web"}, Base: "empty"},
		"--crds":           {CRDs: []string{"empty"}},
		"nothing is left":  {Config: config.Config{Exclude: []string{"*"}}},
	} {
		_, _, err := load(t, options)
		mentions(t, err, want)
		same(t, errors.Is(err, unit.ErrUnavailable), false)
	}
}

func TestUntrustedCharts(t *testing.T) {
	web, outside := chartYAML("web", "1.0.0"), t.TempDir()
	half := archiveOf(t, tree{"Chart.yaml": web, "zeros": string(make([]byte, 51<<20))})
	for want, files := range map[string]tree{
		"out of the repository": {"web/link": "-> " + outside},
		"dependency x: ":        {"web/Chart.yaml": web + dependsOn("x", "*", "file://"+outside)},
		"into .git":             {"web/link": "-> ../.git/config"},
		"folder that holds it":  {"web/link": "-> ."},
		"depends on itself":     {"web/Chart.yaml": web + dependsOn("web", "*", "file://.")},
		"limit of 100 MiB":      {"web/charts/a.tgz": half, "web/charts/b.tgz": half},
		"parent directory":      {"web/charts/a.tgz": archiveOf(t, tree{"../../x": ""})},
		"aliases":               {"web/values.yaml": "a: &a [*a]"},
		"may not read":          {"web/values.schema.json": `{"$ref": "other.json"}`},
		"under mirrors":         {"web/charts/a.tgz": archiveOf(t, tree{"Chart.yaml": web, "values.schema.json": `{"$ref": "https://schemas.example/a.json"}`})},
	} {
		checkout(t, tree{"web/Chart.yaml": web})
		write(t, files)
		_, _, err := load(t, Options{Paths: []string{"web"}})
		mentions(t, err, want)
	}
}

func localApplication(namespace string) string {
	return "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: web}\nspec:\n  project: default\n  destination: {namespace: " + namespace + "}\n" +
		"  source: {repoURL: 'https://git.example/deploy.git', path: charts/web}\n"
}

func TestANamesakeCostsNoEntryItsBase(t *testing.T) {
	for _, folder := range []string{"staging", "docs", "e2e", "tests"} {
		checkout(t, tree{"charts/web/Chart.yaml": chartYAML("web", "1.0.0"), "apps/" + folder + "/app.yaml": localApplication("first")})
		write(t, tree{"charts/web/values.yaml": "a: 1", "apps/prod/app.yaml": localApplication("second")})
		targets, found, err := load(t, Options{Base: "main"})
		must(t, err)
		same(t, fmt.Sprint(len(targets), found.Notes), "2 []")
		for _, loaded := range targets {
			same(t, loaded.Base != nil, loaded.Release.Namespace == "first")
		}
	}
}

func TestMovingAChartFromUnderItsApplication(t *testing.T) {
	checkout(t, tree{"charts/web/Chart.yaml": chartYAML("site", "1.0.0"), "app.yaml": localApplication("shop")})
	runGit(t, "mv", "charts/web", "charts/site")
	_, found := expect(t, Options{Base: "main"}, "site")
	same(t, found.Skipped[0], Skipped{Name: "web", Path: "app.yaml", Cause: result.BrokenByChange, Reason: "its path charts/web is not in this checkout"})
}

func TestValuesOfAnotherRepositoryAreNotSoughtHere(t *testing.T) {
	checkout(t, tree{"charts/web/Chart.yaml": chartYAML("web", "1.0.0"), "apps/web/app.yaml": strings.NewReplacer(
		"source: {", "sources:\n  - {repoURL: 'https://git.example/values.git', ref: values}\n  - {helm: {valueFiles: [$values/apps/web/values.yaml]}, ",
	).Replace(localApplication("shop"))})
	targets, _ := expect(t, Options{}, "web")
	same(t, targets["web"].Release.ValuesUnknown, true)
}
