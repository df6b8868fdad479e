// Package experiment drives a reconciler through install, edits, upgrades and removal, and returns records of what it saw.
//
// It judges nothing. What the chart does wrong is in the record; an error means that nothing can be said.
package experiment

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/edit"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/trial"
)

// Site is where experiments run.
type Site struct {
	Sandbox *sandbox.Sandbox
	// Render is render.Offline under the worker's limits. Every chart passes through it before a reconciler gets it.
	Render func(context.Context, render.Input) (render.Output, error)
	// LearnSecrets has the sandbox mask a release's secret values. It comes before anything that could quote one.
	LearnSecrets func(*render.Release)
	// HasPrerequisites says that something was installed beforehand, whose namespaces must stay.
	HasPrerequisites bool
}

// Revision is one version of a release, with the reconciler that installs it.
type Revision struct {
	*render.Release
	Under  spec.Spec
	IsBase bool
	// earlier is what the version that it replaces makes.
	earlier object.Set
}

// What Flux adds to a chart's version, for a source that tracks revisions.
const (
	baseSuffix = "+0123456789ab"
	headSuffix = "+a1b2c3d4e5f6"
)

// input is the revision's plain render.
func (r Revision) input() render.Input {
	in := render.Input{Release: r.Release}
	if r.Under.Source.TracksRevisions() {
		version, _, _ := strings.Cut(r.Chart.Version, "+")
		in.Version = version + headSuffix
		if r.IsBase && (r.Under.Source != spec.SourceOCI || !r.SameArtifact) {
			in.Version = version + baseSuffix
		}
	}
	return in
}

// Describe returns the revision as records name it.
func (r Revision) Describe() record.Revision {
	if r.Manifests != nil {
		deployer := object.Ref{GroupKind: schema.GroupKind{Kind: r.Manifests.Kind}, Name: r.Manifests.Name}
		return record.Revision{Deployer: deployer, HasValues: true, Guessed: r.Guessed()}
	}
	return record.Revision{
		Chart: r.Chart.Name, Version: r.Chart.Version, AppVersion: r.AppVersion(), Followed: r.Followed,
		HasValues: r.HasValues(), ValuesUnknown: r.ValuesUnknown, Placeholders: r.placeholders(), FileSizes: r.FileSizes(),
	}
}

func (r Revision) placeholders() []string {
	if !r.Placeholders {
		return nil
	}
	var texts []string
	values, _ := r.input().Values() // They were made to be parsed.
	visitTexts(values, "", func(_, text string) { texts = append(texts, text) })
	return texts
}

// Series is the experiments on one revision. They share one installed release, so Install comes first
// and Drift before the rest. No record depends on which of the others ran.
type Series struct {
	Site
	Revision Revision
	// Base is the version that it replaces, if any. What that made, the revision's pods and references may miss.
	Base *Revision
	// From is the base, under the reconciler that installs it before the upgrade; nil if there is none.
	From *Revision
	// Handover says that the user named that reconciler.
	Handover bool
	// Removal, if set, says why the base is removed first.
	Removal string
	// Deployed says that the values are a real deployment's.
	Deployed bool
	// Edits replace the catalogue, and ExtraEdits join it.
	Edits, ExtraEdits []edit.Edit
	// Thorough runs even the trials and upgrades whose outcome is known already.
	Thorough bool
	// SamePrerequisites says that the base had the revision's.
	SamePrerequisites bool
	// MayBeUnaffected has Install find out whether the revision renders as its base does.
	MayBeUnaffected bool
	// OnlyTrials, if set, selects the trials of a base, in which no remedy is tried either.
	OnlyTrials func(ref object.Ref, edit string) bool

	release  *release
	fresh    record.State
	subjects []*trial.Subject
	repeat   *record.Repeat
	// rolledOut says that the release has had upgrades beyond those of repeat.
	rolledOut bool
}
