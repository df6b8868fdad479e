package discover

import (
	"context"
	"slices"

	"github.com/driftgate/driftgate/internal/config"
	"github.com/driftgate/driftgate/internal/unit"
)

// prerequisitesChanged reports whether the change touches a file or a local chart of a candidate's prerequisites.
func (f *finder) prerequisitesChanged(c candidate) bool {
	if c.base.tree == nil {
		return false
	}
	paths := slices.Clone(f.crdPaths)
	for _, p := range slices.Concat(f.Config.Prerequisites, ownPrerequisites(c.configured)) {
		paths = append(paths, prerequisitePaths(f.Config.Dir, p)...)
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		if _, known := f.changedPrerequisites[path]; !known {
			f.changedPrerequisites[path] = c.base.contentChanged(f.rootOf(path), path)
		}
		return f.changedPrerequisites[path]
	})
}

func ownPrerequisites(configured *config.Target) []config.Prerequisite {
	if configured == nil {
		return nil
	}
	return configured.Prerequisites
}

func prerequisitePaths(dir string, p config.Prerequisite) []string {
	if p.Manifests != "" {
		return []string{from(dir, p.Manifests)}
	}
	var paths []string
	r := prerequisiteRecipe(dir, "", p)
	for _, file := range r.files {
		paths = append(paths, file.path)
	}
	if !r.chart.isRemote() {
		paths = append(paths, r.chart.path)
	}
	return paths
}

// basePrerequisites are those of the base's own config, from its own files.
func (f *finder) basePrerequisites(ctx context.Context, c candidate) ([]unit.Prerequisite, error) {
	tree := c.base.tree
	was, own := tree.config.Config, ownPrerequisites(c.configured)
	if tree.config.broken != nil {
		was = f.Config
	} else {
		before, _ := tree.config.target(c.configured) // A target that is new to the config had none of its own.
		own = before.Prerequisites
	}
	locate := func(where location) (location, error) { return c.base.earlierIfChanged(ctx, where) }
	var crds []string
	for _, path := range f.crdPaths {
		earlier, err := tree.earlier(ctx, path)
		if err != nil {
			return nil, err
		}
		if exists(earlier) || !tree.changed(path) {
			crds = append(crds, path)
		}
	}
	read, err := f.readPrerequisites(was, crds, own, locate)
	if err != nil {
		return nil, err
	}
	return f.loadPrerequisites(ctx, read)
}

// earlierIfChanged exports the base's copy of a file, folder or chart. What the base lacks, such as a generated file, serves both sides.
func (b base) earlierIfChanged(ctx context.Context, where location) (location, error) {
	if where.isRemote() || !b.chartChanged(where) {
		return where, nil
	}
	earlier, err := b.tree.earlier(ctx, where.path)
	if err != nil || !exists(earlier) {
		return where, err
	}
	return location{root: b.tree.root, path: earlier}, b.tree.exportChart(ctx, earlier, map[string]bool{})
}
