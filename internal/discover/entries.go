package discover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/driftgate/driftgate/internal/gitops"
	"github.com/driftgate/driftgate/internal/source/charts"
	"github.com/driftgate/driftgate/internal/unit"
)

// entries are a scope's HelmReleases and Applications.
type entries struct {
	candidates []candidate
	// charts are the folders that they install.
	charts []string
	// exist counts the skipped and the deleted ones too.
	exist bool
}

func (f *finder) entryCandidates(ctx context.Context, s *scope) (entries, error) {
	if f.Repo != "" {
		return entries{}, nil // A release publishes charts, whoever installs them.
	}
	rel, _ := relative(s.root, s.path)
	repo, err := gitops.Scan(s.root, []string{rel})
	if err != nil {
		return entries{}, err
	}
	found := entries{exist: len(repo.Entries)+len(repo.Skipped) > 0}
	for _, skipped := range repo.Skipped {
		if file := filepath.Join(s.root, skipped.Path); f.All || s.base.pathChanged(file) {
			f.skip(Skipped{Name: skipped.Name, Path: charts.Display(file), Reason: skipped.Reason})
		}
	}
	var earlier earlierEntries
	if tree := s.base.tree; tree != nil && (found.exist || slices.ContainsFunc(tree.Deleted(), s.mayHaveHeldEntry)) {
		if earlier = tree.entries(ctx, s); errors.Is(earlier.err, unit.ErrUnavailable) {
			return entries{}, earlier.err
		}
		found.exist = found.exist || len(earlier.byName) > 0
		earlier.followRenames(repo)
		f.noteDeletedEntries(repo, earlier)
		found.candidates = strandedEntries(s, repo, earlier)
	}
	for _, entry := range repo.Entries {
		found.candidates = append(found.candidates, f.entryCandidate(s, entry, earlier))
		if entry.LocalChart != "" {
			found.charts = append(found.charts, filepath.Join(s.root, entry.LocalChart))
		}
	}
	return found, nil
}

func namedEntry(s *scope, name, file string) candidate {
	shown := charts.Display(file)
	return candidate{stem: name, path: shown, key: shown + "\x00" + name, folder: file, replay: []string{s.typed, "--target", name}}
}

func (f *finder) entryCandidate(s *scope, entry gitops.Entry, earlier earlierEntries) candidate {
	before, existed := earlier.byName[entry.Name]
	c := namedEntry(s, entry.Name, filepath.Join(s.root, entry.Path))
	c.changed = !existed || before.Fingerprint != entry.Fingerprint ||
		entry.LocalChart != "" && s.base.chartChanged(location{root: s.root, path: filepath.Join(s.root, entry.LocalChart)}) ||
		s.base.filesChanged(f.given)
	c.load = func(ctx context.Context) (unit.Target, error) {
		loaded, err := f.loadEntry(ctx, entry, f.given)
		loaded.Path = c.path
		switch {
		case err != nil || s.base.tree == nil:
		case earlier.err != nil:
			err = attach(ctx, &loaded, unit.Release{}, earlier.err)
		case !existed:
			loaded.NoBase = "the release is new"
		default:
			err = f.attachEntry(ctx, &loaded, before, s.base.tree)
		}
		return loaded, err
	}
	return c
}

func (f *finder) attachEntry(ctx context.Context, loaded *unit.Target, before gitops.Entry, tree *baseTree) error {
	replaced, err := f.loadEntry(ctx, before, earlierFiles(f.given, tree.head, tree.root, tree.dir))
	if err == nil && replaced.Release.Argo.Name != "" && loaded.Release.Argo.Name != "" {
		// An Application stays the same one whatever its release is called, and prunes what the old name rendered.
		loaded.Base = &replaced.Release
		return nil
	}
	if was, now := replaced.Release, loaded.Release; err == nil && (was.Name != now.Name || was.Namespace != now.Namespace) {
		loaded.NoBase = fmt.Sprintf("the release moves from %s/%s to %s/%s, which is a new install and not an upgrade", was.Namespace, was.Name, now.Namespace, now.Name)
		return nil
	}
	return attach(ctx, loaded, replaced.Release, err)
}

// loadEntry lays the command line over what the manifest says.
func (f *finder) loadEntry(ctx context.Context, entry gitops.Entry, files []valuesFile) (unit.Target, error) {
	loaded, err := entry.Load(ctx, f.store)
	if err != nil {
		return unit.Target{}, err
	}
	release := &loaded.Release
	release.Name, release.Namespace = cmp.Or(f.ReleaseName, release.Name), cmp.Or(f.Namespace, release.Namespace)
	release.Set = joinOverrides(release.Set, f.Set)
	release.Values, err = mergeValues(release.Values, files)
	return loaded, err
}
