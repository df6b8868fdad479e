package record

import (
	"maps"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/pod"
)

// State is a release at one moment: as rendered, and as the server holds it.
type State struct {
	Manifests []object.Manifest
	Rendered  object.Set
	Live      object.Set
	// Pods has what held up a pod during the action that led here, or once it was over.
	Pods []pod.Start
	// Notes are the reconciler's, on what it left alone.
	Notes []string
}

// NewState indexes the manifests.
func NewState(manifests []object.Manifest, live object.Set) State {
	return State{Manifests: manifests, Rendered: object.SetOf(manifests), Live: live}
}

// Failure is an action that failed because of the chart.
type Failure struct {
	// Reasons has the server's words for each object that it refused. A failure
	// that is about no one object, such as a template's, is under the revision's Ref.
	Reasons map[object.Ref]string
	// Text is the reconciler's whole error, which may hold secrets.
	Text string
	// Unrendered says that the chart does not render without a cluster either.
	Unrendered bool
}

// Reason is empty for an object that the failure does not name, and for no failure.
func (f *Failure) Reason(ref object.Ref) string {
	if f == nil {
		return ""
	}
	return f.Reasons[ref]
}

// Refs returns what failed, in order.
func (f *Failure) Refs() []object.Ref {
	if f == nil {
		return nil
	}
	return object.Sorted(f.Reasons)
}

// Summary is the first object and its reason.
func (f *Failure) Summary() string {
	ref := f.Refs()[0]
	return ref.String() + ": " + f.Reasons[ref]
}

// Step is one upgrade. After is the state that followed, even with a Failure.
type Step struct {
	Before, After State
	Failure       *Failure
}

// Fields are changes by the object that they are in.
type Fields map[object.Ref]object.Changes

// Differences returns the changes to each object that differs between two sets.
func Differences(before, after object.Set) Fields {
	changed := Fields{}
	for ref := range before {
		changed[ref] = object.Diff(before[ref], after[ref])
	}
	for ref := range after {
		if before[ref] == nil {
			changed[ref] = object.Diff(nil, after[ref])
		}
	}
	maps.DeleteFunc(changed, func(_ object.Ref, changes object.Changes) bool { return len(changes) == 0 })
	return changed
}
