package variant_test

import (
	"maps"
	"testing"

	"github.com/driftgate/driftgate/internal/source/variant"
)

func TestADownloadedDependencyCountsAsTheLineThatDeclaresIt(t *testing.T) {
	const (
		chart      = "apiVersion: v2\nname: web\nversion: 1.0.0\n"
		dependency = "dependencies:\n  - name: db\n    repository: https://example.invalid\n    version: 1.x\n"
		switched   = dependency + "    condition: db.enabled\n"
		on         = "--set db.enabled=true"
	)
	bumped := files{"charts/db/Chart.yaml": "{apiVersion: v2, name: db, version: «1.0.0¦1.1.0»}", "charts/db/templates/a.yaml": deployment}
	own := files{"values.yaml": "{db: {enabled: false}, store: {enabled: false}, tags: {data: false}}", "templates/a.yaml": configMap}
	for _, c := range []struct {
		name    string
		files   files
		changed int
		want    string
	}{
		{"off", files{"Chart.yaml": chart + switched}, 1, on},
		{"off by a tag", files{"Chart.yaml": chart + dependency + "    tags: [data]\n"}, 1, "--set tags.data=true"},
		{"off under an alias", files{"Chart.yaml": chart + dependency + "    alias: store\n    condition: store.enabled\n"}, 1, "--set store.enabled=true"},
		{"on", files{"Chart.yaml": chart + dependency}, 1, ""},
		{"unchanged", files{"Chart.yaml": chart + switched, "charts/db/Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}"}, 0, ""},
		{"only packaged anew", files{
			"Chart.yaml": chart + switched, "charts/db/Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}« # as its author wrote it¦»",
			"charts/db/Chart.lock": "generated: «2026¦2027»-01-01T00:00:00Z",
		}, 0, ""},
		{"other files under one version", files{
			"Chart.yaml": chart + switched, "charts/db/Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}", "charts/db/values.yaml": "a: «1¦2»",
		}, 1, on},
		{"library", files{"Chart.yaml": chart + switched, "charts/db/Chart.yaml": "{apiVersion: v2, name: db, type: library, version: «1.0.0¦1.1.0»}"}, 0, ""},
		{"refusing all values", files{"Chart.yaml": chart + switched, "charts/db/templates/b.yaml": `{{ fail "no" }}`}, 1, "unreached Chart.yaml:7"},
		{"in requirements.yaml", files{
			"Chart.yaml": "{apiVersion: v1, name: web, version: 1.0.0}", "requirements.yaml": switched, "charts/db/templates/b.yaml": `{{ fail "no" }}`,
		}, 1, "unreached requirements.yaml:4"},
	} {
		t.Run(c.name, func(t *testing.T) {
			plan := expect(t, together(own, bumped, c.files), c.want)
			if plan.Changed != c.changed {
				t.Errorf("got %d changed lines, want %d", plan.Changed, c.changed)
			}
		})
	}

	with := pair(t, together(own, bumped, files{"Chart.yaml": chart + switched})).Head
	without := load(t, files{"templates/a.yaml": configMap})
	for want, p := range map[string]variant.Pair{on + " (new)": {Base: without, Head: with}, on: {Base: with, Head: without}} {
		got := summary(find(t, p))
		if got != want {
			t.Errorf("added or removed: got %q, want %q", got, want)
		}
	}
}

// together lets later files replace earlier ones.
func together(sets ...files) files {
	all := files{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}
