package gitops

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/driftgate/driftgate/internal/unit"
)

// namedCharts names each chart after what was asked for.
type namedCharts struct{}

func (namedCharts) Local(_ context.Context, _, path string, _ unit.Build) (unit.Chart, error) {
	return unit.Chart{Name: filepath.Base(path), Dir: path}, nil
}

func (namedCharts) Remote(_ context.Context, ref unit.Reference) (unit.Chart, error) {
	return unit.Chart{Name: ref.Repository + "/" + ref.Name + "@" + ref.Version}, nil
}

func (namedCharts) Repackage(_ context.Context, chart unit.Chart, defaults json.RawMessage, metadata string) (unit.Chart, error) {
	chart.Name += "+" + metadata + string(defaults)
	return chart, nil
}

// unpack writes files that each follow a line "-- name".
func unpack(t testing.TB, archive string) string {
	files, dir := fstest.MapFS{}, t.TempDir()
	for _, file := range strings.Split("\n"+archive, "\n-- ")[1:] {
		name, text, _ := strings.Cut(file, "\n")
		files[name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

func scan(t testing.TB, root string, paths ...string) *Repo {
	repo, err := Scan(t.Context(), root, paths, Options{Charts: namedCharts{}})
	if err != nil {
		t.Fatal(err)
	}
	return repo
}

func describe(repo *Repo) string {
	var out strings.Builder
	for _, e := range repo.Entries {
		loaded, err := e.Load(context.Background(), namedCharts{})
		if err != nil {
			fmt.Fprintf(&out, "%s fails: %v\n", e.Name, err)
			continue
		}
		r := loaded.Release
		if r.Manifests != nil {
			if !e.Empty {
				fmt.Fprintf(&out, "%s: %d objects %s\n", e.Name, len(r.Manifests.Objects), loaded.Reconcilers[0])
			}
			continue
		}
		fmt.Fprintf(&out, "%s: %s/%s %s %s %s\n", e.Name, r.Namespace, r.Name, r.Chart.Name, loaded.Reconcilers[0], r.Values)
		for _, set := range append(r.Set.Values, r.Set.Strings...) {
			fmt.Fprintf(&out, "  set %s\n", set)
		}
		for _, p := range loaded.Prerequisites {
			fmt.Fprintf(&out, "  after %s\n", p.Name)
		}
		for _, note := range loaded.Notes {
			fmt.Fprintf(&out, "  %s\n", strings.Replace(note, driftOffNote, "(drift detection is off)", 1))
		}
	}
	for _, s := range repo.Skipped {
		fmt.Fprintf(&out, "%s skipped: %s\n", s.Name, s.Reason)
	}
	return out.String()
}

func TestRepositories(t *testing.T) {
	for _, name := range []string{"flux", "argocd", "broken"} {
		archive, err := os.ReadFile("testdata/" + name + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		files, want, _ := strings.Cut(string(archive), "\n== want\n")
		if got := describe(scan(t, unpack(t, files))); got != want {
			t.Errorf("%s gives\n%s", name, got)
		}
	}
}

func TestFixturesAndPaths(t *testing.T) {
	const (
		production = `production/web: shop/web web flux:source=git {"greeting":"hello from production","replicas":3}` + "\n"
		staging    = `staging/web: shop/web web flux:mode=disabled,source=git {"greeting":"hello from staging"}` + "\n  (drift detection is off)\n"
	)
	for path, want := range map[string]string{
		"flux":                          production + staging,
		"flux/apps/base/release.yaml":   production + staging,
		"flux/apps/production/web.yaml": production,
		"flux/apps/staging":             staging,
		"flux/clusters/staging":         staging,
		"flux/charts":                   "",
		"argocd": `web-production: production/web web argocd:server-side-apply {"greeting":"hello from production","replicas":3}
web-staging: staging/web web argocd {"greeting":"hello from staging"}
`,
	} {
		if got := describe(scan(t, "../../fixtures/gitops", path)); got != want {
			t.Errorf("%s gives\n%s", path, got)
		}
	}
}

func TestFingerprintFollowsTheInstall(t *testing.T) {
	const manifest = `-- web.yaml
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web}
spec: {interval: 1m, chartRef: {kind: OCIRepository, name: web}, values: {replicas: 1}}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: web}
spec: {url: "oci://example.com/web", ref: {tag: 1.0.0}}`
	before := scan(t, unpack(t, manifest)).Entries[0]
	for edit, changes := range map[[2]string]bool{
		{"1m", "2m"}: false, {"}\n", "} # why\r\n"}: false, {"yaml\n", "yml\n\ufeff"}: false,
		{"1.0.0", "1.0.1"}: true, {"replicas: 1", "replicas: 2"}: true, {"interval: 1m", "releaseName: b"}: true,
	} {
		after := scan(t, unpack(t, strings.ReplaceAll(manifest, edit[0], edit[1]))).Entries[0]
		if after.Name != before.Name || (after.Fingerprint != before.Fingerprint) != changes {
			t.Errorf("%q: %+v became %+v", edit, before, after)
		}
	}
}

func TestLongReleaseNameFitsHelm(t *testing.T) {
	if got := shorten(strings.Repeat("a", 60)); len(got) != 53 || got[40] != '-' || got == shorten(strings.Repeat("a", 61)) {
		t.Errorf("got %s", got)
	}
}

func FuzzParseManifests(f *testing.F) {
	f.Add("kind: A\n---\nkind: [\n--- # c\nkind: List\nitems: [{kind: B}]\n")
	f.Fuzz(func(t *testing.T, text string) {
		parsed := parseManifests("file", []byte(text))
		if again := parseManifests("file", parsed.sound); len(again.broken) > 0 || len(again.objects) != len(parsed.objects) {
			t.Errorf("the sound documents of %q do not parse alone", text)
		}
	})
}
