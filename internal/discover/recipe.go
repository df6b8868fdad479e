package discover

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/driftgate/driftgate/internal/reconcile/spec"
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
	return f.store.Local(ctx, where.root, where.path, unit.Build{By: f.builder()})
}

// builder is Helm, which packages a chart, unless every reconciler is a Flux that may build it from Git.
func (f *finder) builder() unit.Builder {
	buildsFromGit := func(text string) bool {
		s, err := spec.Parse(text)
		return err == nil && s.Name == spec.Flux && (s.Source == "" || s.Source == spec.SourceGit)
	}
	named := f.Reconcilers
	if len(named) == 0 {
		named = f.Config.Reconcilers
	}
	if f.Repo != "" || len(named) == 0 || slices.ContainsFunc(named, func(text string) bool { return !buildsFromGit(text) }) {
		return unit.ByHelm
	}
	return unit.ByFlux
}

// valuesFile is either read already, or lies within root.
type valuesFile struct {
	root, path string
	text       []byte
	// inBase says that the base has these very values.
	inBase bool
}

// parser is how one version of Helm reads a values file.
type parser func(name string, text []byte) (map[string]any, error)

func (v valuesFile) read(parse parser) (map[string]any, error) {
	text := v.text
	if text == nil {
		var err error
		text, err = values.ReadConfined(v.root, v.path)
		if err != nil {
			return nil, err
		}
	}
	return parse(confine.Display(v.path), text)
}

func (f *finder) readGivenValues() error {
	for _, typed := range f.ValuesFiles {
		text, err := values.ReadText(typed)
		if err == nil {
			_, err = values.Parse(typed, text)
		}
		if err != nil {
			return err
		}
		dir, err := realPath(filepath.Dir(typed))
		if err != nil {
			return err
		}
		f.given = append(f.given, valuesFile{path: filepath.Join(dir, filepath.Base(typed)), text: text})
	}
	return nil
}

// mergeValues lays files over a JSON object.
func mergeValues(under json.RawMessage, files []valuesFile) (json.RawMessage, error) {
	return mergeWith(values.Parse, under, files)
}

// mergeForBothHelms also gives Helm 3's reading of the files, or nil if that is the same.
func mergeForBothHelms(under json.RawMessage, files []valuesFile) (merged, helm3 json.RawMessage, err error) {
	merged, err = mergeValues(under, files)
	if err != nil {
		return nil, nil, err
	}
	helm3, err = mergeWith(values.ParseFirst, under, files)
	if bytes.Equal(merged, helm3) {
		helm3 = nil
	}
	return merged, helm3, err
}

func mergeWith(parse parser, under json.RawMessage, files []valuesFile) (json.RawMessage, error) {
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
		layer, err := file.read(parse)
		if err != nil {
			return nil, err
		}
		merged = values.Merge(merged, layer)
	}
	return json.Marshal(merged)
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
	r.set, r.ownSet = r.set.With(f.Set), r.set
	r.name, r.namespace = cmp.Or(f.ReleaseName, r.name), cmp.Or(f.Namespace, r.namespace)
	return r
}

func (f *finder) release(ctx context.Context, r recipe) (unit.Release, error) {
	merged, helm3, err := mergeForBothHelms(nil, r.files)
	if err := cmp.Or(err, values.CheckOverrides(r.set), checkNames(r.name, r.namespace)); err != nil {
		return unit.Release{}, err
	}
	chart, err := f.chart(ctx, r.chart)
	if err != nil {
		return unit.Release{}, err
	}
	return unit.Release{
		Name:        cmp.Or(r.name, releaseName(chart.Name)),
		Namespace:   cmp.Or(r.namespace, unit.DefaultNamespace),
		Chart:       chart,
		Values:      merged,
		Helm3Values: helm3,
		Set:         r.set,
	}, nil
}
