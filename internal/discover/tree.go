package discover

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/driftgate/driftgate/internal/git"
	"github.com/driftgate/driftgate/internal/unit"
)

// history is an earlier state of a folder. Its paths are relative, with forward slashes.
type history interface {
	// Changes lists the files that differ, the added and the deleted ones too.
	Changes() []string
	// Deleted lists files that only the earlier state has.
	Deleted() []string
	// Export makes the earlier files readable.
	Export(ctx context.Context, paths ...string) error
	// InSubmodule reports whether an exported path lies where the earlier state holds only a pointer.
	InSubmodule(path string) bool
}

// baseTree is the earlier state of the folder head. Its files are in dir, and may reach as far as root.
type baseTree struct {
	history
	head, dir, root string
	// commit is empty for a copy of a folder.
	commit string
	config baseConfig
}

// changed reports whether anything at or below path differs. A symlink or a submodule stands for all that is below it.
func (t *baseTree) changed(path string) bool {
	if resolved, err := filepath.EvalSymlinks(path); err == nil && resolved != path && t.changed(resolved) {
		return true
	}
	rel, inside := relative(t.head, path)
	return inside && slices.ContainsFunc(t.Changes(), func(changed string) bool { return git.Overlap(changed, rel) })
}

// earlier exports path, and returns where its earlier state would be.
func (t *baseTree) earlier(ctx context.Context, path string) (string, error) {
	rel, inside := relative(t.head, path)
	if !inside {
		return "", nil
	}
	return filepath.Join(t.dir, rel), t.Export(ctx, rel)
}

func (t *baseTree) release(ctx context.Context, f *finder, v variant, chartName string) (unit.Release, error) {
	r := v.recipe
	before, found := t.config.target(v.configured)
	switch {
	case found:
		r = f.withFlags(configuredRecipe(t.config.Dir, f.configRoot(), before))
	case r.chart.isRemote():
		return unit.Release{}, cmp.Or(t.config.broken, errNewChart)
	case v.configured != nil:
		r.ownSet = unit.Overrides{}
	}
	for _, file := range r.files {
		if _, err := t.earlier(ctx, file.path); err != nil {
			return unit.Release{}, err
		}
	}
	r.files = earlierFiles(r.files, t.head, t.root, t.dir)
	if r.chart.isRemote() {
		return f.earlierRelease(ctx, r)
	}
	path, err := t.earlierChart(ctx, r.chart.path, chartName)
	if err != nil {
		return unit.Release{}, err
	}
	return f.releaseOfChart(ctx, r, location{root: t.root, path: path})
}

// earlierChart exports a chart's earlier state: from the same place, or from a deleted folder of a chart of that name.
func (t *baseTree) earlierChart(ctx context.Context, head, name string) (string, error) {
	path, err := t.earlier(ctx, head)
	if err != nil {
		return "", err
	}
	if rel, _ := relative(t.head, head); t.InSubmodule(rel) {
		return "", errInSubmodule
	}
	if path == "" || !isChart(path) && (!isArchive(path) || !exists(path)) {
		deleted, err := t.deletedCharts(ctx)
		if err != nil {
			return "", err
		}
		i := slices.IndexFunc(deleted, func(d deletedChart) bool { return d.name == name })
		if i < 0 {
			return "", errNewChart
		}
		path = filepath.Join(t.dir, deleted[i].folder)
	}
	return path, t.exportChart(ctx, path, map[string]bool{})
}

func (t *baseTree) exportChart(ctx context.Context, path string, seen map[string]bool) error {
	rel, inside := relative(t.dir, path)
	if seen[path] || !inside {
		return nil
	}
	seen[path] = true
	if err := t.Export(ctx, rel); err != nil {
		return err
	}
	for _, dependency := range localDependencies(t.root, path) {
		if err := t.exportChart(ctx, dependency, seen); err != nil {
			return err
		}
	}
	return nil
}
