package record

import (
	"github.com/driftgate/driftgate/internal/edit"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/result"
)

// Drift is the edits that people and controllers make, and what the reconciler did about each.
type Drift struct {
	Trials     []Trial
	Scalings   []Scaling
	Finalizers []Finalizer
	Spared     result.Spared
	// Unmatched are the given edits whose objects the release does not have.
	Unmatched []edit.Edit
	// NotReady is set if real pods did not recover once every edit was undone.
	NotReady *Failure
}

// Trial is one edit to one object.
type Trial struct {
	Ref  object.Ref
	Edit edit.Edit
	// Given says that the edit is the user's, and not the catalogue's.
	Given bool
	// Refused is why the edit could not be made. The fields below are then empty.
	Refused string

	Verdict result.Verdict
	// Edited is what the edit changed, without what the server allocates.
	Edited object.Changes
	// Reason is the reconciler's last error, and KnownIssue a fault of its version that explains it.
	Reason, KnownIssue string
	Remedy             *result.Remedy
	// Command is the kubectl command that makes the edit, with secrets masked.
	Command string
	// LookedUp says that a template reads the object back.
	LookedUp bool
}

// Scaling is a workload that its autoscaler scaled.
type Scaling struct {
	Ref, Autoscaler object.Ref
	From, To        int64
	// ByUpgrade says that drift correction left the new count, so that the fields below tell of the next upgrade.
	ByUpgrade  bool
	ScaledBack bool
	// Reason is the reconciler's error.
	Reason string
	// Stated says that the chart states the replicas.
	Stated bool
}

// Finalizer is one that a controller put on an object.
type Finalizer struct {
	Ref  object.Ref
	Name string
	// Refused is why it could not be put there.
	Refused string
	// LostTo is empty if it stayed.
	LostTo Action
}

// Action is something that a reconciler does.
type Action string

// What can remove a finalizer.
const (
	Correction  Action = "correction"
	NextUpgrade Action = "upgrade"
	// SideEffect is the correction of other objects, as behind an aggregated API.
	SideEffect Action = "side-effect"
)
