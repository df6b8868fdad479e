package charts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/driftgate/driftgate/internal/git"
	"github.com/driftgate/driftgate/internal/source/confine"
	"github.com/driftgate/driftgate/internal/unit"
)

// builder fetches one chart's dependencies as Helm, Argo CD or Flux would. Helm's own downloader takes
// no context, knows no mirrors, and follows file:// and symlinks anywhere.
type builder struct {
	store  *Store
	root   string
	by     unit.Builder
	omits  omitter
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
	contents, err := readFolder(b.root, path, b.omits, b.budget)
	if err != nil {
		return nil, err
	}
	built, err := newBundle(contents, b.budget, len(dependents))
	if err != nil {
		return nil, err
	}
	// None of the tools builds a dependency's own dependencies. Whoever published the chart may have.
	if len(dependents) > 0 && b.published == nil {
		return built, nil
	}
	return built, b.complete(ctx, built, append(dependents, path))
}

// complete gives each declared dependency its subchart, and drops the outdated copies of those.
func (b builder) complete(ctx context.Context, parent *bundle, trail []string) error {
	keepsCopies, err := b.keepsCopies(ctx, parent, trail[len(trail)-1])
	if err != nil {
		return err
	}
	lacks := func(dependency *chart.Dependency) bool {
		if keepsCopies || dependency.Repository == "" {
			return parent.subchart(dependency.Name, "") == nil
		}
		return parent.subchart(dependency.Name, dependency.Version) == nil
	}
	needsBuild := slices.ContainsFunc(parent.metadata.Dependencies, lacks)
	if keepsCopies && !needsBuild {
		return nil
	}
	if needsBuild && b.by != unit.ByFlux {
		if err := parent.checkLock(); err != nil {
			return err
		}
	}
	var wanted []*bundle
	declared := map[string]bool{}
	for _, dependency := range parent.metadata.Dependencies {
		if keepsCopies && b.by == unit.ByFlux && !lacks(dependency) {
			continue
		}
		subchart, err := b.dependency(ctx, parent, dependency, needsBuild, trail)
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

// keepsCopies reports whether the tool would find the subcharts in charts/, and so take them whatever their versions.
// Those that git ignores are left from a local build, and reach no cluster.
func (b builder) keepsCopies(ctx context.Context, parent *bundle, dir string) (bool, error) {
	if b.by == unit.ByHelm || len(parent.subcharts) == 0 || len(parent.metadata.Dependencies) == 0 {
		return false, nil
	}
	if _, err := os.Lstat(filepath.Join(b.root, ".git")); errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	ignored, err := git.Run(ctx, dir, "ls-files", "--others", "--ignored", "--exclude-standard", "--", "charts/*.tgz", "charts/*/Chart.yaml")
	return ignored == "", err
}

func (b *bundle) sameRelease(other *bundle) bool {
	return b.metadata.Name == other.metadata.Name && b.metadata.Version == other.metadata.Version
}

// dependency finds one subchart. With needsBuild, the tool would go by the lock alone.
func (b builder) dependency(ctx context.Context, parent *bundle, declared *chart.Dependency, needsBuild bool, trail []string) (*bundle, error) {
	dependency := declared
	if locked := parent.locked(declared); locked != nil && (needsBuild || fits(locked.Version, declared.Version)) {
		dependency = locked
	} else if parent.lock != nil && needsBuild && parent.subchart(declared.Name, declared.Version) == nil {
		return nil, parent.staleLock()
	}
	vendored := parent.subchart(dependency.Name, dependency.Version)
	if dir, isLocal := LocalDependency(trail[len(trail)-1], dependency); isLocal {
		// A copy in charts/ may be left from an earlier build, so the folder wins wherever it can be had.
		if _, err := confine.Root(b.root).Resolve(dir); errors.Is(err, unit.ErrInvalid) && vendored != nil {
			return vendored, nil
		}
		return b.fromFolder(ctx, dir, declared, dependency, trail)
	}
	if dependency.Repository == "" {
		vendored = parent.subchart(dependency.Name, "")
		if vendored == nil {
			return nil, unit.Invalidf("it names no repository and is not in charts/; add one or the other")
		}
		return vendored, nil
	}
	if subchart := cmp.Or(vendored, b.published.descendant(dependency.Name, dependency.Version)); subchart != nil {
		return subchart, nil
	}
	ref := unit.Reference{Repository: dependency.Repository, Name: dependency.Name, Version: dependency.Version}
	archive, err := b.store.download(ctx, ref)
	if err != nil {
		return nil, err
	}
	return unpackDownload(ref, archive.path, b.budget)
}

func (b builder) fromFolder(ctx context.Context, dir string, declared, locked *chart.Dependency, trail []string) (*bundle, error) {
	subchart, err := b.local(ctx, dir, trail)
	if err != nil {
		return nil, err
	}
	found := subchart.metadata
	switch {
	case found.Name == locked.Name && fits(found.Version, locked.Version):
		return subchart, nil
	case found.Name == declared.Name && fits(found.Version, declared.Version):
		return nil, unit.Invalidf("%s holds version %s, but Chart.lock has %s; run helm dependency update", locked.Repository, found.Version, locked.Version)
	}
	return nil, unit.Invalidf("%s holds %s %s, but Chart.yaml asks for %s %s; make them agree",
		locked.Repository, found.Name, found.Version, declared.Name, declared.Version)
}

// LocalDependency returns the folder of a file:// dependency of the chart in dir.
func LocalDependency(dir string, dependency *chart.Dependency) (string, bool) {
	path, isLocal := strings.CutPrefix(dependency.Repository, "file://")
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return filepath.Clean(path), isLocal
}
