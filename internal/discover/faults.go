package discover

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/gitops"
	"github.com/driftgate/driftgate/internal/result"
)

func (c *repoChange) newFault(rule, name, file string, line int, message, fix string) gate.Fault {
	return gate.Fault{Raised: result.Raised{Finding: result.Finding{
		Rule: rule, Object: name, File: c.shown(file), Line: line, Message: strings.TrimSuffix(message, ".") + ".", Advice: fix,
	}}}
}

// faults lists the objects that the API server or a controller refuses, and the references that lead nowhere.
func (c *repoChange) faults() []gate.Fault {
	var faults []gate.Fault
	for _, refused := range c.after.Faults {
		fault := c.newFault(result.InstallFails, refused.Name, refused.Path, refused.Line, "The API server refuses it: "+refused.Reason, "Correct the field that the message names.")
		fault.InBase = c.isOld(refused)
		faults = append(faults, fault)
	}
	for _, m := range c.now {
		if c.isNewAndBroken(m) {
			faults = append(faults, c.newFault(result.InstallFails, m.Name, m.Path, m.Line(), "It cannot be deployed: "+m.Reason, "Correct what the message names."))
		}
		for _, ref := range m.References {
			fault, found := c.brokenReference(m, ref)
			if found {
				faults = append(faults, fault)
			}
		}
	}
	return faults
}

// isOld also holds for a fault in an unchanged file that the scan of the base could not get to: the change may be the fix for that.
func (c *repoChange) isOld(fault gitops.Fault) bool {
	isHidden := hiddenByFailure(gitops.Manifest{ID: fault.ID, Name: fault.Name, Path: fault.Path, Under: fault.Under}, c.was)
	// The same fault elsewhere has moved only if it has not multiplied. A copy for another cluster is new.
	others := func(other gitops.Fault) bool { return !fault.SameAs(other) }
	was, now := slices.DeleteFunc(slices.Clone(c.before.Faults), others), slices.DeleteFunc(slices.Clone(c.after.Faults), others)
	isInPlace := slices.ContainsFunc(was, func(before gitops.Fault) bool { return before.ID == fault.ID || before.Path == fault.Path })
	return isInPlace || len(was) > 0 && len(now) <= len(was) || isHidden && !c.base.pathChanged(filepath.Join(c.root, fault.Path))
}

// isRefusedAnew reports whether the change gives a unit's own object a fault, so that its controller never sees the change.
func (c *repoChange) isRefusedAnew(m gitops.Manifest) bool {
	return c.base.tree != nil && slices.ContainsFunc(c.after.Faults, func(fault gitops.Fault) bool {
		return (fault.ID == m.ID || fault.Path == m.Path && !slices.ContainsFunc(c.now, func(now gitops.Manifest) bool { return sameObject(now, m) })) &&
			!c.isOld(fault)
	})
}

// isNewAndBroken reports whether the change adds a unit that cannot work, or gives a broken one another fault.
// One that worked in the base is a matter for breakage, and a missing source for brokenReference.
func (c *repoChange) isNewAndBroken(m gitops.Manifest) bool {
	if c.base.tree == nil {
		return m.Refused
	}
	if m.State != gitops.Invalid && (m.State != gitops.Dangling || lacksSource(m)) {
		return false
	}
	_, workedBefore := c.breakage(m)
	hidden, isHidden := obstacle(m, c.was)
	mayBeOld := isHidden && (hidden.State == gitops.Unsupported || hidden.State == gitops.Elsewhere)
	return !workedBefore && !mayBeOld && !slices.ContainsFunc(c.was, func(before gitops.Manifest) bool {
		return before.Reason == m.Reason && (before.Path == m.Path || sameObject(m, before))
	})
}

func lacksSource(m gitops.Manifest) bool {
	return slices.ContainsFunc(m.References, func(ref gitops.Reference) bool { return ref.Role == gitops.Source && !ref.Resolves })
}

// hasBrokenSource reports whether the change gives the object with this ID a finding on its source, which says all there is to say.
func (c *repoChange) hasBrokenSource(id string) bool {
	return slices.ContainsFunc(c.now, func(m gitops.Manifest) bool {
		return m.ID == id && slices.ContainsFunc(m.References, func(ref gitops.Reference) bool {
			fault, found := c.brokenReference(m, ref)
			return found && ref.Role == gitops.Source && !fault.InBase
		})
	})
}

func (c *repoChange) brokenReference(m gitops.Manifest, ref gitops.Reference) (_ gate.Fault, found bool) {
	if ref.Resolves {
		return gate.Fault{}, false
	}
	var earlier []gitops.Reference
	for _, before := range matching(c.was, func(before gitops.Manifest) bool { return sameObject(m, before) }) {
		earlier = append(earlier, before.References...)
	}
	// What the base did without is supplied by something else.
	suppliedElsewhere := slices.ContainsFunc(c.was, func(before gitops.Manifest) bool { return slices.Contains(before.References, ref) })
	resolved := slices.ContainsFunc(earlier, func(old gitops.Reference) bool {
		const slips = 2
		isReplaced := !slices.Contains(m.References, old) && !suppliedElsewhere && (ref.Role.InGit() || levenshtein.ComputeDistance(old.To, ref.To) <= slips)
		return old.Role == ref.Role && old.Resolves && (old.To == ref.To || isReplaced)
	})
	fault := c.newFault(result.BrokenReference, m.Name, m.Path, m.Line(),
		fmt.Sprintf("Its %s, %s, is not in this repository", ref.Role, ref.To), "Correct the name or the namespace, or add the object.")
	fault.Field, fault.InBase = ref.To, slices.Contains(earlier, ref)
	switch {
	case resolved && !fault.InBase:
		fault.Message += " It resolved in the base."
	case !ref.Role.InGit():
		return gate.Fault{}, false
	case m.RootsKnown && !suppliedElsewhere:
	case m.State != gitops.Resolved:
		return gate.Fault{}, false // It is listed as not checked, for this very reason.
	default:
		fault.Circumstance = result.MayBeElsewhere
		fault.Advice = "Correct it. If another repository supplies it, waive this."
	}
	return fault, true
}

// fault lists one once, unless the base has it too and only the change is asked for. The config's exclusions hold for it as for a target.
func (f *finder) fault(fault gate.Fault) {
	isKnown := slices.ContainsFunc(f.found.Faults, func(known gate.Fault) bool {
		return known.Object == fault.Object && known.File == fault.File && known.Message == fault.Message
	})
	if !isKnown && (!fault.InBase || f.All) && !f.excludes(candidate{stem: fault.Object, folder: from(f.cwd, fault.File)}) {
		f.found.Faults = append(f.found.Faults, fault)
	}
}
