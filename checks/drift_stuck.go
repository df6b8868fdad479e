package checks

import (
	"slices"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

var driftStuck = rule{applies: hasDrift, find: findStuckDrift, skip: skipTrials, Rule: Rule{
	Name: result.DriftStuck, Severity: result.Warning, Local: true,
	Title: "After a manual edit, the reconciler fails or flaps in every round",
	Why:   "Nothing is corrected, and later releases can fail too, until someone repairs the object by hand.",
	Mend:  "Use the setting that the finding names. Or undo the edit with kubectl, or delete the object and let it be re-created.",
	More: "Most of these belong to the reconciler, not the chart: at their defaults, all four get stuck on a renumbered Service port. " +
		"It is an error when the same edit converged in the base, and under --strict-drift.",
}}

func findStuckDrift(run *record.Run) []finding {
	findings := trialFindings(run, func(t record.Trial) string {
		switch t.Verdict {
		case result.Stuck:
			return "After this edit, every correction fails."
		case result.Flapping:
			return "After this edit, every correction succeeds and the drift is back."
		}
		return ""
	})
	for _, ref := range run.Drift.NotReady.Refs() {
		f := failed(ref, run.Drift.NotReady, "Every edit has been undone, yet the workload does not become ready again.")
		f.fix, f.circumstance = "See the events: the workload must survive being restarted.", result.PodsNotReady
		findings = append(findings, f)
	}
	return findings
}

// skipTrials lists the objects and the user's edits that had no trial.
func skipTrials(run *record.Run) []result.Skip {
	var skips []result.Skip
	for _, ref := range object.Sorted(run.Install.Controls) {
		switch control := run.Install.Controls[ref]; {
		case control.InSync():
		case run.Under.Compares():
			skips = append(skips, explainedBy(neverInSyncName, ref, "it is out of sync even without an edit"))
		default:
			skips = append(skips, skipped(ref, result.NotApplicable, "upgrading it fails even without an edit"))
		}
	}
	for _, e := range run.Drift.Unmatched {
		skips = append(skips, result.Skip{Cause: result.NotApplicable, Object: e.Object, Reason: "the edit " + e.ID + " names an object that the release does not have"})
	}
	for _, t := range run.Drift.Trials {
		if t.Given && t.Refused != "" {
			skips = append(skips, skipped(t.Ref, result.NotApplicable, "the edit "+t.Edit.ID+" could not be made: "+t.Refused))
		}
	}
	if run.Drift.Spared.Unchanged == 0 && !slices.ContainsFunc(run.Drift.Trials, func(t record.Trial) bool { return t.Refused == "" }) {
		skips = append(skips, result.Skip{Cause: result.NoEditApplies, Reason: "no edit could be made to any object"})
	}
	return skips
}
