package sandbox

import (
	"slices"
	"strings"
	"time"

	"github.com/driftgate/driftgate/internal/object"
)

// policyRefresh covers the second that an API server takes to load an admission policy. It gives no sign of it.
const policyRefresh = 1500 * time.Millisecond

// AwaitPolicies waits until the admission policies among the manifests are in force.
func AwaitPolicies(manifests []object.Manifest) {
	if slices.ContainsFunc(manifests, func(m object.Manifest) bool { return IsPolicy(m.Ref()) }) {
		time.Sleep(policyRefresh)
	}
}

// IsPolicy reports whether the object is an admission policy or its binding.
func IsPolicy(ref object.Ref) bool {
	return ref.Group == "admissionregistration.k8s.io" && strings.Contains(ref.Kind, "AdmissionPolicy")
}
