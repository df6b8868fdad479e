package discover

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/driftgate/driftgate/internal/gitops"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/source/confine"
)

// unchecked lists what is deployed and gets no target: manifests that are skipped, broken or removed, and plain resources.
func (c *repoChange) unchecked() []Skipped {
	var all []Skipped
	for _, m := range c.after.Skipped {
		skipped := c.skipped(m, result.KnownLimit, m.Reason)
		if reason, broken := c.breakage(m); broken {
			skipped = c.broken(m, reason)
		}
		skipped.Unchanged = c.isUnchanged(m)
		all = append(all, skipped)
	}
	if c.base.tree == nil {
		return all
	}
	for _, entry := range c.after.Entries {
		if reason, broken := c.breakage(entry.Manifest); broken {
			all = append(all, c.broken(entry.Manifest, reason))
		}
	}
	return slices.Concat(all, c.lostSources(), c.removed(), c.changedResources())
}

func (c *repoChange) skipped(m gitops.Manifest, cause result.SkipCause, reason string) Skipped {
	return Skipped{Name: m.Name, Path: confine.Display(filepath.Join(c.root, m.Path)), Reason: reason, Cause: cause}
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

// lostSources are the manifests whose path is here, so that they are followed, and whose source is no longer.
func (c *repoChange) lostSources() []Skipped {
	var lost []Skipped
	for _, m := range matching(c.now, func(m gitops.Manifest) bool { return m.State == gitops.Resolved && m.MissingSource != "" }) {
		before := matching(c.was, func(before gitops.Manifest) bool { return before.State == gitops.Resolved && sameObject(m, before) })
		switch {
		case len(before) == 0 || before[0].MissingSource == m.MissingSource:
		case before[0].MissingSource == "":
			lost = append(lost, c.skipped(m, result.BrokenByChange, fmt.Sprintf("its source, %s, is not in this repository", m.MissingSource)))
		default:
			reason := fmt.Sprintf("its source changes from %s to %s, and neither is in this repository", before[0].MissingSource, m.MissingSource)
			lost = append(lost, c.skipped(m, result.KnownLimit, reason))
		}
	}
	return lost
}

// removed are the releases that only the base has, and what it skipped that is gone.
func (c *repoChange) removed() []Skipped {
	var gone []gitops.Manifest
	for _, entry := range c.unpaired() {
		if entry.State == gitops.Resolved {
			gone = append(gone, entry.Manifest)
		}
	}
	gone = append(gone, matching(c.before.Skipped, func(before gitops.Manifest) bool {
		return c.inScope(before) && !slices.ContainsFunc(c.now, func(m gitops.Manifest) bool { return sameObject(m, before) })
	})...)
	var removed []Skipped
	for _, before := range gone {
		if !hiddenByFailure(before, c.now) {
			removed = append(removed, Skipped{
				Name: before.Name, Path: confine.Display(filepath.Join(c.base.tree.head, before.Path)),
				Reason: removalReason, Cause: result.KnownLimit,
			})
		}
	}
	return removed
}

const removalReason = "this change removes it, and a removal is not checked"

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
