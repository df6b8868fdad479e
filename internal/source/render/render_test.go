package render_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/source/charttest"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/unit"
)

func load(t *testing.T, source, values string) *render.Release {
	t.Helper()
	const crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.example.com}}"
	chart := func(name, dependencies string) string {
		return "{apiVersion: v2, version: 1.0.0, name: " + name + ", dependencies: [" + dependencies + "]}"
	}
	dir := charttest.Write(t, map[string]string{
		"Chart.yaml": chart("web", `{name: lib, repository: "file://../lib", version: 1.0.0},
  {name: db, alias: store, repository: "https://example.invalid", version: 1.0.0, condition: store.enabled}`),
		"charts/lib/Chart.yaml":             chart("lib", `{name: base, alias: b, repository: "file://../../base", version: 1.0.0}`),
		"charts/lib/charts/base/Chart.yaml": chart("base", ""),
		"charts/db/Chart.yaml":              chart("db", ""),
		"charts/db/crds/thing.yaml":         crd,
		"charts/plain/Chart.yaml":           chart("plain", ""),
	})
	release, err := render.Load(unit.Release{Chart: unit.Chart{Name: "web", Dir: dir, Source: source}, Values: []byte(values)})
	if err != nil {
		t.Fatal(err)
	}
	return release
}

func TestPath(t *testing.T) {
	local, remote := load(t, "apps/web", ""), load(t, "", "")
	for file, want := range map[string][2]string{
		"templates/a.yaml":                     {"apps/web/templates/a.yaml", "web/templates/a.yaml"},
		"charts/lib/templates/_h.tpl":          {"apps/lib/templates/_h.tpl", "web/charts/lib/templates/_h.tpl"},
		"charts/lib/charts/b/templates/_h.tpl": {"base/templates/_h.tpl", "web/charts/lib/charts/base/templates/_h.tpl"},
		"charts/store/templates/a.yaml":        {"apps/web/charts/db/templates/a.yaml", "web/charts/db/templates/a.yaml"},
		"charts/plain/templates/a.yaml":        {"apps/web/charts/plain/templates/a.yaml", "web/charts/plain/templates/a.yaml"},
		"charts/gone/charts/x/a.yaml":          {"apps/web/charts/gone/charts/x/a.yaml", "web/charts/gone/charts/x/a.yaml"},
	} {
		if got := [2]string{local.Path(file), remote.Path(file)}; got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}

func TestCRDsAreThoseOfEnabledDependencies(t *testing.T) {
	for values, want := range map[string]int{`{"store":{"enabled":true}}`: 1, `{"store":{"enabled":false}}`: 0} {
		crds, err := render.Input{Release: load(t, "", values)}.CRDs()
		if err != nil || len(crds) != want || want > 0 && !crds[0].FromCRDFolder() {
			t.Errorf("%s: got %v and %v, want %d", values, crds, err, want)
		}
	}
}

func TestAVersionChangesOnlyItsOwnCopyOfTheChart(t *testing.T) {
	release := load(t, "", "")
	for _, c := range [][2]string{{"2.0.0+abc", "2.0.0+abc"}, {"", "1.0.0"}} {
		if chart, err := (render.Input{Release: release, Version: c[0]}).Chart(); err != nil || chart.Metadata.Version != c[1] {
			t.Errorf("%q: want %s (%v)", c[0], c[1], err)
		}
	}
}

func TestValuesApplyInHelmsOrder(t *testing.T) {
	in := render.Input{
		Release: &render.Release{Release: unit.Release{
			Values: []byte(`{"file": 1, "json": 1, "set": 1, "string": 1, "map": {"kept": true}, "scalar": 1}`),
			Set: unit.Overrides{
				JSON:    []string{`{"map": {"added": null}, "set": 2}`, "json=[2]"},
				Values:  []string{"set=3,string=3"},
				Strings: []string{"string=4,overlay=4"},
			},
		}},
		Overlay: []render.Value{{Path: []string{"overlay"}, Content: "5"}, {Path: []string{"scalar", "tag"}, Content: "5"}},
	}
	want := map[string]any{
		"file": 1.0, "json": []any{2.0}, "set": int64(3), "string": "4", "overlay": "5",
		"map": map[string]any{"kept": true, "added": nil}, "scalar": map[string]any{"tag": "5"},
	}
	for range 2 {
		got, err := in.Values()
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v and %v, want %v", got, err, want)
		}
		clear(got["map"].(map[string]any)) // Helm changes the values that it is given.
	}
}

func TestNoValuesAreAnEmptyMapAndBadOnesAnError(t *testing.T) {
	for _, text := range []string{"", "null", "{}"} {
		got, err := render.Input{Release: &render.Release{Release: unit.Release{Values: []byte(text)}}}.Values()
		if err != nil || got == nil || len(got) > 0 {
			t.Errorf("%q: got %v and %v", text, got, err)
		}
	}
	for _, release := range []unit.Release{
		{Values: []byte("[]")}, {Set: unit.Overrides{JSON: []string{"{"}}}, {Set: unit.Overrides{Values: []string{"a"}}},
	} {
		if _, err := (render.Input{Release: &render.Release{Release: release}}).Values(); err == nil || !strings.HasPrefix(err.Error(), "values: ") {
			t.Errorf("%+v: got %v", release, err)
		}
	}
}
