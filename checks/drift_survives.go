package checks

import (
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

var driftSurvives = rule{applies: hasDrift, find: findSurvivingDrift, Rule: Rule{
	Name: result.DriftSurvives, Severity: result.Warning, Local: true,
	Title: "The reconciler reports in sync, and some of a manual edit is still there",
	Why:   "The cluster differs from the chart, and nothing says so.",
	Mend:  "Use the setting that the finding names. Or undo the edit with kubectl.",
	More:  "At their defaults, all four leave what an edit added: an env var, a port, a label, a sidecar.",
}}

func findSurvivingDrift(run *record.Run) []finding {
	return trialFindings(run, func(t record.Trial) string {
		switch {
		case t.Verdict != result.Survived:
			return ""
		case t.Edit.Delete:
			return "After it is deleted, the object does not come back as it was."
		}
		return "This edit is still there after the reconciler has run."
	})
}
