package discover

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
}

// chartCandidates returns a chart's targets.
func (f *finder) chartCandidates(ctx context.Context, s *scope, where location) ([]candidate, error) {
	metadata, err := f.describe(ctx, where)
	if err != nil {
		return nil, err
	}
	chartChanged := s.base.chartChanged(where)
	if metadata.Type == "library" {
		if chartChanged || f.All {
			f.skip(Skipped{Name: metadata.Name, Path: where.String(), Reason: "a library chart installs nothing; it is checked through the charts that use it"})
		}
		return nil, nil
	}
	predecessor, bump := s.base.predecessor(f, metadata.Name), s.ct.bump()
	if f.Repo != "" {
		if predecessor, bump = f.lastPublished(ctx, where, metadata), unit.BumpRequired; predecessor == nil {
			return nil, nil
		}
	}
	if (chartChanged || f.All) && len(f.given) == 0 && !where.isRemote() {
		f.noteList("Not targets, since ci/ files must end in -values.yaml", misnamedValues(where.path))
	}
	variants := f.variants(s, where, metadata.Name)
	candidates := make([]candidate, len(variants))
	for i, v := range variants {
		c := candidate{stem: v.stem, variant: v.suffix, path: where.String(), folder: where.path, explicit: s.isOneChart()}
		c.key = c.path + "\x00" + c.name()
		c.changed = chartChanged || s.base.filesChanged(v.files) || s.base.targetChanged(v.configured)
		c.replay = []string{c.path}
		if v.configured != nil && !c.explicit {
			c.replay = []string{s.typed}
		}
		if len(variants) > 1 || c.replay[0] != c.path {
			c.replay = append(c.replay, "--target", c.name())
		}
		c.load = func(ctx context.Context) (unit.Target, error) { return f.loadVariant(ctx, v, bump, predecessor) }
		candidates[i] = c
	}
	return candidates, nil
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

func (f *finder) variants(s *scope, where location, name string) []variant {
	var variants []variant
	for _, configured := range f.Config.Targets {
		if r := configuredRecipe(f.Config.Dir, f.configRoot(), configured); r.chart.path == where.path && r.chart.ref == where.ref {
			variants = append(variants, variant{recipe: f.withFlags(r), stem: cmp.Or(configured.Name, name), configured: &configured})
		}
	}
	if len(variants) > 0 {
		return variants
	}
	bare := recipe{chart: where, set: s.ct.set, name: s.ct.ReleaseName, namespace: s.ct.Namespace}
	if len(f.given) == 0 && !where.isRemote() {
		entries, _ := os.ReadDir(filepath.Join(where.path, "ci")) // Most charts have no such folder.
		for _, entry := range entries {
			if stem, isValues := strings.CutSuffix(entry.Name(), "-values.yaml"); isValues {
				withFile := bare
				withFile.files = []valuesFile{{root: where.root, path: filepath.Join(where.path, "ci", entry.Name())}}
				variants = append(variants, variant{recipe: f.withFlags(withFile), stem: name, suffix: stem + "-values"})
			}
		}
	}
	if len(variants) == 0 {
		variants = append(variants, variant{recipe: f.withFlags(bare), stem: name})
	}
	return variants
}

// misnamedValues are the files that look like targets, and that chart-testing leaves out too.
func misnamedValues(dir string) []string {
	var files []string
	entries, _ := os.ReadDir(filepath.Join(dir, "ci")) // Most charts have no such folder.
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), "-values.yml") {
			files = append(files, charts.Display(filepath.Join(dir, "ci", entry.Name())))
		}
	}
	return files
}

// predecessor gives a loaded target its Base, or says why it has none.
type predecessor func(ctx context.Context, v variant, loaded *unit.Target) error

func (f *finder) loadVariant(ctx context.Context, v variant, bump unit.BumpPolicy, attachBase predecessor) (unit.Target, error) {
	release, err := f.release(ctx, v.recipe)
	if err != nil {
		return unit.Target{}, err
	}
	loaded := unit.Target{Path: v.chart.String(), Release: release, Bump: bump}
	if v.configured != nil {
		loaded.Reconcilers = slices.Clone(v.configured.Reconcilers)
		if loaded.Prerequisites, err = f.ownPrerequisites(ctx, v.configured.Prerequisites); err != nil {
			return unit.Target{}, err
		}
	}
	err = attachBase(ctx, v, &loaded)
	return loaded, err
}

// localDependencies lists the folders that the chart in dir names with file://.
func localDependencies(root, dir string) []string {
	metadata, err := charts.ReadMetadata(root, dir)
	if err != nil {
		return nil // Loading the chart says why.
	}
	var folders []string
	for _, dependency := range metadata.Dependencies {
		if folder, isLocal := charts.LocalDependency(dir, dependency); isLocal {
			folders = append(folders, folder)
		}
	}
	return folders
}
