// Package unit says what to check: a chart with its values, or plain manifests, with their settings and the version that they replace.
package unit

import (
	"bytes"
	"context"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/result"
)

// DefaultNamespace is where a release lives unless the user names another.
const DefaultNamespace = "driftgate"

// MaxReleaseName is Helm's limit on the length of a release's name.
const MaxReleaseName = 53

// Plan is a target that has been found but not yet loaded. Finding is cheap, so that a run can
// take its shard of hundreds of plans; loading may download.
type Plan struct {
	// Name is unique within a run, and the same from run to run.
	Name string
	// Reconcilers are those that a GitOps unit names, so that no cluster is started for others.
	Reconcilers []string
	Load        func(context.Context) (Target, error)
}

// Target is one chart with one set of values, or one unit's plain manifests. It travels to a worker as JSON.
type Target struct {
	Name string
	// Path is where the user finds it: the chart's folder or reference, or the manifest's file.
	Path string
	// Kind is that of the object in Path that deploys it, and Line is where that starts. A chart by itself has neither.
	Kind    string
	Line    int
	Release Release
	// Removal is a sentence on why the controller removes the base, in place of upgrading it. Release is then installed anew, unless it is Empty.
	Removal string
	// Base is the release that this one replaces; nil when there is none.
	Base *Release
	// NoBase says why Base is nil although a base was asked for, such as "the chart is new", and NoBaseCause is its type.
	NoBase      string
	NoBaseCause result.SkipCause
	// Reconcilers are the SPECs that the target itself names, as a HelmRelease does; empty for the run's.
	Reconcilers   []string
	Prerequisites []Prerequisite
	// BasePrerequisites are those that the base had. They equal Prerequisites unless the change touches one.
	BasePrerequisites []Prerequisite
	// Deployed says that merging the change deploys it, as with a HelmRelease. Otherwise this is the chart's own repository.
	Deployed bool
	// AnyName says that nobody named the release, so that its users may give it any name.
	AnyName bool
	// ExampleValues says that the values are the chart's own ci/ file, which stands for users who keep their values when they upgrade.
	ExampleValues bool
	// UpgradeOnly says that of all checks only the upgrade is to run: another target covers the rest, or these values are only the base's.
	UpgradeOnly bool
	// ThirdParty is a chart from another repository behind a HelmRelease or an Application.
	ThirdParty bool
	// Bump says whether a changed chart needs a higher version.
	Bump BumpPolicy
	// Published is set when this very version is already published with other contents.
	Published bool
	// PublishedDiffers names the files and subcharts in which it differs.
	PublishedDiffers []string
	// ReplayArgs follow "driftgate" to check this target again, reconciler and checks aside.
	ReplayArgs []string
	// Notes are shown in every report, such as values that could not be known.
	Notes []string
}

// BumpPolicy is how much a chart's version matters to those who install it.
type BumpPolicy string

// The policies.
const (
	BumpAdvised  BumpPolicy = ""
	BumpRequired BumpPolicy = "required"
	BumpNeedless BumpPolicy = "needless"
)

// Release is everything that decides what gets installed.
type Release struct {
	Name      string
	Namespace string
	// Chart is empty if there are Manifests.
	Chart     Chart
	Manifests *Manifests `json:",omitempty"`
	// Values is one JSON object: every values file and inline value, merged, without the chart's defaults.
	Values json.RawMessage `json:",omitempty"`
	// Helm3Values takes the place of Values for Helm 3, which reads only the first document of a file. It is empty if that is the same.
	Helm3Values json.RawMessage `json:",omitempty"`
	// Set is applied over Values. It stays text because --set makes integers, which JSON would turn to floats.
	Set Overrides
	// Borrowed is set for a base that takes values which it never had: a file that only the head has, or the command line's.
	// OwnValues are then the rest, in the form of Values, and OwnSet is Set without the command line's.
	Borrowed  bool
	OwnValues json.RawMessage `json:",omitempty"`
	OwnSet    Overrides
	// OwnHelm3Values is to OwnValues what Helm3Values is to Values.
	OwnHelm3Values json.RawMessage `json:",omitempty"`
	// ValuesUnknown is set when some values could not be read, as with SOPS.
	ValuesUnknown bool
	// Secrets are the values that came from Secrets, to be masked wherever the chart puts them.
	Secrets []string `json:",omitempty"`
	// Reconciler is the SPEC that a HelmRelease or an Application amounts to; empty for any other release.
	Reconciler string `json:",omitempty"`
	Flux       FluxSettings
	Argo       ArgoSettings
	// Followed says that the HelmReleases and Applications that its chart renders are units of their own.
	Followed bool
	// SameArtifact is set for a base whose chart is the head's very artifact, so that both have one digest.
	SameArtifact bool
	// Neighbours are the plain manifests of the cluster's other units, and what their charts take over from this one.
	Neighbours []Neighbour `json:",omitempty"`
	// Withdrawn are those that the release names, and that the change takes away.
	Withdrawn []object.Ref `json:",omitempty"`
	// SharedNamespaces are those in which other units install a chart, whose objects are not known.
	SharedNamespaces []string `json:",omitempty"`
	// Kustomization is nil unless a Flux Kustomization applies the release.
	Kustomization *KustomizationSettings `json:",omitempty"`
}

// HasValues reports whether anybody gave the release values.
func (r Release) HasValues() bool {
	return len(r.Values) > len("{}") && string(r.Values) != "null" || r.Set.Len()+len(r.Flux.ValuesFiles) > 0
}

// Overrides are Helm's --set-json, --set and --set-string, applied in that order.
type Overrides struct {
	JSON    []string
	Values  []string
	Strings []string
}

// With returns these overrides, followed by more of each kind.
func (o Overrides) With(more Overrides) Overrides {
	return Overrides{
		JSON:    slices.Concat(o.JSON, more.JSON),
		Values:  slices.Concat(o.Values, more.Values),
		Strings: slices.Concat(o.Strings, more.Strings),
	}
}

// Len counts the overrides of all kinds.
func (o Overrides) Len() int { return len(o.JSON) + len(o.Values) + len(o.Strings) }

// Chart is a chart that is ready to load, dependencies included.
type Chart struct {
	Name    string
	Version string
	// Dir is an absolute path to a private copy, unpacked, with no symlinks and no ignored files.
	Dir string
	// Source is the chart's folder relative to the working directory, with forward slashes,
	// so that findings can point at templates. It is empty for a chart that is not in the checkout.
	Source string
	// Origin is that folder's absolute path, for a worker, which has another working directory.
	Origin string
	// Digest covers what the chart installs: not its version, README, ci/ or other metadata.
	Digest string
}

// Prerequisite is installed before the release. Exactly one of Manifest and Release is set.
type Prerequisite struct {
	// Name says where it came from, for errors.
	Name string
	// Manifest is YAML documents: CRDs or any other objects.
	Manifest string
	Release  *Release
}

// Equal reports whether two prerequisites install the same, wherever they were read from.
func (p Prerequisite) Equal(other Prerequisite) bool {
	if p.Release == nil || other.Release == nil {
		return p.Release == other.Release && p.Manifest == other.Manifest
	}
	a, b := *p.Release, *other.Release
	return a.Name == b.Name && a.Namespace == b.Namespace && a.Chart.Version == b.Chart.Version && a.Chart.Digest == b.Chart.Digest &&
		bytes.Equal(a.Values, b.Values) && reflect.DeepEqual(a.Set, b.Set)
}
