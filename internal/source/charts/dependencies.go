package charts

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/driftgate/driftgate/internal/source/confine"
	"github.com/driftgate/driftgate/internal/unit"
)

// builder does for one chart what helm dependency build does. Helm's own downloader takes
// no context, knows no mirrors, and follows file:// and symlinks anywhere.
type builder struct {
	store  *Store
	root   string
	budget *budget
	// published, if set, lends its subcharts to the dependencies that they satisfy.
	published *bundle
}

// local reads an archive or a folder; dependents are the folders that led to it through file://.
func (b builder) local(ctx context.Context, path string, dependents []string) (*bundle, error) {
	resolved, err := confine.Root(b.root).Resolve(path)
	if err != nil {
		return nil, err
	}
	built, err := b.read(ctx, resolved, dependents)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", confine.Display(path), err)
	}
	return built, nil
}

func (b builder) read(ctx context.Context, path string, dependents []string) (*bundle, error) {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		data, err := confine.Root(b.root).Read(path, maxChartSize)
		if err != nil {
			return nil, err
		}
		return unpackWhole(data, b.budget)
	}
	if slices.Contains(dependents, path) {
		return nil, unit.Invalidf("it depends on itself through file://; break the cycle")
	}
	contents, err := readFolder(b.root, path, b.budget)
	if err != nil {
		return nil, err
	}
	built, err := newBundle(contents, b.budget, len(dependents))
	if err != nil {
		return nil, err
	}
	return built, b.complete(ctx, built, append(dependents, path))
}

// complete gives each declared dependency its subchart, and drops the outdated copies of those.
func (b builder) complete(ctx context.Context, parent *bundle, trail []string) error {
	var wanted []*bundle
	declared := map[string]bool{}
	for _, dependency := range parent.metadata.Dependencies {
		subchart, err := b.dependency(ctx, parent, dependency, trail)
		if err != nil {
			return fmt.Errorf("dependency %s: %w", dependency.Name, err)
		}
		declared[dependency.Name] = true
		if !slices.ContainsFunc(wanted, subchart.sameRelease) {
			wanted = append(wanted, subchart)
		}
	}
	undeclared := slices.DeleteFunc(parent.subcharts, func(s *bundle) bool { return declared[s.metadata.Name] })
	parent.subcharts = append(wanted, undeclared...)
	return nil
}

func (b *bundle) sameRelease(other *bundle) bool {
	return b.metadata.Name == other.metadata.Name && b.metadata.Version == other.metadata.Version
}

func (b builder) dependency(ctx context.Context, parent *bundle, dependency *chart.Dependency, trail []string) (*bundle, error) {
	vendored := parent.subchart(dependency.Name, dependency.Version)
	if dir, isLocal := LocalDependency(trail[len(trail)-1], dependency); isLocal {
		// A copy in charts/ may be left from an earlier build, so the folder wins wherever it can be had.
		if _, err := confine.Root(b.root).Resolve(dir); err != nil && vendored != nil {
			return vendored, nil
		}
		return b.fromFolder(ctx, dir, dependency, trail)
	}
	if dependency.Repository == "" {
		vendored = parent.subchart(dependency.Name, "")
		if vendored == nil {
			return nil, unit.Invalidf("it names no repository and is not in charts/; add one or the other")
		}
		return vendored, nil
	}
	version, inSync := parent.lockedVersion(dependency)
	if locked := parent.subchart(dependency.Name, version); locked != nil {
		return locked, nil
	}
	if !inSync {
		return nil, unit.Invalidf("the lock file is out of sync with Chart.yaml; run helm dependency update")
	}
	if lent := b.published.descendant(dependency.Name, version); lent != nil {
		return lent, nil
	}
	ref := unit.Reference{Repository: dependency.Repository, Name: dependency.Name, Version: version}
	archive, err := b.store.download(ctx, ref)
	if err != nil {
		return nil, err
	}
	return unpackDownload(ref, archive, b.budget)
}

func (b builder) fromFolder(ctx context.Context, dir string, dependency *chart.Dependency, trail []string) (*bundle, error) {
	subchart, err := b.local(ctx, dir, trail)
	if err != nil {
		return nil, err
	}
	found := subchart.metadata
	if found.Name != dependency.Name || dependency.Version != "" && !satisfies(found.Version, dependency.Version) {
		return nil, unit.Invalidf("%s holds %s %s, but Chart.yaml asks for %s %s; make them agree",
			dependency.Repository, found.Name, found.Version, dependency.Name, dependency.Version)
	}
	return subchart, nil
}

// LocalDependency returns the folder of a file:// dependency of the chart in dir.
func LocalDependency(dir string, dependency *chart.Dependency) (string, bool) {
	path, isLocal := strings.CutPrefix(dependency.Repository, "file://")
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return filepath.Clean(path), isLocal
}

// lockedVersion is the version in the lock file, or else the declared range.
func (b *bundle) lockedVersion(dependency *chart.Dependency) (version string, inSync bool) {
	if b.lock == nil {
		return dependency.Version, true
	}
	for _, locked := range b.lock.Dependencies {
		if locked == nil || locked.Name != dependency.Name {
			continue
		}
		if dependency.Version == "" || satisfies(locked.Version, dependency.Version) {
			return locked.Version, true
		}
	}
	return dependency.Version, false
}
