package pod

import (
	"slices"

	"github.com/driftgate/driftgate/internal/object"
)

// Moment is when a pod has to start.
type Moment string

// The moments.
const (
	// AsHook is when the reconciler has made a hook, and waits for it to finish.
	AsHook Moment = "hook"
	// WhileAwaited is when the reconciler waits for a workload's health before it goes on.
	WhileAwaited Moment = "awaited"
	// Afterwards is when the install or upgrade is over.
	Afterwards Moment = "afterwards"
)

// Start is what a workload's pod met at one moment.
type Start struct {
	Workload object.Ref
	Moment   Moment
	// Refusal has the API server's words, if it does not admit the pod.
	Refusal string
	Missing []Missing
}

// Missing is a need that was not met.
type Missing struct {
	Need
	Cause Cause
}

// Faults returns what is missing and is not for others to supply.
func (s Start) Faults() []Missing {
	return slices.DeleteFunc(slices.Clone(s.Missing), func(m Missing) bool { return m.Cause == Elsewhere })
}

// Fails reports whether the pod cannot start.
func (s Start) Fails() bool { return s.Refusal != "" || len(s.Faults()) > 0 }

// Unmet returns the needs that the live objects do not meet. An object that is not there at all is told once.
func (r Release) Unmet(needs []Need, live object.Set) []Missing {
	var unmet []Missing
	for _, need := range needs {
		whole := Need{Object: need.Object, Field: need.Field}
		var missing Missing
		switch {
		case need.MetBy(live[need.Object]):
			continue
		case whole.MetBy(live[need.Object]):
			missing = Missing{need, r.whyNoKey(need)}
		default:
			missing = Missing{whole, r.whyAbsent(need.Object)}
		}
		if !slices.ContainsFunc(unmet, func(m Missing) bool { return m.Object == missing.Object && m.Key == missing.Key }) {
			unmet = append(unmet, missing)
		}
	}
	return unmet
}
