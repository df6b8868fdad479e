package discover

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/driftgate/driftgate/internal/source/charts"
	"github.com/driftgate/driftgate/internal/source/confine"
	"github.com/driftgate/driftgate/internal/source/values"
	"github.com/driftgate/driftgate/internal/unit"
)

// location is where a chart is: at an absolute path within root, or published.
type location struct {
	root, path string
	ref        unit.Reference
}

func (l location) isRemote() bool {
	return l.ref.Repository != ""
}

func (l location) String() string {
	if l.isRemote() {
		return charts.Describe(l.ref)
	}
	return confine.Display(l.path)
}

func (f *finder) chart(ctx context.Context, where location) (unit.Chart, error) {
	if where.isRemote() {
		return f.store.Remote(ctx, where.ref)
	}
	return f.store.Local(ctx, where.root, where.path)
}

// valuesFile is either read already, or lies within root.
type valuesFile struct {
	root, path string
	parsed     map[string]any
	// inBase says that the base has these very values.
	inBase bool
}

func (v valuesFile) read() (map[string]any, error) {
	if v.parsed != nil {
		return v.parsed, nil
	}
	text, err := values.ReadConfined(v.root, v.path)
	if err != nil {
		return nil, err
	}
	return values.Parse(confine.Display(v.path), text)
}

func (f *finder) readGivenValues() error {
	for _, typed := range f.ValuesFiles {
		parsed, err := values.Read(typed)
		if err != nil {
			return err
		}
		dir, err := realPath(filepath.Dir(typed))
		if err != nil {
			return err
		}
		f.given = append(f.given, valuesFile{path: filepath.Join(dir, filepath.Base(typed)), parsed: parsed})
	}
	return nil
}

// mergeValues lays files over a JSON object.
func mergeValues(under json.RawMessage, files []valuesFile) (json.RawMessage, error) {
	if len(files) == 0 {
		return under, nil
	}
	var merged map[string]any
	if len(under) > 0 {
		if err := json.Unmarshal(under, &merged); err != nil {
			return nil, err
		}
	}
	for _, file := range files {
		layer, err := file.read()
		if err != nil {
			return nil, err
		}
		merged = values.Merge(merged, layer)
	}
	return json.Marshal(merged)
}

func joinOverrides(first, second unit.Overrides) unit.Overrides {
	return unit.Overrides{
		JSON:    slices.Concat(first.JSON, second.JSON),
		Values:  slices.Concat(first.Values, second.Values),
		Strings: slices.Concat(first.Strings, second.Strings),
	}
}

// recipe is a release that has not been loaded.
type recipe struct {
	chart location
	files []valuesFile
	// ownSet is set without the command line's.
	set, ownSet     unit.Overrides
	name, namespace string
}

// withFlags lays the command line over a recipe.
func (f *finder) withFlags(r recipe) recipe {
	r.files = slices.Concat(r.files, f.given)
	r.set, r.ownSet = joinOverrides(r.set, f.Set), r.set
	r.name, r.namespace = cmp.Or(f.ReleaseName, r.name), cmp.Or(f.Namespace, r.namespace)
	return r
}

func (f *finder) release(ctx context.Context, r recipe) (unit.Release, error) {
	merged, err := mergeValues(nil, r.files)
	if err := cmp.Or(err, values.CheckOverrides(r.set), checkNames(r.name, r.namespace)); err != nil {
		return unit.Release{}, err
	}
	chart, err := f.chart(ctx, r.chart)
	if err != nil {
		return unit.Release{}, err
	}
	return unit.Release{
		Name:      cmp.Or(r.name, releaseName(chart.Name)),
		Namespace: cmp.Or(r.namespace, unit.DefaultNamespace),
		Chart:     chart,
		Values:    merged,
		Set:       r.set,
	}, nil
}
