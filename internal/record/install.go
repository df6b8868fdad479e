package record

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/result"
)

// Install is a fresh install, and the reconciler's first look at each object.
type Install struct {
	State
	Failure *Failure
	// Offline is what the chart renders without a cluster, and Hooks its hooks. If it does not render so, they are
	// what it renders with lookup, or empty.
	Offline, Hooks []object.Manifest
	// Stubs are the kinds that a schemaless CRD serves, since nobody supplied the real one.
	Stubs []schema.GroupKind
	// APIVersions are those that the user says their cluster has.
	APIVersions []string
	// Neighbours are the plain manifests of the cluster's other units.
	Neighbours []object.Ref
	// SharedNamespaces are those in which other units install a chart.
	SharedNamespaces []string
	// Earlier is what the base makes, hooks and crds/ included. It is nil without a base that renders.
	Earlier object.Set
	// Around are the objects from outside the release that its references could lead to.
	Around object.Set
	// Controls has a trial without an edit for each live object.
	Controls map[object.Ref]Control
	// Unaffected says that it renders as its base does, and that another target of its chart gets every check.
	Unaffected bool
}

// All returns every manifest that is known, hooks included. An object may be there twice.
func (i *Install) All() []object.Manifest { return slices.Concat(i.Offline, i.Hooks, i.Manifests) }

// Objects returns what the release makes, hooks included: as the server holds it, or else as rendered.
func (i *Install) Objects() object.Set {
	manifests := i.Manifests
	if len(manifests) == 0 {
		manifests = i.Offline
	}
	objects := object.SetOf(slices.Concat(i.Hooks, manifests))
	maps.Copy(objects, i.Live)
	return objects
}

// Control is what the reconciler made of an object that nobody had edited.
type Control struct {
	Verdict result.Verdict
	// Reason is its last error, and Seen the drift that it saw.
	Reason string
	Seen   object.Changes
	// Autoscaled says that the release has an autoscaler for it, and Aggregated that it is a ClusterRole which a controller fills.
	Autoscaled, Aggregated bool
}

// InSync also holds where a real autoscaler has already acted, which the drift check looks into.
func (c Control) InSync() bool {
	aboutReplicas := strings.HasSuffix(c.Reason, ".spec.replicas") || len(c.Seen) == 1 && object.ReplicasField.Touch(c.Seen[0])
	return c.Verdict == result.Converged || c.Autoscaled && aboutReplicas
}
