package checks

import (
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

const neverInSyncName = "never-in-sync"

var neverInSync = rule{applies: compared, find: findNeverInSync, Rule: Rule{
	Name: neverInSyncName, Severity: result.Error, Local: true,
	Title: "Nobody edited anything, yet the reconciler keeps seeing drift, or cannot compare",
	Why:   "The release never looks healthy, so real drift goes unnoticed.",
	Mend:  "State the field as the server stores it, or leave it out of the template.",
	More:  "Drift on such an object is not checked. Helm never compares: an upgrade that always fails is version-breaks-upgrade.",
}}

func compared(run *record.Run) bool { return run.Installed() && run.Under.Compares() }

func findNeverInSync(run *record.Run) []finding {
	var findings []finding
	for _, ref := range object.Sorted(run.Install.Controls) {
		control := run.Install.Controls[ref]
		if control.InSync() {
			continue
		}
		f := finding{ref: ref, fields: control.Seen, detail: control.Reason, message: "Straight after the install, every reconciliation fails."}
		if control.Verdict != result.Stuck {
			f.message, f.shown = "Straight after the install the reconciler sees drift, and it never goes away.", control.Seen
		}
		switch {
		case control.Aggregated:
			f.fix = leaveRulesOut
		case len(control.Seen) > 0 && control.Seen[0].Path.Has("volumeClaimTemplates"):
			f.fix = "Give each entry of `volumeClaimTemplates` the fields `apiVersion: v1` and `kind: PersistentVolumeClaim`, as the server does."
		default:
			f.fix = adviceFor(run, ref, control.Reason)
		}
		findings = append(findings, f)
	}
	return findings
}
