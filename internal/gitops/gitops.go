// Package gitops finds targets in Flux HelmReleases and Argo CD Applications.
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
	// Deployers are the Flux Kustomizations that were built, and the Applications that deploy no chart.
	Deployers []Manifest
}

// Manifests lists the entries, the skipped and the deployers.
func (r *Repo) Manifests() []Manifest {
	var all []Manifest
	for _, entry := range r.Entries {
		all = append(all, entry.Manifest)
	}
	return slices.Concat(all, r.Skipped, r.Deployers)
}

// Entry is one release that the repository asks for, or something invalid that might bring one.
type Entry struct {
	Manifest
	// LocalChart is the chart's folder; empty if the chart is not in this checkout.
	LocalChart string
	// MayBeNoChart marks an OCI artifact of which only a download tells whether it is a chart.
	MayBeNoChart bool
	// Load may download. It fails for an invalid manifest. Base and ReplayArgs are left to the caller.
	Load func(context.Context, unit.Charts) (unit.Target, error)
}

// Manifest is an object that deploys something, or a file or overlay that should hold one.
// Its paths are relative to the root, with forward slashes.
type Manifest struct {
	// Name is the same in a base and its change, such as "staging/podinfo". An entry's is unique.
	Name string
	// ID names the object whatever its state and its namesakes. The sources of one Application share it.
	ID string
	// Under holds the IDs of the ApplicationSet, the Kustomizations and the overlay that lead to it.
	Under []string
	// Path is its file.
	Path  string
	State State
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
	// MissingSource names a Flux source that it refers to and that the repository does not define.
	MissingSource string
	// Inputs are the resources that go into the release.
	Inputs []Resource
	// Resources are what it deploys besides releases, and an entry's encrypted values.
	Resources []Resource

	places []string
}

// SelectedBy reports whether a file or folder declares the manifest, patches it or leads to it.
func (m Manifest) SelectedBy(path string) bool {
	return slices.ContainsFunc(m.places, func(place string) bool { return within(place, path) })
}

// State is how far a manifest could be followed.
type State int

// The states. An entry is Resolved or Invalid, and a deployer Resolved.
const (
	Resolved State = iota
	// Invalid is one that its controller would refuse.
	Invalid
	// Dangling names a source, a path or a variable that is not in this checkout, or cannot be built from what is.
	Dangling
	// Elsewhere takes its files from what seems to be another repository.
	Elsewhere
	// Unsupported is suspended, or needs something that driftgate does not do.
	Unsupported
)

// Resource is an object that is deployed as it is written, or a set of encrypted values.
type Resource struct {
	// ID is its kind, namespace and name.
	ID string
	// Name is for people, such as "Deployment/web".
	Name, File string
	// Digest changes with its contents.
	Digest    string
	Encrypted bool
	// Intrinsic marks a part of the manifest itself: a deployer's options or a release's values. It comes and goes with that.
	Intrinsic bool
}
