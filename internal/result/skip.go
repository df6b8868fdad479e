package result

// Skip is something that was not checked. Whoever skips says why, and the gate alone says what that means.
type Skip struct {
	Cause SkipCause
	// Reason says the cause in words.
	Reason string
	// Check is empty when none of the checks could run.
	Check string
	// Object is Kind/name, or a unit's name. It is empty when the whole target is meant.
	Object, Group, Namespace string
	File                     string
	Line                     int
	// Rule names the finding that has the same cause, where there is one.
	Rule string
}

// SkipCause is why something was not checked.
type SkipCause string

// Causes that concern a whole unit.
const (
	// Unreadable is a unit that could not be read, fetched or understood.
	Unreadable SkipCause = "unreadable"
	// BrokenByChange is a unit that could be checked in the base, and that the change leaves with a typo or a lost file.
	BrokenByChange SkipCause = "broken-by-change"
	// KnownLimit is something deployed that driftgate cannot check, such as a suspended release or one from another repository.
	KnownLimit SkipCause = "known-limit"
	// NotDeployed is something that installs nothing by itself, such as a library chart.
	NotDeployed SkipCause = "not-deployed"
)

// Causes for which a target has no base, or none that can be used.
const (
	// NoBaseGiven is a run that was given no base.
	NoBaseGiven SkipCause = "no-base-given"
	// NewUnit has no earlier version: it is new, or has never been published.
	NewUnit SkipCause = "new-unit"
	// BaseUnreadable is a base that exists and could not be had: git, the network, a wrong digest, an archive that is none.
	BaseUnreadable SkipCause = "base-unreadable"
	// BaseBroken is a base that was read whole, and that does not load or install. The change may be its fix.
	BaseBroken SkipCause = "base-broken"
)

// Causes that an experiment meets.
const (
	// ExperimentFailed is a cluster, a worker or a limit that ended an experiment.
	ExperimentFailed SkipCause = "experiment-failed"
	// ClusterDiffers is a chart that needs a cluster other than the one that it was tested on.
	ClusterDiffers SkipCause = "cluster-differs"
	// NeedsValues is a chart that renders nothing, or refuses to, with the values that it was given.
	NeedsValues SkipCause = "needs-values"
	// ValuesUnknown is a release that does not install without values that cannot be read, as with SOPS.
	ValuesUnknown SkipCause = "values-unknown"
	// NothingInstalled is a target that no reconciler installs.
	NothingInstalled SkipCause = "nothing-installed"
	// NotRendered is changed lines of a template that no target or variant got as far as the cluster.
	NotRendered SkipCause = "not-rendered"
	// OverLimit is what lies beyond the limit of a search.
	OverLimit SkipCause = "over-limit"
	// HasOwnFinding is a check that a fault prevents, which is reported under Skip.Rule.
	HasOwnFinding SkipCause = "has-own-finding"
	// NoEditApplies is a drift check without a single trial.
	NoEditApplies SkipCause = "no-edit-applies"
	// NotApplicable is one step that makes no sense for one object, such as an edit that the server refuses.
	NotApplicable SkipCause = "not-applicable"
)
