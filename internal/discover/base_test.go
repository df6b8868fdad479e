package discover

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/config"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/unit"
)

// baseCause takes an error that makes the run incomplete for an unreadable base, as both are exit 3.
func baseCause(t *testing.T, options Options) result.SkipCause {
	t.Helper()
	targets, found, err := load(t, options)
	if errors.Is(err, unit.ErrUnavailable) {
		return result.BaseUnreadable
	}
	must(t, err)
	same(t, len(found.Plans), 1)
	loaded := targets[found.Plans[0].Name]
	same(t, loaded.Base == nil, loaded.NoBaseCause != "")
	return loaded.NoBaseCause
}

func serveFiles(t *testing.T, files tree) string {
	return serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if files[r.URL.Path] == "" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, files[r.URL.Path])
	}))
}

func TestOnlyABaseThatWasReadWholeIsBroken(t *testing.T) {
	const page = "<html>Sign in</html>"
	sound := archiveOf(t, tree{"Chart.yaml": chartYAML("web", "1.0.0")})
	index := func(fields string) string {
		return "apiVersion: v1\nentries:\n  web:\n  - {name: web, version: 1.0.0, " + fields + "}\n"
	}
	plain := index("urls: [a.tgz]")
	signed := index(fmt.Sprintf("urls: [a.tgz], digest: '%x'", sha256.Sum256([]byte(sound))))
	good, _ := serveRepository(t, "1.0.0")
	for name, c := range map[string]struct {
		index, archive string
		want           result.SkipCause
	}{
		"sound":               {signed, sound, ""},
		"invalid values":      {plain, archiveOf(t, tree{"Chart.yaml": chartYAML("web", "1.0.0"), "values.yaml": "a: ["}), result.BaseBroken},
		"another digest":      {signed, archiveOf(t, tree{"Chart.yaml": chartYAML("web", "1.0.0"), "a": ""}), result.BaseUnreadable},
		"a login page":        {plain, page, result.BaseUnreadable},
		"half an archive":     {plain, sound[:len(sound)/2], result.BaseUnreadable},
		"no chart inside":     {plain, archiveOf(t, tree{"index.html": page}), result.BaseUnreadable},
		"listed and missing":  {plain, "", result.BaseUnreadable},
		"listed without URL":  {index("urls: []"), sound, result.BaseUnreadable},
		"a page for an index": {page, sound, result.BaseUnreadable},
		"JSON for an index":   {`{"message": "sign in"}`, sound, result.BaseUnreadable},
	} {
		t.Run(name, func(t *testing.T) {
			url := serveFiles(t, tree{"/index.yaml": c.index, "/a.tgz": c.archive})
			checkout(t, tree{
				"app.yaml": application("shop", url), "web/Chart.yaml": chartYAML("web", "1.1.0"),
				"a/Chart.yaml": chartYAML("a", "1.0.0") + dependsOn("web", "1.0.0", url),
			})
			write(t, tree{"app.yaml": application("shop", good), "a/Chart.yaml": chartYAML("a", "1.0.0")})
			same(t, baseCause(t, Options{Paths: []string{"web"}, Repo: url}), c.want)
			same(t, baseCause(t, Options{Paths: []string{"app.yaml"}, Base: "main"}), c.want)
			same(t, baseCause(t, Options{Paths: []string{"a"}, Base: "main"}), c.want)
		})
	}
}

func TestABaseWhoseFilesGitLacksIsUnreadable(t *testing.T) {
	for _, files := range []tree{webChart, fluxRepo, with(webChart, tree{config.FileName: "version: 1"})} {
		checkout(t, files)
		runGit(t, "checkout", "-b", "change")
		write(t, tree{"charts/web/values.yaml": "a: 2"})
		commit(t)
		runGit(t, "config", "uploadpack.allowFilter", "true")
		origin, err := os.Getwd()
		must(t, err)
		t.Chdir(t.TempDir())
		runGit(t, "clone", "--filter=blob:none", "-b", "change", "file://"+origin, ".")
		runGit(t, "remote", "set-url", "origin", "file://"+filepath.Join(origin, "gone"))
		same(t, baseCause(t, againstMain(t)), result.BaseUnreadable)
	}
}

func TestABrokenBaseIsToldAlikeInEveryRun(t *testing.T) {
	checkout(t, with(webChart, tree{"charts/web/values.yaml": "a: ["}))
	write(t, webChart)
	targets, _ := expect(t, Options{Base: "main"}, "web")
	same(t, targets["web"].NoBaseCause, result.BaseBroken)
	same(t, strings.HasPrefix(targets["web"].NoBase, "the base cannot be loaded: charts/web: values.yaml: invalid YAML"), true)
}

func TestPrerequisitesSelectTheirTargetsAndHaveABase(t *testing.T) {
	files := tree{
		"a/Chart.yaml": chartYAML("a", "1.0.0"), "b/Chart.yaml": chartYAML("b", "1.0.0"), ".operator/Chart.yaml": chartYAML("operator", "1.0.0"),
		"crds/a.yaml": "kind: A1", "flag.yaml": "kind: F1", "operator.yaml": "size: 1",
		config.FileName: "prerequisites: [{manifests: crds}]\ntargets:\n- {chart: a, prerequisites: [{name: op, chart: .operator, values: [operator.yaml]}]}\n",
	}
	spell := func(all []unit.Prerequisite) (text string) {
		for _, p := range all {
			text += " " + p.Name + "=" + p.Manifest
			if p.Release != nil {
				text += p.Release.Chart.Version + string(p.Release.Values)
			}
		}
		return text
	}
	const before = ` flag.yaml=kind: F1 crds/a.yaml=kind: A1 op=1.0.0{"size":1}`
	for _, c := range []struct{ file, text, targets string }{
		{"crds/README.md", "", ""},
		{"crds/a.yaml", "kind: A2", "a b"},
		{"crds/b.yaml", "kind: B", "a b"},
		{"flag.yaml", "kind: F2", "a b"},
		{"operator.yaml", "size: 2", "a"},
		{".operator/Chart.yaml", chartYAML("operator", "2.0.0"), "a"},
		{config.FileName, "version: 1\ntargets: [{chart: a}]", "a b"},
	} {
		checkout(t, files)
		write(t, tree{c.file: c.text})
		options := againstMain(t)
		options.CRDs = []string{"flag.yaml"}
		if targets, _ := expect(t, options, c.targets); c.targets != "" {
			same(t, spell(targets["a"].BasePrerequisites), before)
			same(t, spell(targets["a"].Prerequisites) != before, true)
		}
	}
}

func TestWhatABaseBorrows(t *testing.T) {
	checkout(t, with(argoChart, tree{"own.yaml": "own: 1"}))
	write(t, tree{"own.yaml": "own: 2", "new.yaml": "new: 1"})
	for _, path := range []string{".", "charts/web"} {
		for want, options := range map[string]Options{
			`false {"own":1} `:                 {ValuesFiles: []string{"own.yaml"}},
			`true {"new":1,"own":1} {"own":1}`: {ValuesFiles: []string{"own.yaml", "new.yaml"}},
			`true {"own":1} {"own":1}`:         {ValuesFiles: []string{"own.yaml"}, Set: unit.Overrides{Values: []string{"a=b"}}},
		} {
			options.Paths, options.Base = []string{path}, "main"
			targets, _ := expect(t, options, "web")
			base := targets["web"].Base
			same(t, fmt.Sprintf("%t %s %s", base.Borrowed, base.Values, base.OwnValues), want)
			same(t, targets["web"].Deployed, path == ".")
		}
	}
}

func TestValuesOfADeletedExampleAreStillUpgraded(t *testing.T) {
	checkout(t, with(webChart, tree{"charts/web/ci/ha-values.yaml": "ha: true", "charts/web/ci/tls-values.yaml": "tls: true"}))
	must(t, os.RemoveAll("charts/web/ci"))
	expect(t, Options{Base: "main"}, "web web:ha-values web:tls-values")

	write(t, tree{"charts/web/ci/secure-values.yaml": "tls: true", "charts/web/ci/big-values.yaml": "big: true"})
	targets, _ := expect(t, Options{Base: "main"}, "web:big-values web:ha-values web:secure-values")
	for name, want := range map[string]string{"big": `{"big":true} false true`, "ha": `{"ha":true} true false`, "secure": `{"tls":true} false false`} {
		loaded := targets["web:"+name+"-values"]
		same(t, fmt.Sprintf("%s %t %t", loaded.Base.Values, loaded.UpgradeOnly, loaded.Base.Borrowed), want)
		same(t, string(loaded.Release.Values), string(loaded.Base.Values))
		same(t, loaded.ExampleValues, true)
	}
}
