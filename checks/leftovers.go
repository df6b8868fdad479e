package checks

import (
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

var leftovers = rule{applies: removed, find: findLeftovers, Rule: Rule{
	Name: "leftovers", Severity: result.Warning, Local: true,
	Title: "An object outlives the release",
	Why:   "It stays in the cluster for good, with any access that it grants, and can get in the way of the next install.",
	Mend: "Make it an ordinary object. If only other hooks use it, give it helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded instead. " +
		"If it should stay, say so with helm.sh/resource-policy: keep.",
	More: "Not counted: crds/, objects marked keep, a StatefulSet's PersistentVolumeClaims, a Job with ttlSecondsAfterFinished, and CRDs under Argo CD, which never deletes one.",
}}

func removed(run *record.Run) bool {
	return run.Uninstall != nil && run.Uninstall.Failure == nil && len(run.Uninstall.Held) == 0
}

func findLeftovers(run *record.Run) []finding {
	var findings []finding
	for _, left := range run.Uninstall.Left {
		f := finding{ref: left.Ref, message: "It is still there after the release has been removed."}
		if left.Hook {
			f.message = "This hook is still there after the release has been removed."
		}
		findings = append(findings, f)
	}
	return findings
}
