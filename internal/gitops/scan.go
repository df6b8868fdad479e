package gitops

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/driftgate/driftgate/internal/unit"
)

// Scan finds the units that paths declare, patch or lead to. Paths are files or folders relative to root; none means
// all of it. Scan writes nothing to root and reads nothing outside it. It downloads only for a chart that renders units.
func Scan(ctx context.Context, root string, paths []string, options Options) (*Repo, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	paths, err = cleanPaths(paths)
	if err != nil {
		return nil, err
	}
	files := newCheckout(root)
	files.edited = options.Edited
	x := newIndex(files)
	x.ctx, x.Options = ctx, options
	for _, p := range paths {
		x.add(p)
	}
	// What a manifest installs, and its name, depend on the overlays and Kustomizations elsewhere that lead to it.
	if !slices.Contains(paths, ".") && !x.holdsOnlyCharts() {
		x.add(".")
	}
	repo := x.newRepo(paths)
	if *x.failure != nil {
		return nil, fmt.Errorf("part of the repository is %w: %w", unit.ErrUnavailable, *x.failure)
	}
	return repo, nil
}

func cleanPaths(paths []string) ([]string, error) {
	if len(paths) == 0 {
		return []string{"."}, nil
	}
	cleaned := make([]string, len(paths))
	for i, p := range paths {
		cleaned[i] = path.Clean(filepath.ToSlash(p))
		if !filepath.IsLocal(cleaned[i]) {
			return nil, fmt.Errorf("%s is outside the repository: run driftgate in the repository that holds it", p)
		}
	}
	return cleaned, nil
}

func (x *index) holdsOnlyCharts() bool {
	return len(x.chartFolders()) > 0 && len(x.uses) == 0 && !slices.ContainsFunc(x.files, x.declaresRelease)
}

func (x *index) newRepo(paths []string) *Repo {
	isAskedFor := func(places []string) bool {
		return slices.ContainsFunc(paths, Manifest{places: places}.SelectedBy)
	}
	clusters := x.clusters()
	deployed, undeployed := splitByDeployment(clusters, paths)
	repo := &Repo{checkout: x.checkout, Notes: x.notes}
	for _, r := range releasesOf(undeployed) {
		if isAskedFor(r.manifest.places) {
			repo.Undeployed = append(repo.Undeployed, r.manifest)
		}
	}
	var checked []*release
	for _, r := range releasesOf(deployed) {
		if !isSkip(r.err) {
			checked = append(checked, r)
		} else if isAskedFor(r.manifest.places) {
			repo.Skipped = append(repo.Skipped, r.manifest)
		}
	}
	for i, name := range uniqueNames(checked) {
		checked[i].manifest.Name = name
		entry := checked[i].entry()
		repo.whole = append(repo.whole, entry)
		if isAskedFor(entry.places) {
			repo.Entries = append(repo.Entries, entry)
		}
	}
	for _, c := range deployed {
		repo.appliers, repo.Starts = append(repo.appliers, c.appliers...), append(repo.Starts, c.startManifest())
		for _, fault := range c.faults() {
			isRepeat := slices.ContainsFunc(repo.Faults, func(known Fault) bool { return known.Path == fault.Path && known.SameAs(fault) })
			if isAskedFor(fault.places) && !isRepeat {
				repo.Faults = append(repo.Faults, fault)
			}
		}
	}
	byName := func(a, b Manifest) int { return cmp.Compare(a.Name, b.Name) }
	slices.SortFunc(repo.Entries, func(a, b Entry) int { return byName(a.Manifest, b.Manifest) })
	slices.SortStableFunc(repo.Skipped, byName)
	slices.SortStableFunc(repo.Undeployed, byName)
	return repo
}

// releasesOf finishes what the clusters have found, now that each can see its neighbours.
func releasesOf(clusters []*cluster) []*release {
	var all []*release
	for _, c := range clusters {
		c.resolveHelmReleases()
		for i := range c.found {
			c.found[i].cluster, c.found[i].lazy = c, &lazyInventory{}
			c.resolveReferences(&c.found[i])
			all = append(all, &c.found[i])
		}
	}
	placeInSites(all)
	for _, c := range clusters {
		rootsKnown := c.rootsKnown()
		for i := range c.found {
			r := &c.found[i]
			r.takeSurroundings()
			r.manifest = c.manifest(r)
			r.manifest.RootsKnown = rootsKnown
		}
	}
	return mergeRepeatedFailures(all)
}

// mergeRepeatedFailures tells once of a broken file that several overlays include.
func mergeRepeatedFailures(releases []*release) []*release {
	type failure struct{ file, name, text string }
	var merged []*release
	first := map[failure]*Manifest{}
	for _, r := range releases {
		if r.err == nil {
			merged = append(merged, r)
			continue
		}
		key := failure{r.file, r.names[len(r.names)-1], r.err.Error()}
		known := first[key]
		if known == nil {
			first[key], merged = &r.manifest, append(merged, r)
			continue
		}
		known.places, known.Reads = slices.Concat(known.places, r.manifest.places), slices.Concat(known.Reads, r.manifest.Reads)
		known.Fingerprint = digest([]byte(known.Fingerprint + r.manifest.Fingerprint))
	}
	return merged
}
