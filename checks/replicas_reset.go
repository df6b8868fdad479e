package checks

import (
	"fmt"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

var replicasReset = rule{applies: upgraded, find: findResetReplicas, Rule: Rule{
	Name: "replicas-reset", Severity: result.Warning,
	Title: "The upgrade dropped replicas, and the workload fell to one pod",
	Why:   "One pod takes all the load, until an autoscaler or a person scales the workload up again.",
	Mend:  "Keep replicas in this release, and drop it once the autoscaler has scaled the workload and owns the field. Or upgrade at a quiet time.",
}}

func findResetReplicas(run *record.Run) []finding {
	var findings []finding
	before, after := run.Upgrade.Before, run.Upgrade.After
	for _, ref := range object.Sorted(after.Rendered) {
		if before.Live[ref] == nil || after.Live[ref] == nil {
			continue
		}
		was, _ := object.Replicas(before.Live[ref])
		is, _ := object.Replicas(after.Live[ref])
		_, stated := object.Replicas(after.Rendered[ref])
		if !stated && was > 1 && is == 1 {
			reset := object.Changes{{Path: object.ReplicasField[0].Path, Old: was, New: is}}
			findings = append(findings, finding{
				ref: ref, fields: reset, shown: reset,
				message: fmt.Sprintf("The template no longer states replicas, so the upgrade takes it from %d pods to one.", was),
			})
		}
	}
	return findings
}
