// Package gitops finds the units that Flux and Argo CD deploy from a repository, and what a change does to each.
package gitops

import (
	"context"
	"slices"

	"github.com/driftgate/driftgate/internal/unit"
)

// Repo is what a scan found, sorted by name.
type Repo struct {
	Entries []Entry
	// Skipped may install something, and cannot be checked.
	Skipped []Manifest
	// Undeployed would be entries, if a root led to them.
	Undeployed []Manifest
	// Starts hold, as their Resources, the plain manifests that lie beside the first units, and that no known unit applies.
	Starts []Manifest
	// Faults are in Flux's and Argo CD's own objects.
	Faults []Fault
	Notes  []string

	checkout checkout
	// whole and appliers are for the whole repository, whichever paths were asked for.
	whole    []Entry
	appliers []*applier
}

// Manifests lists the entries and the skipped.
func (r *Repo) Manifests() []Manifest {
	var all []Manifest
	for _, entry := range r.Entries {
		all = append(all, entry.Manifest)
	}
	return append(all, r.Skipped...)
}

// Entry is one chart or one set of plain manifests that the repository deploys, or something invalid that might bring one.
type Entry struct {
	Manifest
	// LocalChart is the chart's folder; empty if the chart is not in this checkout.
	LocalChart string
	// MayBeNoChart marks an OCI artifact of which only a download tells whether it is a chart.
	MayBeNoChart bool
	// Empty marks plain manifests that hold nothing but further units and their sources.
	Empty bool

	release *release
}

// Load may download. It fails for an invalid manifest. Base and ReplayArgs are left to the caller.
func (e Entry) Load(ctx context.Context, charts unit.Charts) (unit.Target, error) {
	t, err := e.release.target(ctx, charts)
	t.Name = e.Name
	return t, e.release.locate(err)
}

// Manifest is an object that deploys something, or a file or overlay that should hold one.
// Its paths are relative to the root, with forward slashes.
type Manifest struct {
	// Name is the same in a base and its change, such as "staging/podinfo". An entry's is unique.
	Name string
	// ID names the object whatever its state and its namesakes. The sources of one Application share it.
	ID string
	// Under holds the IDs of the units and the overlay that lead to it.
	Under []string
	// Kind is empty for a file or an overlay.
	Kind string
	// Path is its file.
	Path string
	// Source is the chart or the folder that it deploys, and Reconciler the SPEC that it amounts to, as far as those are known.
	Source, Reconciler string
	State              State
	// Reason puts a State other than Resolved in words.
	Reason string
	// Fingerprint changes when something in the manifests or values files that decides the install changes.
	// It does not cover the contents of Charts.
	Fingerprint string
	// Charts are the local charts of the release and of those that it depends on.
	Charts []string
	// Reads are further files and folders that it takes, or may take, its contents from.
	Reads []string
	// Repository identifies the Git repository that it takes a chart or a folder from, where that is known.
	Repository string
	// Folder is the path that it names in Repository.
	Folder string
	// Partial says that what is skipped is a part, such as a remote base, and that the rest was followed.
	Partial bool
	// Refused says that its controller would fail it for that part, with or without a base to compare with.
	Refused    bool
	References []Reference
	// RootsKnown says that the repository holds all that Flux applies to its cluster.
	RootsKnown bool
	// Inputs are the resources that go into the release.
	Inputs []Resource
	// Resources are what it deploys or is set by, and no experiment sees.
	Resources []Resource

	// unmatched marks an ApplicationSet whose git generator matches nothing.
	unmatched bool
	places    []string
	line      func() int
}

// SelectedBy reports whether a file or folder declares the manifest, patches it or leads to it.
func (m Manifest) SelectedBy(path string) bool {
	return slices.ContainsFunc(m.places, func(place string) bool { return within(place, path) })
}

// Line is where it starts in Path; 0 if that is not known.
func (m Manifest) Line() int { return m.line() }

// State is how far a manifest could be followed.
type State int

// The states. An entry is Resolved or Invalid.
const (
	Resolved State = iota
	// Invalid is one that its controller would refuse.
	Invalid
	// Dangling names a source or a variable that is not in this checkout.
	Dangling
	// Elsewhere takes its files from what seems to be another repository.
	Elsewhere
	// Unsupported is suspended, or needs something that driftgate does not do.
	Unsupported
)

// Resource is an object, or a part of one, that no experiment sees.
type Resource struct {
	// ID is its kind, namespace and name.
	ID string
	// Name is for people, such as "Secret/web".
	Name, File string
	// Digest changes with its contents.
	Digest    string
	Encrypted bool
	// Intrinsic marks what matters only when it changes, such as a unit's options: it comes and goes with that.
	Intrinsic bool
}
