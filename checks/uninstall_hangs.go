package checks

import (
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

var uninstallHangs = rule{applies: hasUninstall, find: findHangingRemovals, skip: skipForeignFinalizers, Rule: Rule{
	Name: "uninstall-hangs", Severity: result.Error, Local: true,
	Title: "Removing the release cannot finish",
	Why:   "The object stays in Terminating, and blocks its namespace's deletion, until someone edits it by hand.",
	Mend:  "Leave the finalizer out of the template, or delete the object in a pre-delete hook while its controller still runs.",
	More:  "With simulated pods, a finalizer on a custom resource whose CRD comes from outside the release is not judged: its controller would outlive the release.",
}}

func findHangingRemovals(run *record.Run) []finding {
	var findings []finding
	for _, ref := range run.Uninstall.Failure.Refs() {
		f := failed(ref, run.Uninstall.Failure, "Removing the release fails.")
		f.fix = changeWhatIsNamed
		findings = append(findings, f)
	}
	for _, held := range culprits(run.Uninstall.Held) {
		if controllerIsAbsent(run, held) {
			continue
		}
		finalizers := held.Finalizers
		if held.Ref.GroupKind == object.NamespaceKind && len(finalizers) == 0 {
			finalizers = []string{"kubernetes"}
		}
		findings = append(findings, finding{
			ref: held.Ref, fields: object.Changes{{Path: finalizersPath}}, causes: finalizers,
			message: "It stays in Terminating: nothing removes the finalizer " + strings.Join(finalizers, ", ") + ".",
		})
	}
	return findings
}

func skipForeignFinalizers(run *record.Run) []result.Skip {
	var skips []result.Skip
	for _, held := range culprits(run.Uninstall.Held) {
		if controllerIsAbsent(run, held) {
			skips = append(skips, skipped(held.Ref, result.NotApplicable, "its finalizer "+strings.Join(held.Finalizers, ", ")+" is for a controller that does not run here"))
		}
	}
	return skips
}

func controllerIsAbsent(run *record.Run, held record.Held) bool {
	return held.ForeignKind && !run.RealPods
}

// culprits are the objects with finalizers of their own, rather than a namespace or CRD that waits for them.
func culprits(held []record.Held) []record.Held {
	own := slices.DeleteFunc(slices.Clone(held), func(h record.Held) bool { return !h.OwnFinalizer })
	if len(own) == 0 {
		return held
	}
	return own
}
