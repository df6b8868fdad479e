package discover

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/driftgate/driftgate/internal/gitops"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/source/charts"
	"github.com/driftgate/driftgate/internal/source/confine"
	"github.com/driftgate/driftgate/internal/unit"
)

// entries are a scope's HelmReleases and Applications.
type entries struct {
	candidates []candidate
	// charts are the folders that they install, and reads the other files and folders that the manifests take.
	charts, reads []string
	// exist counts the skipped and the deleted ones too.
	exist bool
}

func (f *finder) entryCandidates(ctx context.Context, s *scope) (entries, error) {
	if f.Repo != "" {
		return entries{}, nil // A release publishes charts, whoever installs them.
	}
	change, err := scanChange(ctx, s)
	if err != nil {
		return entries{}, err
	}
	found := entries{exist: len(change.now) > 0 || slices.ContainsFunc(change.was, change.inScope)}
	for _, skipped := range change.unchecked() {
		f.skip(skipped)
	}
	if s.base.tree == nil && len(change.after.Entries) == 0 && len(change.after.Deployers) > 0 {
		f.note("The Kustomizations and Applications in %s deploy no chart.", s.typed)
	}
	for _, m := range change.now {
		for _, read := range m.Reads {
			found.reads = append(found.reads, filepath.Join(s.root, read))
		}
	}
	for _, entry := range change.after.Entries {
		c := f.entryCandidate(change, entry)
		_, broken := change.breakage(entry.Manifest)
		switch {
		case broken:
		case !c.changed && entry.State == gitops.Invalid:
			// Asking for everything, as a change to the config does, must not fail a change for an old fault.
			skipped := change.skipped(entry.Manifest, result.KnownLimit, entry.Reason)
			skipped.Unchanged = true
			f.skip(skipped)
		case (c.changed || f.All) && f.holdsNoChart(ctx, entry):
			skipped := change.skipped(entry.Manifest, result.KnownLimit, "its OCI artifact is not a Helm chart")
			skipped.Unchanged = !c.changed
			f.skip(skipped)
		default:
			found.candidates = append(found.candidates, c)
		}
		if entry.LocalChart != "" {
			found.charts = append(found.charts, filepath.Join(s.root, entry.LocalChart))
		}
	}
	return found, nil
}

// holdsNoChart downloads an artifact that its manifest does not say to be a chart. Any other failure comes again when the plan is loaded.
func (f *finder) holdsNoChart(ctx context.Context, entry gitops.Entry) bool {
	if !entry.MayBeNoChart {
		return false
	}
	_, err := entry.Load(ctx, f.store)
	return errors.Is(err, charts.ErrNoChart)
}

func (f *finder) entryCandidate(change *repoChange, entry gitops.Entry) candidate {
	file := filepath.Join(change.root, entry.Path)
	c := candidate{stem: entry.Name, path: confine.Display(file), folder: file, base: change.base}
	c.key, c.replay = c.path+"\x00"+entry.Name, []string{change.typed, "--target", entry.Name}
	for _, chart := range entry.Charts {
		c.charts = append(c.charts, location{root: change.root, path: filepath.Join(change.root, chart)})
	}
	before, existed := change.earlier[entry.Name]
	c.changed = !existed || before.Fingerprint != entry.Fingerprint || slices.ContainsFunc(c.charts, change.base.chartChanged) ||
		change.base.filesChanged(f.given)
	c.load = func(ctx context.Context) (unit.Target, error) {
		loaded, err := f.loadEntry(ctx, entry)
		loaded.Path = c.path
		if err != nil || change.base.tree == nil {
			return loaded, err
		}
		return loaded, change.base.explain(ctx, &loaded, f.attachEntry(ctx, change, entry, &loaded))
	}
	return c
}

// attachEntry gives a loaded entry its base, or returns why it has none.
func (f *finder) attachEntry(ctx context.Context, change *repoChange, entry gitops.Entry, loaded *unit.Target) error {
	tree := change.base.tree
	if entry.LocalChart != "" && tree.InSubmodule(entry.LocalChart) {
		return errInSubmodule
	}
	before, existed := change.earlier[entry.Name]
	if !existed {
		return change.whyNew(entry)
	}
	replaced, err := before.Load(ctx, f.store)
	if err != nil {
		return err
	}
	own, given := replaced.Release, earlierFiles(f.given, tree.head, tree.root, tree.dir)
	was, err := f.withCommandLine(own, given)
	if err == nil {
		err = borrow(&was, own, given)
	}
	if err != nil {
		return err
	}
	// An Application stays the same one whatever its release is called, and prunes what the old name rendered.
	now := loaded.Release
	if (was.Argo.Name == "" || now.Argo.Name == "") && (was.Name != now.Name || was.Namespace != now.Namespace) {
		return noBasef(result.KnownLimit, "the release moves from %s/%s to %s/%s, which is a new install and not an upgrade", was.Namespace, was.Name, now.Namespace, now.Name)
	}
	if !slices.Equal(was.Flux.ValuesFiles, now.Flux.ValuesFiles) {
		loaded.Bump = unit.BumpNeedless // Flux builds the chart anew when that list changes.
	}
	loaded.Base, loaded.BasePrerequisites = &was, replaced.Prerequisites
	return nil
}

// whyNew tells an entry that is new from one that the scan of the base could not get to.
func (c *repoChange) whyNew(entry gitops.Entry) error {
	hidden, found := obstacle(entry.Manifest, c.was)
	switch {
	case !found:
		return noBasef(result.NewUnit, "the release is new")
	case hidden.State == gitops.Invalid || hidden.State == gitops.Dangling:
		return unit.Invalidf("%s: %s", hidden.Path, hidden.Reason)
	}
	return noBasef(result.KnownLimit, "the base cannot be checked: %s", hidden.Reason)
}

func (f *finder) loadEntry(ctx context.Context, entry gitops.Entry) (unit.Target, error) {
	loaded, err := entry.Load(ctx, f.store)
	if err != nil {
		return unit.Target{}, err
	}
	loaded.Release, err = f.withCommandLine(loaded.Release, f.given)
	return loaded, err
}

// withCommandLine lays the flags over what a manifest says.
func (f *finder) withCommandLine(release unit.Release, files []valuesFile) (unit.Release, error) {
	release.Name, release.Namespace = cmp.Or(f.ReleaseName, release.Name), cmp.Or(f.Namespace, release.Namespace)
	release.Argo.NoNamespace = release.Argo.NoNamespace && f.Namespace == ""
	release.Set = joinOverrides(release.Set, f.Set)
	var err error
	release.Values, err = mergeValues(release.Values, files)
	return release, err
}
