// Package record is what experiments saw, as plain data. Experiments write records and judge nothing; rules read them.
//
// A record holds Secret values, so it never leaves the worker that made it.
package record

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
)

// Run is the experiments on one revision under one reconciler. Each is nil unless it ran to its end.
type Run struct {
	Revision
	Under spec.Spec
	// Deployed says that merging deploys this revision. Otherwise it is in the chart's own repository.
	Deployed bool
	RealPods bool
	// KeptValues says that the revision has the base's values, as for a user who upgrades. The upgrade is then tried even if a fresh install fails.
	KeptValues bool
	// LookupsEmpty says that the chart calls lookup, and was rendered without a cluster to look in.
	LookupsEmpty bool

	Install   *Install
	Drift     *Drift
	Repeat    *Repeat
	Rollout   *Rollout
	Uninstall *Uninstall
	Upgrade   *Upgrade
}

// Revision is one version of a release.
type Revision struct {
	// Deployer is the Kustomization or Application of plain manifests, which have no chart and no version.
	Deployer                   object.Ref
	Chart, Version, AppVersion string
	// Followed says that the HelmReleases and Applications that it renders are checked as units of their own.
	Followed bool
	// Guessed are the plain manifests in which a placeholder stands for a variable.
	Guessed []object.Ref
	// HasValues says that somebody gave it values, and ValuesUnknown that some could not be read.
	HasValues, ValuesUnknown bool
	// Placeholders are the texts that were made up for the values that the chart requires.
	Placeholders []string
	// FileSizes has the bytes of each file of the chart that Helm stores with a release.
	FileSizes map[string]int
}

// Plain reports whether it is plain manifests.
func (r Revision) Plain() bool { return r.Deployer != object.Ref{} }

// Guesses reports whether a placeholder stands in the object. Only the cluster knows whether its kind has a namespace.
func (r Revision) Guesses(ref object.Ref) bool {
	return slices.ContainsFunc(r.Guessed, func(guessed object.Ref) bool { return guessed.GroupKind == ref.GroupKind && guessed.Name == ref.Name })
}

// Label is what to call an earlier revision: its version, if it has one.
func (r Revision) Label() string { return cmp.Or(r.Version, "the base") }

// Ref stands for the release as a whole.
func (r Revision) Ref() object.Ref {
	if r.Plain() {
		return r.Deployer
	}
	return object.Ref{GroupKind: schema.GroupKind{Kind: "Chart"}, Name: r.Chart}
}

// Unaffected reports whether the change leaves what the revision renders as it was, so that few checks can show anything new.
func (r *Run) Unaffected() bool { return r.Install != nil && r.Install.Unaffected }

// Installed reports whether there is a release to experiment on.
func (r *Run) Installed() bool {
	return r.Install != nil && r.Install.Failure == nil && len(r.Install.Manifests)+len(r.Install.Hooks) > 0
}
