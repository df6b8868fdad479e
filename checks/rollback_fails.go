package checks

import (
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

var rollbackFails = rule{applies: rolledBack, find: findFailedRollbacks, Rule: Rule{
	Name: "rollback-fails", Severity: result.Warning,
	Title: "The upgrade works, and the way back does not",
	Why:   "Whoever must undo this release in a hurry is stopped, and so is an automatic rollback.",
	Mend:  "Change what the error names. If the step cannot be undone, say so in the release notes.",
	More:  "Helm and Flux roll back to the last revision, and Argo CD syncs the earlier render. No rollback is tried after a move from another reconciler, or an upgrade that deletes data.",
}}

func rolledBack(run *record.Run) bool { return run.Upgrade.Worked() && run.Upgrade.Rollback != nil }

func findFailedRollbacks(run *record.Run) []finding {
	var findings []finding
	upgrade := run.Upgrade
	diverged := upgrade.Divergence(run.Install.State, run.Repeat.Unstable())
	back := record.Step{Before: upgrade.After, After: upgrade.Before, Failure: upgrade.Rollback.Failure}
	for _, ref := range back.Failure.Refs() {
		f := failed(ref, back.Failure, "The upgrade works, and the rollback to "+upgrade.From.Label()+" fails.")
		f.shown = refusedChanges(back, ref, run.Repeat.Unstable())
		// Taking back only what the upgrade never applied fails for that cause, which upgrade-diverges tells.
		if len(diverged[ref]) == 0 || len(f.shown) == 0 || len(f.shown.Except(diverged[ref])) > 0 {
			findings = append(findings, f)
		}
	}
	return findings
}
