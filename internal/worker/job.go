package worker

import (
	"errors"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/internal/edit"
	"github.com/driftgate/driftgate/internal/experiment"
	"github.com/driftgate/driftgate/internal/gate"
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
	// Checks are those to run.
	Checks []string
	// Edits replace the catalogue, and ExtraEdits join it.
	Edits, ExtraEdits []edit.Edit
	// Thorough runs even the trials and upgrades whose outcome is known already.
	Thorough bool
	// Further says that an earlier target of the same chart gets every check, so that this one needs them only if the change affects it.
	Further bool

	// PlanFor, if set, makes it the job to find the variants for these targets of one chart.
	PlanFor []unit.Target
	// Variants, if set, are tried in place of the target's own values, under which Known has been found.
	Variants []Variant
	Known    []result.Raised

	// FixFor, if set, makes it the job to propose fixes.
	FixFor *FixRequest
	// Trying, if set, are the edits of fixes. The checks then run on an edited copy of the head alone, with no drift trials.
	Trying []result.TextEdit
}

// NotRun stands for what an error kept the job from.
func (j Job) NotRun(err error) gate.Comparison {
	skip := result.Skip{Cause: result.ExperimentFailed, Reason: err.Error()}
	if _, differs := errors.AsType[*experiment.ClusterDiffersError](err); differs {
		skip.Cause = result.ClusterDiffers
	}
	return gate.Comparison{Reconciler: j.Spec.Text, Head: checks.Reading{Skips: []result.Skip{skip}}}
}
