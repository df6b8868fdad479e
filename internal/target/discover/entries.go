package discover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/driftgate/driftgate/internal/target"
	"github.com/driftgate/driftgate/internal/target/charts"
	"github.com/driftgate/driftgate/internal/target/gitops"
)

// entries are a scope's HelmReleases and Applications.
type entries struct {
	candidates []candidate
	// charts are the folders that they install.
	charts []string
	// exist counts the skipped and the deleted ones too.
	exist bool
}

// earlierEntries are the base's entries by name, or why they cannot be known.
type earlierEntries struct {
	byName map[string]gitops.Entry
	err    error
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
		if earlier = tree.entries(ctx, s); errors.Is(earlier.err, target.ErrUnavailable) {
			return entries{}, earlier.err
		}
		found.exist = found.exist || len(earlier.byName) > 0
		f.noteDeletedEntries(repo, earlier)
	}
	for _, entry := range repo.Entries {
		found.candidates = append(found.candidates, f.entryCandidate(s, entry, earlier))
		if entry.LocalChart != "" {
			found.charts = append(found.charts, filepath.Join(s.root, entry.LocalChart))
		}
	}
	return found, nil
}

// mayHaveHeldEntry spares a chart repository the export of its whole base for a deleted template.
func (s *scope) mayHaveHeldEntry(deleted string) bool {
	file := filepath.Join(s.base.tree.head, deleted)
	for dir := filepath.Dir(file); charts.Within(s.root, dir) && dir != s.root; dir = filepath.Dir(dir) {
		if isChart(dir) {
			return false
		}
	}
	return isManifest(file) && charts.Within(s.path, file)
}

// entries exports the whole base, because overlays and sources may be anywhere in it.
func (t *baseTree) entries(ctx context.Context, s *scope) earlierEntries {
	earlier := earlierEntries{byName: map[string]gitops.Entry{}}
	rel, _ := relative(t.head, s.path)
	if earlier.err = t.Export(ctx, "."); earlier.err != nil || !exists(filepath.Join(t.dir, rel)) {
		return earlier
	}
	repo, err := gitops.Scan(t.dir, []string{rel})
	if err != nil {
		return earlierEntries{err: err}
	}
	for _, entry := range repo.Entries {
		earlier.byName[entry.Name] = entry
	}
	return earlier
}

func (f *finder) noteDeletedEntries(repo *gitops.Repo, earlier earlierEntries) {
	var gone []string
	for name := range earlier.byName {
		if !slices.ContainsFunc(repo.Entries, func(entry gitops.Entry) bool { return entry.Name == name }) &&
			!slices.ContainsFunc(repo.Skipped, func(skipped gitops.Skipped) bool { return skipped.Name == name }) {
			gone = append(gone, name)
		}
	}
	slices.Sort(gone)
	f.noteList("Removed releases, not checked", gone)
}

func (f *finder) entryCandidate(s *scope, entry gitops.Entry, earlier earlierEntries) candidate {
	file := filepath.Join(s.root, entry.Path)
	before, existed := earlier.byName[entry.Name]
	c := candidate{stem: entry.Name, path: charts.Display(file), folder: file, replay: []string{s.typed, "--target", entry.Name}}
	c.key = c.path + "\x00" + c.stem
	c.changed = !existed || before.Fingerprint != entry.Fingerprint ||
		entry.LocalChart != "" && s.base.chartChanged(location{root: s.root, path: filepath.Join(s.root, entry.LocalChart)}) ||
		s.base.filesChanged(f.given)
	c.load = func(ctx context.Context) (target.Target, error) {
		loaded, err := f.loadEntry(ctx, entry, f.given)
		loaded.Path = c.path
		switch {
		case err != nil || s.base.tree == nil:
		case earlier.err != nil:
			err = attach(ctx, &loaded, target.Release{}, earlier.err)
		case !existed:
			loaded.NoBase = "the release is new"
		default:
			err = f.attachEntry(ctx, &loaded, before, s.base.tree)
		}
		return loaded, err
	}
	return c
}

func (f *finder) attachEntry(ctx context.Context, loaded *target.Target, before gitops.Entry, tree *baseTree) error {
	replaced, err := f.loadEntry(ctx, before, earlierFiles(f.given, tree.head, tree.root, tree.dir))
	if was, now := replaced.Release, loaded.Release; err == nil && (was.Name != now.Name || was.Namespace != now.Namespace) {
		loaded.NoBase = fmt.Sprintf("the release moves from %s/%s to %s/%s, which is a new install and not an upgrade", was.Namespace, was.Name, now.Namespace, now.Name)
		return nil
	}
	return attach(ctx, loaded, replaced.Release, err)
}

// loadEntry lays the command line over what the manifest says.
func (f *finder) loadEntry(ctx context.Context, entry gitops.Entry, files []valuesFile) (target.Target, error) {
	loaded, err := entry.Load(ctx, f.store)
	if err != nil {
		return target.Target{}, err
	}
	release := &loaded.Release
	release.Name, release.Namespace = cmp.Or(f.ReleaseName, release.Name), cmp.Or(f.Namespace, release.Namespace)
	release.Set = joinOverrides(release.Set, f.Set)
	release.Values, err = mergeValues(release.Values, files)
	return loaded, err
}
