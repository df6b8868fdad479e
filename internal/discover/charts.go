package discover

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/driftgate/driftgate/internal/config"
	"github.com/driftgate/driftgate/internal/source/charts"
	"github.com/driftgate/driftgate/internal/unit"
)

// variant is one way to install a chart: bare, with a ci/ file, or as the config says.
type variant struct {
	recipe
	stem, suffix string
	// configured is the config's entry; nil for the others.
	configured *config.Target
	// example is the ci/ file; nil for the others.
	example *example
}

// chartCandidates returns a chart's targets.
func (f *finder) chartCandidates(ctx context.Context, s *scope, where location) ([]candidate, error) {
	metadata, err := f.describe(ctx, where)
	if err != nil {
		return nil, err
	}
	if metadata.Type == "library" {
		f.libraries = append(f.libraries, library{location: where, name: metadata.Name, base: s.base})
		return nil, nil
	}
	// Each variant is upgraded from its base, whose name here is empty, and from each older version.
	froms, predecessors, bump := []string{""}, map[string]predecessor{"": s.base.predecessor(f, metadata.Name)}, s.ct.bump()
	if f.Repo != "" {
		p := f.publication(ctx, where, metadata)
		if p.isSettled() {
			f.settled = append(f.settled, metadata.Name+" "+metadata.Version)
			return nil, nil
		}
		predecessors[""], bump = f.lastPublished(p), unit.BumpRequired
		for _, version := range f.olderVersions(p) {
			froms, predecessors[version] = append(froms, version), f.olderPublished(metadata.Name, version)
		}
	}
	chartChanged := s.base.chartChanged(where)
	if chartChanged || f.All {
		if err := f.noteMisnamedExamples(where); err != nil {
			return nil, err
		}
	}
	variants, err := f.variants(ctx, s, where, metadata.Name)
	if err != nil {
		return nil, err
	}
	var candidates []candidate
	for _, v := range variants {
		for _, from := range froms {
			c := s.chartCandidate(where, v, from, len(variants) > 1)
			c.changed = chartChanged || s.base.filesChanged(v.files) || s.base.targetChanged(v.configured)
			c.load = func(ctx context.Context) (unit.Target, error) { return f.loadVariant(ctx, v, bump, predecessors[from]) }
			candidates = append(candidates, c)
		}
	}
	return candidates, nil
}

func (s *scope) chartCandidate(where location, v variant, from string, hasSiblings bool) candidate {
	c := candidate{
		stem: v.stem, variant: v.suffix, from: from, path: where.String(), folder: where.path, explicit: s.isOneChart(),
		base: s.base, charts: []location{where}, configured: v.configured,
	}
	c.key, c.replay = c.path+"\x00"+c.name(), []string{c.path}
	if v.configured != nil && !c.explicit {
		c.replay = []string{s.typed}
	}
	if hasSiblings || from != "" || c.replay[0] != c.path {
		c.replay = append(c.replay, "--target", c.name())
	}
	return c
}

// describe learns a chart's name as cheaply as it can. A broken folder is named
// after itself, and fails when it is loaded, so that it hides no other chart.
func (f *finder) describe(ctx context.Context, where location) (*chart.Metadata, error) {
	switch {
	case where.isRemote() && where.ref.Name != "" && f.Repo == "":
		return &chart.Metadata{Name: where.ref.Name}, nil
	case where.isRemote() || isArchive(where.path):
		loaded, err := f.chart(ctx, where)
		if err != nil {
			return nil, err
		}
		return charts.ReadMetadata(loaded.Dir, loaded.Dir)
	}
	if metadata, err := charts.ReadMetadata(where.root, where.path); err == nil {
		return metadata, nil
	}
	return &chart.Metadata{Name: filepath.Base(where.path)}, nil
}

func (f *finder) variants(ctx context.Context, s *scope, where location, name string) ([]variant, error) {
	var variants []variant
	for _, configured := range f.Config.Targets {
		if r := configuredRecipe(f.Config.Dir, f.configRoot(), configured); r.chart.path == where.path && r.chart.ref == where.ref {
			variants = append(variants, variant{recipe: f.withFlags(r), stem: cmp.Or(configured.Name, name), configured: &configured})
		}
	}
	if len(variants) > 0 {
		return variants, nil
	}
	examples, err := f.examples(ctx, s, where, name)
	if err != nil {
		return nil, err
	}
	bare := recipe{chart: where, set: s.ct.set, name: s.ct.ReleaseName, namespace: s.ct.Namespace}
	if !slices.ContainsFunc(examples, func(e example) bool { return !e.retired }) {
		variants = append(variants, variant{recipe: f.withFlags(bare), stem: name})
	}
	for _, e := range examples {
		withFile := bare
		withFile.files = []valuesFile{e.valuesFile}
		variants = append(variants, variant{recipe: f.withFlags(withFile), stem: name, suffix: e.name(), example: &e})
	}
	return variants, nil
}

func (f *finder) loadVariant(ctx context.Context, v variant, bump unit.BumpPolicy, attachBase predecessor) (unit.Target, error) {
	release, err := f.release(ctx, v.recipe)
	if err != nil {
		return unit.Target{}, err
	}
	loaded := unit.Target{Path: v.chart.String(), AnyName: v.name == "", Release: release, Bump: bump}
	if v.configured != nil {
		loaded.Reconcilers = slices.Clone(v.configured.Reconcilers)
		loaded.Deployed = v.chart.isRemote()
	}
	if v.example != nil {
		loaded.ExampleValues, loaded.UpgradeOnly = true, v.example.retired
	}
	if loaded.UpgradeOnly {
		loaded.Notes = append(loaded.Notes, fmt.Sprintf("This change deletes ci/%s.yaml. Users may keep such values, so the upgrade is checked with them.", v.suffix))
	}
	err = attachBase(ctx, v, &loaded)
	return loaded, err
}
