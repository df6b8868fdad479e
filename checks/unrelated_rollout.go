package checks

import (
	"fmt"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

var unrelatedRollout = rule{applies: hasRollout, find: findUnrelatedRollouts, skip: skipImages, Rule: Rule{
	Name: "unrelated-rollout", Severity: result.Warning,
	Title: "One workload's image changed in the values, and another workload rolled",
	Why:   "Deploying one service restarts others.",
	Mend:  "Hash only the values that this workload reads, and take its version label from its own image." + restartsOnce,
	More:  "A workload uses a tag if it runs the image, has the tag in its containers' arguments or environment, or reads a ConfigMap or Secret that has it.",
}}

func findUnrelatedRollouts(run *record.Run) []finding {
	var findings []finding
	for _, step := range run.Rollout.Images {
		restarted := step.Tag.Restarted(step.Before.Live, step.After.Live, run.Repeat.Unstable())
		for _, ref := range object.Sorted(restarted) {
			if hasFinding(findings, ref) {
				continue
			}
			findings = append(findings, finding{
				ref: ref, fields: restarted[ref], shown: restarted[ref],
				message: fmt.Sprintf("It does not use %s, yet a new tag there replaces its pods, because it changes %s.", step.Tag.Key, fieldsOf(restarted[ref])),
			})
		}
	}
	return findings
}

func skipImages(run *record.Run) []result.Skip {
	if run.Rollout.ImagesUntried {
		return []result.Skip{{Cause: result.NotApplicable, Reason: "image tags were not changed, since the chart renders only with a cluster to look things up in"}}
	}
	var skips []result.Skip
	for _, step := range run.Rollout.Images {
		for _, ref := range step.Failure.Refs() {
			reason := step.Failure.Reason(ref)
			if reporterOf(run, ref, reason) == "" {
				skips = append(skips, skipped(ref, result.NotApplicable, "the upgrade with a new "+step.Tag.Key+" failed: "+reason))
			}
		}
	}
	return skips
}
