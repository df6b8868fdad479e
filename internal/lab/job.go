// Package lab is where checks work: one release under one reconciler in one leased cluster.
package lab

import (
	"slices"

	"github.com/driftgate/driftgate/internal/edit"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/unit"
)

// Job is one target under one reconciler.
type Job struct {
	Target unit.Target
	Spec   spec.Spec
	// InstalledBy is the reconciler that installed the base, if another one did.
	InstalledBy *spec.Spec
	// BaseSpec is set when the change also changes the reconciler's settings: it has the earlier ones.
	BaseSpec *spec.Spec
	// Named are the checks that the user asked for; empty for all that apply.
	Named []string
	// NamedByFlag says that they were named for this run, and not in the config for all runs.
	NamedByFlag bool
	// Edits replace the catalogue, and ExtraEdits join it.
	Edits, ExtraEdits []edit.Edit
}

// Wants reports whether a check is to run.
func (j Job) Wants(check string) bool { return len(j.Named) == 0 || slices.Contains(j.Named, check) }

// Demands reports whether the run is incomplete without a check, even where it does not apply.
func (j Job) Demands(check string) bool {
	return slices.Contains(j.Named, check) && (j.NamedByFlag || len(j.Named) == 1)
}

// Report is what a session saw, before anything is judged.
type Report struct {
	// Checks are those that ran.
	Checks     []string
	Findings   []result.Finding
	Trials     []result.Trial
	Change     *result.Change
	NotChecked []result.NotChecked
	Notes      []string
	// Waivers are those that the release's objects carry as annotations.
	Waivers []result.Waiver
	// Installed says that the release could be installed.
	Installed bool
}
