package discover

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/driftgate/driftgate/internal/gitops"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/source/confine"
)

const notIncluded = "no Kustomization or Application includes its folder, so it is not deployed"

// unchecked lists what gets no target and no fault: manifests that are skipped, broken or not deployed, and what no experiment sees.
func (c *repoChange) unchecked() []Skipped {
	var all []Skipped
	for _, m := range c.now {
		isTold := c.isNewAndBroken(m) || c.hasBrokenSource(m.ID) || m.State == gitops.Invalid && c.base.tree == nil
		if m.State == gitops.Resolved || isTold {
			continue
		}
		skipped := c.skipped(m, result.KnownLimit, m.Reason)
		reason, broken := c.breakage(m)
		if broken {
			skipped = c.broken(m, reason)
		}
		// Asking for everything, as a change to the config does, must not fail a change for an old fault.
		skipped.Unchanged = !broken && c.isUnchanged(m)
		all = append(all, skipped)
	}
	for _, m := range c.after.Undeployed {
		skipped := c.skipped(m, result.NotDeployed, notIncluded)
		skipped.Unchanged = !slices.ContainsFunc(append(slices.Clone(m.Reads), m.Path), func(file string) bool { return c.base.pathChanged(filepath.Join(c.root, file)) })
		all = append(all, skipped)
	}
	if c.base.tree == nil {
		return all
	}
	return slices.Concat(all, c.removedUnchecked(), c.changedResources())
}

func (c *repoChange) shown(file string) string { return confine.Display(filepath.Join(c.root, file)) }

func (c *repoChange) skipped(m gitops.Manifest, cause result.SkipCause, reason string) Skipped {
	return Skipped{Name: m.Name, Path: c.shown(m.Path), Reason: reason, Cause: cause}
}

// broken points at the changed file that the manifest read last, if its own is as it was.
func (c *repoChange) broken(m gitops.Manifest, reason string) Skipped {
	for _, file := range append(slices.Clone(m.Reads), m.Path) {
		if path := filepath.Join(c.root, file); exists(path) && c.base.pathChanged(path) {
			m.Path = file
		}
	}
	return c.skipped(m, result.BrokenByChange, reason)
}

// breakage says how the change breaks a manifest that could be followed in the base.
// A suspension, something that driftgate does not do, and a move to another repository are taken to be meant.
func (c *repoChange) breakage(m gitops.Manifest) (reason string, broken bool) {
	if m.State == gitops.Resolved || m.State == gitops.Unsupported {
		return "", false
	}
	sound := matching(c.was, func(before gitops.Manifest) bool { return before.State == gitops.Resolved && covers(m, before) })
	// One source of an Application may have failed all along, beside one that works.
	failedBefore := slices.ContainsFunc(c.was, func(before gitops.Manifest) bool { return before.State == m.State && sameObject(m, before) })
	if len(sound) == 0 || failedBefore {
		return "", false
	}
	if m.State != gitops.Elsewhere {
		return m.Reason, true
	}
	// The base shows that this repository is the checkout, which the head alone cannot.
	return fmt.Sprintf("its path %s is not in this checkout", m.Folder),
		slices.ContainsFunc(sound, func(before gitops.Manifest) bool { return before.Repository == m.Repository })
}

// isUnchanged reports whether the base has the manifest, and all that it reads, just so.
func (c *repoChange) isUnchanged(m gitops.Manifest) bool {
	return slices.ContainsFunc(c.was, func(before gitops.Manifest) bool { return sameObject(m, before) && before.Fingerprint == m.Fingerprint }) &&
		!slices.ContainsFunc(slices.Concat(m.Reads, m.Charts), func(read string) bool { return c.base.contentChanged(c.root, filepath.Join(c.root, read)) })
}

// hiddenByFailure reports whether the other side may still have m, behind something that could not be followed there.
func hiddenByFailure(m gitops.Manifest, other []gitops.Manifest) bool {
	_, hidden := obstacle(m, other)
	return hidden
}

// obstacle finds what kept the other side's scan from m. An overlay that merely leaves out a remote base is none.
func obstacle(m gitops.Manifest, other []gitops.Manifest) (gitops.Manifest, bool) {
	for _, o := range other {
		if o.State != gitops.Resolved && !o.Partial && covers(o, m) {
			return o, true
		}
	}
	return gitops.Manifest{}, false
}
