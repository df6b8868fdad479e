package gitops

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/driftgate/driftgate/internal/unit"
)

// Scan finds the releases that paths declare, patch or lead to. Paths are files or folders relative
// to root; none means all of it. Scan downloads nothing, writes nothing to root and reads nothing outside it.
func Scan(ctx context.Context, root string, paths []string, options Options) (*Repo, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	if paths, err = cleanPaths(paths); err != nil {
		return nil, err
	}
	x := newIndex(newCheckout(root))
	x.ctx, x.Options = ctx, options
	for _, p := range paths {
		x.add(p)
	}
	repo := &Repo{}
	if len(x.uses) > 0 || slices.ContainsFunc(x.files, x.declaresRelease) {
		// What a manifest installs, and its name, depend on the overlays and Kustomizations elsewhere that lead to it.
		if !slices.Contains(paths, ".") {
			x.add(".")
		}
		repo = newRepo(root, x.releases(), paths)
	}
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

func (x *index) releases() []release {
	var all []release
	argo := newArgo(x)
	for _, c := range x.clusters() {
		for _, o := range c.objects {
			switch o.kind {
			case helmReleaseKind:
				r := c.helmRelease(o)
				c.addPrerequisites(&r)
				c.found = append(c.found, r)
			case applicationKind:
				c.found = append(c.found, argo.application(c, o)...)
			case applicationSetKind:
				c.found = append(c.found, argo.applicationSet(c, o)...)
			case resourceSetKind:
				if bytes.Contains(o.json, []byte(helmReleaseKind.Kind)) || bytes.Contains(o.json, []byte(kustomizationKind.Group)) {
					c.failReading(o, origin{reads: c.pathsNamedIn(o)}, unsupportedf("a ResourceSet's templates are not expanded"))
				}
			}
		}
		for _, r := range c.found {
			r.manifest = c.manifest(r)
			all = append(all, r)
		}
	}
	return all
}

func newRepo(root string, releases []release, paths []string) *Repo {
	isAskedFor := func(r release) bool {
		return slices.ContainsFunc(paths, func(p string) bool {
			return r.manifest.SelectedBy(p) || r.plain && slices.ContainsFunc(r.resources, func(res Resource) bool { return within(res.File, p) })
		})
	}
	repo := &Repo{}
	var checked []release
	for _, r := range mergeRepeatedFailures(releases) {
		switch {
		case !isSkip(r.err) && !r.plain:
			checked = append(checked, r)
		case !isAskedFor(r):
		case r.err != nil:
			repo.Skipped = append(repo.Skipped, r.manifest)
		default:
			repo.Deployers = append(repo.Deployers, r.manifest)
		}
	}
	for i, name := range uniqueNames(checked) {
		if isAskedFor(checked[i]) {
			repo.Entries = append(repo.Entries, checked[i].entry(root, name))
		}
	}
	byName := func(a, b Manifest) int { return cmp.Compare(a.Name, b.Name) }
	slices.SortFunc(repo.Entries, func(a, b Entry) int { return byName(a.Manifest, b.Manifest) })
	slices.SortStableFunc(repo.Skipped, byName)
	slices.SortStableFunc(repo.Deployers, byName)
	return repo
}

// mergeRepeatedFailures tells once of a broken file that several overlays include.
func mergeRepeatedFailures(releases []release) []release {
	var merged []release
	for _, r := range releases {
		i := slices.IndexFunc(merged, func(known release) bool {
			return r.err != nil && known.err != nil && known.file == r.file && slices.Equal(known.names, r.names) && known.err.Error() == r.err.Error()
		})
		if i < 0 {
			merged = append(merged, r)
		} else {
			known := &merged[i].manifest
			known.places, known.Reads = slices.Concat(known.places, r.manifest.places), slices.Concat(known.Reads, r.manifest.Reads)
			known.Fingerprint = digest([]byte(known.Fingerprint + r.manifest.Fingerprint))
		}
	}
	return merged
}
