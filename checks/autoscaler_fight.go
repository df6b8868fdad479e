package checks

import (
	"fmt"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

var autoscalerFight = rule{applies: hasDrift, find: findAutoscalerFights, Rule: Rule{
	Name: "autoscaler-fight", Severity: result.Error,
	Title: "An autoscaler scaled a workload, and the reconciler scaled it back or failed",
	Why:   "Pods are taken away under load, or releases stop, whenever the autoscaler has acted.",
	Mend:  "Leave replicas out of the template while autoscaling is on.",
	More: "It covers a HorizontalPodAutoscaler and a KEDA ScaledObject in the same release. Where an ignore rule keeps drift " +
		"correction away and only the next upgrade scales back, it is a warning.",
}}

func findAutoscalerFights(run *record.Run) []finding {
	var findings []finding
	for _, s := range run.Drift.Scalings {
		if !fights(s) || resetByReplace(run, s) {
			continue
		}
		f := finding{ref: s.Ref, fields: object.ReplicasField, detail: s.Reason}
		who, what := "the reconciler", "scales it back"
		if s.ByUpgrade {
			who, f.circumstance = "the next upgrade", result.OnlyOnUpgrade
		}
		if s.Reason != "" {
			what = "fails"
		}
		f.message = fmt.Sprintf("Once %s has scaled it from %d to %d, %s %s.", s.Autoscaler, s.From, s.To, who, what)
		findings = append(findings, f)
	}
	return findings
}

func fights(s record.Scaling) bool { return s.ScaledBack || s.Reason != "" }

// resetByReplace reports whether the fight is the doing of a setting, which no chart can help.
func resetByReplace(run *record.Run, s record.Scaling) bool {
	return fights(s) && !s.Stated && run.Under.Replace
}
