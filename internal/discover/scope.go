package discover

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/config"
	"github.com/driftgate/driftgate/internal/source/charts"
	"github.com/driftgate/driftgate/internal/source/confine"
	"github.com/driftgate/driftgate/internal/unit"
)

// scope is one PATH of the command line.
type scope struct {
	location
	typed string
	inGit bool
	ct    chartTesting
	base  base
}

func (f *finder) scopes() ([]*scope, error) {
	var scopes []*scope
	for _, typed := range f.Paths {
		where, err := f.locate(typed)
		if err != nil {
			return nil, err
		}
		s := &scope{location: where, typed: unit.Redact(typed)}
		if !where.isRemote() {
			s.inGit = exists(filepath.Join(s.root, ".git"))
			s.ct, err = readChartTesting(s.root, s.path)
			if err != nil {
				return nil, err
			}
		}
		scopes = append(scopes, s)
	}
	return scopes, nil
}

// locate reads a path or reference that the user typed.
func (f *finder) locate(typed string) (location, error) {
	if charts.IsReference(typed) {
		ref, err := charts.ParseReference(typed)
		return location{ref: ref}, err
	}
	path, err := realPath(typed)
	if errors.Is(err, fs.ErrNotExist) {
		return location{}, fmt.Errorf("%s does not exist; name a chart, a folder of charts, or a published chart by its URL", typed)
	}
	if err != nil {
		return location{}, fmt.Errorf("cannot read %s: %w", typed, err)
	}
	if filepath.Base(path) == "Chart.yaml" {
		path = filepath.Dir(path)
	}
	return location{root: f.rootOf(path), path: path}, nil
}

// rootOf is the folder that a chart at path may read: its git checkout, or the nearest thing to one.
func (f *finder) rootOf(path string) string {
	dir := path
	if !isDir(path) {
		dir = filepath.Dir(path)
	}
	if root := config.RepositoryRoot(dir); exists(filepath.Join(root, ".git")) {
		return root
	}
	if dir != f.cwd && confine.Within(f.cwd, dir) && f.cwd != filepath.Dir(f.cwd) {
		return f.cwd
	}
	if len(localDependencies(dir, dir)) > 0 {
		return filepath.Dir(dir)
	}
	return dir
}

func (f *finder) search(ctx context.Context, s *scope) ([]candidate, error) {
	if s.isOneChart() {
		return f.chartCandidates(ctx, s, s.location)
	}
	if !isDir(s.path) && !isManifest(s.path) {
		return nil, fmt.Errorf("%s is neither a chart archive (.tgz) nor YAML; name a chart's folder instead", s.typed)
	}
	folders, err := s.chartFolders()
	if err != nil {
		return nil, err
	}
	err = f.accountForChartTesting(ctx, s, folders)
	if err != nil {
		return nil, err
	}
	return f.searchRepository(ctx, s, folders)
}

// searchRepository takes the GitOps entries, the configured targets, and the charts that neither of those uses.
func (f *finder) searchRepository(ctx context.Context, s *scope, folders []string) ([]candidate, error) {
	if len(folders) > 0 && !f.All && s.base.untouched() {
		return nil, nil
	}
	entries, err := f.entryCandidates(ctx, s)
	if err != nil {
		return nil, err
	}
	locations := f.configuredLocations(s)
	f.accountForRemovedTargets(s)
	hadCharts, err := f.accountForDeletedCharts(ctx, s, folders, entries.reads)
	if err != nil {
		return nil, err
	}
	if len(folders)+len(locations)+len(f.found.Skipped) == 0 && !entries.exist && !hadCharts {
		return nil, fmt.Errorf("%s holds no Chart.yaml, HelmRelease, Kustomization or Application; name a chart's folder, or a folder above one", s.typed)
	}
	for _, folder := range f.withoutExcluded(s, folders) {
		where := location{root: s.root, path: folder}
		if !slices.Contains(entries.charts, folder) && !slices.Contains(locations, where) {
			locations = append(locations, where)
		}
	}
	candidates := entries.candidates
	for _, where := range locations {
		ofChart, err := f.chartCandidates(ctx, s, where)
		if err != nil {
			return nil, err
		}
		candidates = append(candidates, ofChart...)
	}
	return candidates, nil
}

func (s *scope) isOneChart() bool {
	return s.isRemote() || isChart(s.path) || isArchive(s.path)
}

func (s *scope) chartFolders() ([]string, error) {
	folders, err := s.ct.chartFolders(s.path)
	if err != nil || len(folders) > 0 {
		return folders, err
	}
	return findCharts(s.path)
}

// searches reports whether a folder lies in the scope, and not in one that the search passes over.
func (s *scope) searches(folder string) bool {
	rel, inside := relative(s.path, folder)
	return inside && (rel == "." || !slices.ContainsFunc(strings.Split(rel, "/"), isOutOfSight))
}

// findCharts does not look inside a chart, so subcharts are not found.
func findCharts(dir string) ([]string, error) {
	var folders []string
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir():
			return err
		case path != dir && isOutOfSight(entry.Name()):
			return filepath.SkipDir
		case isChart(path):
			folders = append(folders, path)
			return filepath.SkipDir
		}
		return nil
	})
	return folders, err
}

func isOutOfSight(folder string) bool {
	return strings.HasPrefix(folder, ".") || slices.Contains([]string{"node_modules", "vendor", "testdata"}, folder)
}

func isChart(dir string) bool {
	return exists(filepath.Join(dir, "Chart.yaml"))
}

func isArchive(path string) bool {
	return (strings.HasSuffix(path, ".tgz") || strings.HasSuffix(path, ".tar.gz")) && !isDir(path)
}

func isManifest(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// relative spells path from dir with forward slashes, and reports whether it lies within dir.
func relative(dir, path string) (string, bool) {
	rel, err := filepath.Rel(dir, path)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}
