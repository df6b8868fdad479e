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

// entries are a scope's HelmReleases, Kustomizations and Applications.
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
	change, err := f.scanChange(ctx, s)
	if err != nil {
		return entries{}, err
	}
	found := entries{exist: len(change.now)+len(change.after.Faults)+len(change.after.Undeployed) > 0 || slices.ContainsFunc(change.was, change.inScope)}
	f.hasUnits = f.hasUnits || found.exist
	f.accountForOthers(change)
	for _, m := range change.now {
		for _, read := range m.Reads {
			found.reads = append(found.reads, filepath.Join(s.root, read))
		}
	}
	for _, entry := range change.after.Entries {
		c, isCandidate := f.entryCandidate(ctx, change, entry)
		if isCandidate {
			found.candidates = append(found.candidates, c)
		} else {
			f.units = append(f.units, change.unit(entry.Manifest, result.UnitFollowed))
		}
		if entry.LocalChart != "" {
			found.charts = append(found.charts, filepath.Join(s.root, entry.LocalChart))
		}
	}
	found.candidates = append(found.candidates, f.removalCandidates(change)...)
	return found, nil
}

// accountForOthers tells of all that is no entry: faults, and what is skipped or not deployed.
func (f *finder) accountForOthers(change *repoChange) {
	for _, fault := range change.faults() {
		f.fault(fault)
	}
	for _, skipped := range change.unchecked() {
		f.skip(skipped)
	}
	for _, m := range change.after.Skipped {
		f.units = append(f.units, change.unit(m, result.UnitNotCheckable))
	}
	for _, m := range change.after.Undeployed {
		m.Reason = notIncluded
		f.units = append(f.units, change.unit(m, result.UnitNotDeployed))
	}
	if change.base.tree == nil || f.All {
		for _, note := range change.after.Notes {
			f.note("%s", note)
		}
	}
}

// entryCandidate reports false for an entry that there is nothing to try with, or that is told of otherwise.
func (f *finder) entryCandidate(ctx context.Context, change *repoChange, entry gitops.Entry) (c candidate, isCandidate bool) {
	file := filepath.Join(change.root, entry.Path)
	c = candidate{stem: entry.Name, path: confine.Display(file), folder: file, base: change.base, isUnit: true, unit: change.unit(entry.Manifest, result.UnitChecked)}
	c.key, c.replay = c.path+"\x00"+entry.Name, []string{change.typed, "--target", entry.Name}
	for _, chart := range entry.Charts {
		c.charts = append(c.charts, location{root: change.root, path: filepath.Join(change.root, chart)})
	}
	before, existed := change.Earlier(entry)
	c.changed = !existed || before.Fingerprint != entry.Fingerprint || slices.ContainsFunc(entry.Charts, change.chartChanged) || change.base.filesChanged(f.given)
	c.load = func(ctx context.Context) (unit.Target, error) {
		loaded, err := f.loadEntry(ctx, entry)
		if err != nil || change.base.tree == nil {
			return loaded, err
		}
		return loaded, change.base.explain(ctx, &loaded, f.attachEntry(ctx, change, entry, &loaded))
	}
	switch {
	case entry.State == gitops.Invalid:
		return c, change.base.tree == nil // With a base, it is a fault or is skipped.
	case entry.Empty && (!existed || before.Empty || before.State != gitops.Resolved), change.IsLetGo(entry), change.isRefusedAnew(entry.Manifest):
		return c, false
	case (c.changed || f.All) && f.holdsNoChart(ctx, entry):
		skipped := change.skipped(entry.Manifest, result.KnownLimit, "its OCI artifact is not a Helm chart")
		skipped.Unchanged = !c.changed
		f.skip(skipped)
		return c, false
	}
	return c, true
}

// holdsNoChart downloads an artifact that its manifest does not say to be a chart. Any other failure comes again when the plan is loaded.
func (f *finder) holdsNoChart(ctx context.Context, entry gitops.Entry) bool {
	if !entry.MayBeNoChart {
		return false
	}
	_, err := entry.Load(ctx, f.store)
	return errors.Is(err, charts.ErrNoChart)
}

// attachEntry gives a loaded entry its base, or returns why it has none.
func (f *finder) attachEntry(ctx context.Context, change *repoChange, entry gitops.Entry, loaded *unit.Target) error {
	tree := change.base.tree
	if entry.LocalChart != "" && tree.InSubmodule(entry.LocalChart) {
		return errInSubmodule
	}
	before, existed := change.Earlier(entry)
	if !existed {
		return change.whyNew(entry)
	}
	replaced, err := before.Load(ctx, f.store)
	if err != nil {
		return err
	}
	own, given := replaced.Release, earlierFiles(f.given, tree.head, tree.root, tree.dir)
	was, err := f.withCommandLine(own, given)
	if err == nil && was.Manifests == nil {
		err = borrow(&was, own, given)
	}
	if err != nil {
		return err
	}
	now := loaded.Release
	loaded.Removal = gitops.Reinstall(was, now)
	if loaded.Removal != "" && !change.IsCertain(entry) {
		loaded.Removal = ""
		return noBasef(result.KnownLimit, "other overlays lead to it now, so it is not known whether %s/%s is the base's %s/%s", now.Namespace, now.Name, was.Namespace, was.Name)
	}
	was.SameArtifact = was.Chart.Digest == now.Chart.Digest && was.Chart.Version == now.Chart.Version
	loaded.UpgradeOnly, loaded.Release.Withdrawn = now.Empty(), change.Withdrawn(entry)
	loaded.Release.Neighbours = append(loaded.Release.Neighbours, change.TakenOverByCharts(ctx, f.store, entry, change.chartChanged)...)
	if loaded.Removal != "" {
		loaded.Bump = unit.BumpNeedless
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
		return noBasef(result.NewUnit, "it is new")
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
	if release.Manifests != nil {
		return release, nil
	}
	release.Name, release.Namespace = cmp.Or(f.ReleaseName, release.Name), cmp.Or(f.Namespace, release.Namespace)
	release.Argo.NoNamespace = release.Argo.NoNamespace && f.Namespace == ""
	release.Set = release.Set.With(f.Set)
	var err error
	release.Values, err = mergeValues(release.Values, files)
	return release, err
}
