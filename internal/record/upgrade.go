package record

import (
	"slices"

	"github.com/driftgate/driftgate/internal/object"
)

// Upgrade is the upgrade from the base. Its states have the live objects of both versions.
type Upgrade struct {
	From Revision
	// InstalledBy is the SPEC that installed the base, in a handover from another reconciler.
	InstalledBy string
	// BaseFailure is set if the base does not install. Nothing below is then known.
	BaseFailure *Failure
	// Removal says why the base was removed in place of being upgraded. What follows it, if anything does, was installed anew.
	Removal string

	Step
	// Grown are the PersistentVolumeClaims whose expansion was simulated.
	Grown []Growth
	// Deleted are the objects that held data before, and are gone or have been made anew.
	Deleted []object.Ref
	// Kept are the objects that this version dropped, and that the reconciler leaves on purpose.
	Kept []object.Ref
	// Withheld are the objects that differ from a fresh install only because the user's ignore rules kept the change from them.
	Withheld []object.Ref
	// Handed are the objects that it deleted, and that another unit deploys now.
	Handed []Transfer
	// SecondInstall is another fresh install, made if the upgrade's result differs from the first. It shows what the server makes up.
	SecondInstall *State

	// Values is nil if none were tried.
	Values *Values
	// Rollback is nil if none was tried.
	Rollback *Rollback
	// WorksClientSide says that the upgrade failed, and works with client-side apply.
	WorksClientSide bool
}

// Values is what changing single values did to the renders of both versions.
type Values struct {
	// Ignored had an effect in the base, and have none now.
	Ignored []IgnoredValue
	// Untried are the suspects beyond the limit.
	Untried []string
	// BaseKeys and HeadKeys are the paths in each version's values.yaml.
	BaseKeys, HeadKeys [][]string
}

// IgnoredValue is given by the target, or else is one of the base's defaults.
type IgnoredValue struct {
	Path  []string
	Given bool
}

// Transfer is an object that passes to another unit.
type Transfer struct {
	Ref object.Ref
	To  string
}

// Growth is a change of size.
type Growth struct {
	Ref      object.Ref
	From, To string
}

// Rollback is the way back from an upgrade.
type Rollback struct {
	Failure *Failure
	// Live are the base's objects afterwards.
	Live object.Set
}

// Attempted reports whether the base was installed, so that there was an upgrade.
func (u *Upgrade) Attempted() bool { return u != nil && u.BaseFailure == nil }

// Worked reports whether the upgrade succeeded.
func (u *Upgrade) Worked() bool { return u.Attempted() && u.Failure == nil }

// Divergence returns how each upgraded object differs from its fresh install, where the chart does not ask for that.
func (u *Upgrade) Divergence(fresh State, unstable Fields) Fields {
	diverged := Fields{}
	autoscalers := object.Autoscalers(u.After.Manifests)
	for _, manifest := range u.After.Manifests {
		ref := manifest.Ref()
		if fresh.Live[ref] == nil || u.After.Live[ref] == nil || slices.Contains(u.Withheld, ref) {
			continue
		}
		expected := slices.Concat(object.Diff(fresh.Rendered[ref], manifest.Unstructured), unstable[ref])
		if _, autoscaled := autoscalers[ref]; autoscaled {
			expected = append(expected, object.ReplicasField...)
		}
		changes := object.Diff(fresh.Live[ref], u.After.Live[ref]).Unordered().Except(expected).Where(func(c object.Change) bool {
			return !object.Tracking(c) && !object.Allocated(manifest.Unstructured, c)
		})
		if len(changes) > 0 {
			diverged[ref] = changes
		}
	}
	return diverged
}
