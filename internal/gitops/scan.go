package gitops

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// Scan finds the releases that paths declare, patch or lead to. Paths are files or folders relative
// to root; none means all of it. Scan downloads nothing, writes nothing to root and reads nothing outside it.
func Scan(root string, paths []string) (repo *Repo, err error) {
	if root, err = filepath.Abs(root); err != nil {
		return nil, err
	}
	dir, err := os.OpenRoot(root)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, dir.Close()) }()
	if paths, err = cleanPaths(paths); err != nil {
		return nil, err
	}
	x := newIndex(checkout{dir})
	for _, p := range paths {
		x.add(p)
	}
	if len(x.uses) == 0 && !slices.ContainsFunc(x.files, x.declaresRelease) {
		return &Repo{}, nil
	}
	// What a manifest installs, and its name, depend on the overlays and Kustomizations elsewhere that lead to it.
	if !slices.Contains(paths, ".") {
		x.add(".")
	}
	return newRepo(root, x.releases(), paths), nil
}

func cleanPaths(paths []string) ([]string, error) {
	if len(paths) == 0 {
		return []string{"."}, nil
	}
	cleaned := make([]string, len(paths))
	for i, p := range paths {
		if cleaned[i] = path.Clean(filepath.ToSlash(p)); !filepath.IsLocal(cleaned[i]) {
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
					c.fail(o, skipf("a ResourceSet's templates are not expanded"))
				}
			}
		}
		all = append(all, c.found...)
	}
	return all
}

func newRepo(root string, releases []release, paths []string) *Repo {
	isAskedFor := func(r release) bool {
		return slices.ContainsFunc(r.places(), func(place string) bool {
			return slices.ContainsFunc(paths, func(p string) bool { return within(place, p) })
		})
	}
	releases = mergeRepeatedFailures(releases)
	repo := &Repo{}
	var checked []release
	for _, r := range releases {
		switch {
		case !isSkip(r.err):
			checked = append(checked, r)
		case isAskedFor(r):
			repo.Skipped = append(repo.Skipped, Skipped{Name: r.names[0], Path: r.file, Reason: r.err.Error()})
		}
	}
	for i, name := range uniqueNames(checked) {
		if isAskedFor(checked[i]) {
			repo.Entries = append(repo.Entries, checked[i].entry(root, name))
		}
	}
	slices.SortFunc(repo.Entries, func(a, b Entry) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortStableFunc(repo.Skipped, func(a, b Skipped) int { return cmp.Compare(a.Name, b.Name) })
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
			merged[i].trail = slices.Concat(merged[i].trail, r.trail)
		}
	}
	return merged
}
