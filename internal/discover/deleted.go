package discover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/config"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/source/charts"
	"github.com/driftgate/driftgate/internal/source/confine"
	"github.com/driftgate/driftgate/internal/unit"
)

type deletedChart struct {
	name, folder string
}

func (t *baseTree) deletedCharts(ctx context.Context) ([]deletedChart, error) {
	var deleted []deletedChart
	for _, file := range t.Deleted() {
		if path.Base(file) != "Chart.yaml" {
			continue
		}
		folder := path.Dir(file)
		if err := t.Export(ctx, file); err != nil {
			return nil, err
		}
		metadata, err := charts.ReadMetadata(t.root, filepath.Join(t.dir, folder))
		switch {
		case err == nil:
			deleted = append(deleted, deletedChart{name: metadata.Name, folder: folder})
		case !errors.Is(err, unit.ErrInvalid): // An invalid one was no chart.
			return nil, err
		}
	}
	// A chart comes before its subcharts.
	slices.SortStableFunc(deleted, func(a, b deletedChart) int { return strings.Count(a.folder, "/") - strings.Count(b.folder, "/") })
	return deleted, nil
}

// accountForDeletedCharts tells of each Chart.yaml that is gone, and reports whether there is one.
// It passes over subcharts, and over charts that only moved to one of folders. reads are what the head's manifests take.
func (f *finder) accountForDeletedCharts(ctx context.Context, s *scope, folders, reads []string) (bool, error) {
	if s.base.tree == nil {
		return false, nil
	}
	deleted, err := s.base.tree.deletedCharts(ctx)
	if err != nil {
		return false, unreadableBase(err)
	}
	var gone []string
	parents, found := slices.Clone(folders), false
	for _, chart := range deleted {
		folder := filepath.Join(s.base.tree.head, chart.folder)
		isSubchart := slices.ContainsFunc(parents, func(parent string) bool { return confine.Within(parent, folder) })
		parents = append(parents, folder)
		if isSubchart || !s.searches(folder) || s.ct.excludes(s.root, folder) {
			continue
		}
		found = true
		left, err := remains(folder, reads)
		switch {
		case err != nil:
			return false, err
		case left != "":
			reason := fmt.Sprintf("this change takes away its Chart.yaml and leaves %s, so Helm cannot load it; put Chart.yaml back, or delete the whole chart", left)
			f.skip(Skipped{Name: chart.name, Path: confine.Display(folder), Reason: reason, Cause: result.BrokenByChange})
		case !slices.ContainsFunc(folders, func(other string) bool { return isNamed(s.root, other, chart.name) }):
			gone = append(gone, confine.Display(folder))
		}
	}
	f.noteList("Deleted, so not checked", gone)
	return found, nil
}

func isNamed(root, folder, name string) bool {
	metadata, err := charts.ReadMetadata(root, folder)
	return err == nil && metadata.Name == name
}

// remains names something that only a chart would hold. A README or downloaded dependencies are not,
// nor is a values.yaml that a manifest goes on reading.
func remains(folder string, reads []string) (string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil && isDir(folder) {
		return "", err
	}
	for _, entry := range entries {
		name, file := entry.Name(), filepath.Join(folder, entry.Name())
		isRead := slices.Contains(reads, file) || slices.Contains(reads, folder)
		if strings.HasPrefix(strings.ToLower(name), "chart.") && name != "Chart.lock" || name == "values.yaml" && !isRead {
			return name, nil
		}
		if name == "templates" && len(listFiles(file).kinds) > 0 {
			return "templates/", nil
		}
	}
	return "", nil
}

// accountForRemovedTargets tells of the published charts that the config no longer deploys.
func (f *finder) accountForRemovedTargets(s *scope) {
	if s.base.tree == nil || !confine.Within(s.path, s.base.tree.config.Dir) {
		return
	}
	was := s.base.tree.config
	for _, before := range was.Targets {
		chart := chartOf(before)
		if chart.isRemote() && !slices.ContainsFunc(f.Config.Targets, func(now config.Target) bool { return sameTarget(before, now) }) {
			f.skip(Skipped{Name: cmp.Or(before.Name, chart.String()), Path: confine.Display(was.File), Reason: "this change removes it from the config, which does not say how it is removed from the cluster", Cause: result.KnownLimit})
		}
	}
}
