package gate

import (
	"slices"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/unit"
)

// Run is everything that a run saw, before any of it is weighed.
type Run struct {
	Targets []Target
	// Skipped are the units that did not become targets.
	Skipped []SkippedUnit
	Faults  []Fault
}

// Fault is a finding on one of Flux's or Argo CD's own objects, which needs no experiment.
type Fault struct {
	result.Raised
	// InBase says that the base has it too.
	InBase bool
}

// SkippedUnit has the unit's name as its Object.
type SkippedUnit struct {
	result.Skip
	// Unchanged says that the base has it just so.
	Unchanged bool
}

// Target is one target's experiments.
type Target struct {
	unit.Target
	// LoadFailure is why it could not be loaded. Nothing else is then known but its name.
	LoadFailure string
	// Ran are the SPECs that it ran under, and AllReconcilers says that nobody named them.
	Ran            []string
	AllReconcilers bool
	Comparisons    []Comparison
	// Coverage is nil unless this target stands for a chart whose templates changed.
	Coverage *Coverage
}

// Comparison is the head beside its base, under one reconciler and one set of values.
type Comparison struct {
	Reconciler string
	// Variant is nil for the target's own values.
	Variant *Variant
	Head    checks.Reading
	// Base is nil if there is none, or if the head has nothing to look for in it.
	Base *Baseline
	// Interrupted says that the base was not examined to the end, so that it may have more faults than it shows.
	Interrupted bool
}

// Baseline is what the same checks found in the base.
type Baseline struct {
	checks.Reading
	// OnPaper are the faults that its render shows, where a failure kept the experiments from them.
	OnPaper []result.Raised
	// Alike are the objects that it renders just as the head does. They are known only if it does not install.
	Alike []object.Ref
}

// Policy is what the user asked of a run.
type Policy struct {
	FailOn      result.FailOn
	StrictDrift bool
	Severities  map[string]result.Severity
	Waivers     []result.Waiver

	// Checks are those that were named; empty for all that apply. ChecksByFlag says that they were named for this run, not in the config.
	Checks       []string
	ChecksByFlag bool
	// EditsGiven says that the user's own edits replace the catalogue.
	EditsGiven bool
	// HasBase says that a base was asked for, even if a target turns out to have none.
	HasBase bool
	// Partial says that these are only some of the repository's targets, so a waiver may be for another.
	Partial bool
}

// ChecksFor returns the names of the checks that are asked of a target.
func (p Policy) ChecksFor(t unit.Target) []string {
	return slices.DeleteFunc(checks.Names(), func(name string) bool {
		return len(p.Checks) > 0 && !slices.Contains(p.Checks, name) || t.UpgradeOnly && name != checks.Upgrade
	})
}

// NeedsCluster reports whether any experiment can run.
func (p Policy) NeedsCluster() bool {
	asked := p.ChecksFor(unit.Target{})
	return slices.ContainsFunc(checks.All, func(check checks.Check) bool {
		return check.Run != nil && slices.Contains(asked, check.Name) && (p.HasBase || !check.NeedsBase)
	})
}

// DriftGates reports whether any trial can fail the run, so that one cannot stand for another.
func (p Policy) DriftGates() bool {
	return p.StrictDrift || p.FailOn == result.FailOnWarning ||
		p.Severities[result.DriftStuck] == result.Error || p.Severities[result.DriftSurvives] == result.Error
}

// demands reports whether the run is incomplete without a check, even where it does not apply.
func (p Policy) demands(check string) bool {
	return slices.Contains(p.Checks, check) && (p.ChecksByFlag || len(p.Checks) == 1)
}
