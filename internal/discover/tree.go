package discover

import (
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/source/charts"
	"github.com/driftgate/driftgate/internal/unit"
)

// history is an earlier state of a folder. Its paths are relative, with forward slashes.
type history interface {
	Changed(path string) bool
	// Deleted lists files that only the earlier state has, every such Chart.yaml among them.
	Deleted() []string
	// Export makes the earlier files readable.
	Export(ctx context.Context, paths ...string) error
}

// baseTree is the earlier state of the folder head. Its files are in dir, and may reach as far as root.
type baseTree struct {
	history
	head, dir, root string
	// commit is empty for a copy of a folder.
	commit string
	config baseConfig
}

func (t *baseTree) changed(path string) bool {
	rel, inside := relative(t.head, path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil && resolved != path && t.changed(resolved) {
		return true
	}
	return inside && t.Changed(rel)
}

// chartChanged also looks at what the chart's symlinks and file:// dependencies lead to.
func (t *baseTree) chartChanged(root, path string, seen map[string]bool) bool {
	if seen[path] || !charts.Within(root, path) {
		return false
	}
	seen[path] = true
	return t.changed(path) || slices.ContainsFunc(slices.Concat(localDependencies(root, path), linkTargets(path)), func(next string) bool {
		return t.chartChanged(root, next, seen)
	})
}

func linkTargets(dir string) []string {
	var targets []string
	// What cannot be read here fails when the chart is loaded.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type() == fs.ModeSymlink {
			if resolved, err := filepath.EvalSymlinks(path); err == nil {
				targets = append(targets, resolved)
			}
		}
		return nil
	})
	return targets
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
	if before, found := t.config.target(v.configured); found {
		r = f.withFlags(configuredRecipe(t.config.Dir, f.configRoot(), before))
	} else if r.chart.isRemote() {
		return unit.Release{}, errNewChart
	}
	for _, file := range r.files {
		if _, err := t.earlier(ctx, file.path); err != nil {
			return unit.Release{}, err
		}
	}
	r.files = earlierFiles(r.files, t.head, t.root, t.dir)
	if r.chart.isRemote() {
		return f.release(ctx, r)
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

type deletedChart struct {
	name, folder string
}

func (t *baseTree) deletedCharts(ctx context.Context) ([]deletedChart, error) {
	var deleted []deletedChart
	for _, file := range t.Deleted() {
		if path.Base(file) != "Chart.yaml" {
			continue
		}
		if err := t.Export(ctx, file); err != nil {
			return nil, err
		}
		if metadata, err := charts.ReadMetadata(t.root, filepath.Join(t.dir, path.Dir(file))); err == nil {
			deleted = append(deleted, deletedChart{name: metadata.Name, folder: path.Dir(file)})
		}
	}
	// A chart comes before its subcharts.
	slices.SortStableFunc(deleted, func(a, b deletedChart) int { return strings.Count(a.folder, "/") - strings.Count(b.folder, "/") })
	return deleted, nil
}

// noteDeletedCharts passes over subcharts, and over charts that only moved to one of folders.
func (f *finder) noteDeletedCharts(ctx context.Context, s *scope, folders []string) {
	if s.base.tree == nil {
		return
	}
	deleted, _ := s.base.tree.deletedCharts(ctx) // Only a note depends on it.
	if len(deleted) == 0 {
		return
	}
	present := map[string]bool{}
	for _, folder := range folders {
		if metadata, err := charts.ReadMetadata(s.root, folder); err == nil {
			present[metadata.Name] = true
		}
	}
	var gone []string
	for _, chart := range deleted {
		folder := filepath.Join(s.base.tree.head, chart.folder)
		isSubchart := slices.ContainsFunc(folders, func(parent string) bool { return charts.Within(parent, folder) })
		if charts.Within(s.path, folder) && !isSubchart && !present[chart.name] {
			gone = append(gone, charts.Display(folder))
		}
		folders = append(slices.Clip(folders), folder)
	}
	f.noteList("Deleted, so not checked", gone)
}
