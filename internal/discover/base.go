package discover

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/driftgate/driftgate/internal/git"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/source/charts"
	"github.com/driftgate/driftgate/internal/unit"
)

// base is what a scope replaces: one chart, a whole tree, or, as the zero value, nothing.
type base struct {
	chart *location
	tree  *baseTree
	// missing says why a base that was asked for cannot exist.
	missing error
}

// openBases comes before any search, because what one base says of the config holds for every scope.
func (f *finder) openBases(ctx context.Context, scopes []*scope) error {
	for _, s := range scopes {
		var err error
		s.base, err = f.openBase(ctx, s)
		if err != nil {
			return err
		}
		tree := s.base.tree
		if tree == nil {
			continue
		}
		tree.config, err = tree.readConfig(ctx, f.Config, f.cwd)
		if err != nil {
			return err
		}
		if f.found.BaseConfig == nil {
			f.found.BaseConfig, f.found.BaseCommit = &tree.config.Config, tree.commit
		}
		if tree.config.changed && !f.All {
			f.All = true
			f.note("The config changed, so what did not change is checked too.")
		}
	}
	return nil
}

func (f *finder) openBase(ctx context.Context, s *scope) (base, error) {
	switch {
	case f.Base == "":
		return base{}, nil
	case charts.IsReference(f.Base) || exists(f.Base):
		return f.openPathBase(ctx, s)
	case s.isRemote() && exists(filepath.Join(f.rootOf(f.cwd), ".git")):
		if _, err := f.openGitBase(ctx, f.rootOf(f.cwd)); err != nil {
			return base{}, err
		}
		return base{missing: noBasef(result.KnownLimit, "a published chart has no git history; give an earlier version's reference as --base")}, nil
	case !s.inGit:
		return base{}, fmt.Errorf("there is no such path, and %s is not in a git checkout; for a git ref, clone with history (fetch-depth: 0)", s.typed)
	}
	tree, err := f.openGitBase(ctx, s.root)
	return base{tree: tree}, err
}

func (f *finder) openGitBase(ctx context.Context, root string) (*baseTree, error) {
	if f.gitBases[root] == nil {
		commit, err := git.Open(ctx, root, f.Base, f.TempDir)
		if err != nil {
			return nil, err
		}
		f.gitBases[root] = &baseTree{history: commit, commit: commit.Commit, head: root, dir: commit.Dir, root: commit.Dir}
	}
	return f.gitBases[root], nil
}

func (f *finder) openPathBase(ctx context.Context, s *scope) (base, error) {
	where, err := f.locate(f.Base)
	if err != nil {
		return base{}, err
	}
	if isDir(where.path) && !isChart(where.path) {
		return f.openFolderBase(s, where)
	}
	if len(f.Paths) > 1 || !s.isOneChart() {
		return base{}, errors.New("it is one chart, so name one chart to check; for several, give a git ref or an earlier copy of their folder")
	}
	if !isDir(where.path) {
		_, err = f.chart(ctx, where)
	}
	return base{chart: &where}, err
}

// openFolderBase takes an earlier copy of the named folder, or of the whole checkout.
func (f *finder) openFolderBase(s *scope, where location) (base, error) {
	if s.isRemote() {
		return base{}, errors.New("it holds no Chart.yaml; name a chart")
	}
	head := s.root
	if rel, _ := relative(s.root, s.path); !exists(filepath.Join(where.path, rel)) || isChart(s.path) && rel == "." {
		head = s.path
		if s.isOneChart() || !isDir(s.path) {
			head = filepath.Dir(s.path)
		}
	}
	before := listFiles(where.path)
	if before.err != nil {
		return base{}, unreadableBase(before.err)
	}
	holdsChart := slices.ContainsFunc(before.names(), func(file string) bool { return filepath.Base(file) == "Chart.yaml" })
	if !slices.ContainsFunc(before.names(), isManifest) || s.isOneChart() && !holdsChart {
		return base{}, errors.New("it holds no Chart.yaml; name the earlier chart's folder, or an earlier copy of the repository")
	}
	earlier := compareFolders(head, listFiles(head), where.path, before)
	return base{tree: &baseTree{history: earlier, head: head, dir: where.path, root: where.root}}, nil
}

// predecessor gives a loaded target its Base, or returns why it has none.
type predecessor func(ctx context.Context, v variant, loaded *unit.Target) error

func (b base) predecessor(f *finder, chartName string) predecessor {
	return func(ctx context.Context, v variant, loaded *unit.Target) error {
		switch {
		case b.chart != nil:
			release, err := f.releaseOfChart(ctx, v.recipe, *b.chart)
			return b.attach(ctx, loaded, release, err)
		case b.tree != nil:
			release, err := b.tree.release(ctx, f, v, chartName)
			return b.attach(ctx, loaded, release, err)
		}
		return b.explain(ctx, loaded, b.missing)
	}
}

// attach sets the base, under the same name and namespace, or says why there is none.
func (b base) attach(ctx context.Context, loaded *unit.Target, release unit.Release, err error) error {
	release.Name, release.Namespace = loaded.Release.Name, loaded.Release.Namespace
	loaded.Base = &release
	return b.explain(ctx, loaded, err)
}

// releaseOfChart installs another version of a recipe's chart, with its own copy of the values files inside it.
func (f *finder) releaseOfChart(ctx context.Context, r recipe, earlier location) (unit.Release, error) {
	folder, err := f.folderOf(ctx, earlier)
	if err != nil {
		return unit.Release{}, err
	}
	r.files, r.chart = earlierFiles(r.files, r.chart.path, folder.root, folder.path), earlier
	return f.earlierRelease(ctx, r)
}

func (f *finder) earlierRelease(ctx context.Context, r recipe) (unit.Release, error) {
	release, err := f.release(ctx, r)
	if err == nil {
		err = borrow(&release, unit.Release{Set: r.ownSet}, r.files)
	}
	return release, err
}

// folderOf unpacks a chart unless it is a folder already.
func (f *finder) folderOf(ctx context.Context, where location) (location, error) {
	if isDir(where.path) {
		return where, nil
	}
	chart, err := f.chart(ctx, where)
	return location{root: chart.Dir, path: chart.Dir}, err
}

// earlierFiles swaps each file in head for its copy in dir. A file that is new serves the base too.
func earlierFiles(files []valuesFile, head, root, dir string) []valuesFile {
	earlier := slices.Clone(files)
	for i, file := range files {
		if rel, inside := relative(head, file.path); inside && !file.inBase && exists(filepath.Join(dir, rel)) {
			earlier[i] = valuesFile{root: root, path: filepath.Join(dir, rel), inBase: true}
		}
	}
	return earlier
}
