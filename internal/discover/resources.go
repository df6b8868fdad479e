package discover

import (
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/driftgate/driftgate/internal/gitops"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/source/confine"
)

// deployed is a resource under the manifest that deploys it.
type deployed struct {
	gitops.Resource
	by *gitops.Manifest
}

// identity leaves out the file, so that moving a manifest changes nothing.
func (d deployed) identity() string { return d.by.Name + "\x00" + d.ID }

// changedResources tells, file by file, of what the change alters and no target covers: encrypted values, sources, and some settings of units.
func (c *repoChange) changedResources() []Skipped {
	before, after := c.resourcesOf(slices.Concat(c.was, c.before.Starts)), c.resourcesOf(slices.Concat(c.now, c.after.Starts))
	covered := c.coveredInputs()
	byFile := map[string][]deployed{}
	collect := func(side, other []deployed, failures, starts []gitops.Manifest) {
		digests := map[string][]string{}
		for _, d := range other {
			digests[d.identity()] = append(digests[d.identity()], d.Digest)
		}
		for _, d := range side {
			others := digests[d.identity()]
			switch {
			case slices.Contains(others, d.Digest), covered[d.File+"\x00"+d.ID] && !d.Encrypted:
			case d.Intrinsic && (c.hasBrokenSource(d.by.ID) || c.isElsewhere(d.by.Name)):
			case len(others) == 0 && (d.Intrinsic || hiddenByFailure(*d.by, failures)):
			case len(others) == 0 && c.isOnlyOutOfSight(d, starts):
			default:
				file := c.changedFileOf(d)
				byFile[file] = append(byFile[file], d)
			}
		}
	}
	// What one side lacks only because it fails to build is told as that failure.
	collect(after, before, c.was, c.before.Starts)
	collect(before, after, c.now, c.after.Starts)
	var all []Skipped
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		all = append(all, describeResources(c.shown(file), byFile[file]))
	}
	return all
}

// isElsewhere reports whether a unit now takes its files from another repository, for which any change to it is listed already.
func (c *repoChange) isElsewhere(name string) bool {
	return slices.ContainsFunc(c.now, func(m gitops.Manifest) bool { return m.Name == name && m.State == gitops.Elsewhere })
}

// isOnlyOutOfSight reports whether a manifest at a starting point is untouched, and the other side just does not start there.
func (c *repoChange) isOnlyOutOfSight(d deployed, starts []gitops.Manifest) bool {
	isSameOverlay := func(start gitops.Manifest) bool { return start.Path != "" && start.Path == d.by.Path }
	return d.by.Name == "" && !c.base.pathChanged(filepath.Join(c.root, d.File)) && !slices.ContainsFunc(starts, isSameOverlay)
}

func (c *repoChange) resourcesOf(manifests []gitops.Manifest) []deployed {
	var all []deployed
	for i, m := range manifests {
		selected := m.SelectedBy(c.rel)
		for _, resource := range m.Resources {
			if selected || confine.Within(c.rel, resource.File) {
				all = append(all, deployed{resource, &manifests[i]})
			}
		}
	}
	return all
}

// coveredInputs are the sources, values and CRDs of the releases that changed, each of which is checked or named.
func (c *repoChange) coveredInputs() map[string]bool {
	covered := map[string]bool{}
	for _, sides := range [][2][]gitops.Manifest{{c.now, c.was}, {c.was, c.now}} {
		known := map[string]bool{}
		for _, m := range sides[1] {
			known[m.Fingerprint] = true
		}
		for _, m := range matching(sides[0], func(m gitops.Manifest) bool { return !known[m.Fingerprint] }) {
			for _, input := range m.Inputs {
				covered[input.File+"\x00"+input.ID] = true
			}
		}
	}
	return covered
}

// changedFileOf is the resource's own file or, if that is as it was, the nearest changed one that can have patched it.
func (c *repoChange) changedFileOf(d deployed) string {
	isChanged := func(file string) bool { return c.base.pathChanged(filepath.Join(c.root, file)) }
	if isChanged(d.File) {
		return d.File
	}
	suspects := slices.DeleteFunc(append(slices.Clone(d.by.Reads), d.by.Path), func(file string) bool {
		return file == "" || !isChanged(file) || slices.ContainsFunc(d.by.Resources, func(other gitops.Resource) bool { return other.File == file && !other.Intrinsic })
	})
	if len(suspects) == 0 {
		return d.File
	}
	return suspects[max(0, slices.IndexFunc(suspects, func(file string) bool { return path.Dir(file) == path.Dir(d.File) }))]
}

func describeResources(file string, changed []deployed) Skipped {
	var names []string
	for _, d := range changed {
		names = append(names, d.Name)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	why := "no experiment sees that"
	if !slices.ContainsFunc(changed, func(d deployed) bool { return d.by.Name != "" }) {
		why = "no Kustomization or Application in this repository applies that"
	}
	if slices.ContainsFunc(changed, func(d deployed) bool { return d.Encrypted }) {
		why = "what SOPS has encrypted cannot be read"
	}
	return Skipped{Name: names[0], Path: file, Cause: result.KnownLimit, Reason: "this change touches " + listed(names, 3) + ", and " + why}
}
