package checks

import (
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

const unstableRenderName = "unstable-render"

var unstableRender = rule{applies: rendersFaithfully, find: findUnstableRenders, Rule: Rule{
	Name: unstableRenderName, Severity: result.Error,
	Title: "The same chart and values, rendered again, changed a live object",
	Why:   "Every release rotates a password or certificate, or restarts pods, although nothing changed.",
	Mend:  "Take random values, certificates and the time from the values or an existing Secret, sort keys with `sortAlpha`, and drop `.Release.Revision`.",
	More: "A lookup guard keeps a generated value under Helm and Flux, but not under Argo CD, which renders without a cluster. " +
		"What changes only once, on a branch on .Release.IsUpgrade, is not unstable, nor is a Job that gets a new name each time.",
}}

func rendersFaithfully(run *record.Run) bool { return run.Repeat != nil && !run.LookupsEmpty }

func findUnstableRenders(run *record.Run) []finding {
	step := run.Repeat.Second
	if step == nil {
		return nil
	}
	var findings []finding
	unstable, failure := run.Repeat.Unstable(), run.Repeat.Failure()
	for _, ref := range object.Sorted(record.Differences(step.Before.Rendered, step.After.Rendered)) {
		switch {
		case failure.Reason(ref) != "":
			findings = append(findings, finding{
				ref: ref, fields: unstable[ref], detail: failure.Reason(ref), circumstance: result.EveryUpgradeFails,
				message: "An upgrade with nothing changed fails, because it rewrites " + fieldsOf(unstable[ref]) + ".",
			})
		case step.Before.Rendered[ref] == nil || step.After.Rendered[ref] == nil:
			findings = append(findings, comingAndGoing(*step, ref)...)
		default:
			findings = append(findings, rewritten(*step, ref, unstable[ref])...)
		}
	}
	linkCertificates(findings, *step)
	return findings
}

func rewritten(step record.Step, ref object.Ref, changes object.Changes) []finding {
	restarts := len(object.RestartCauses(step.Before.Live[ref], step.After.Live[ref])) > 0
	if !restarts && len(changes.Unordered()) == 0 {
		return nil
	}
	message := "An upgrade with nothing changed rewrites " + fieldsOf(changes)
	if restarts {
		message += ", and replaces the pods"
	}
	// The values themselves are different in every run.
	shown := slices.Clone(changes)
	for i, change := range shown {
		if !change.Reordered {
			shown[i].Old, shown[i].New = "(one value)", "(another)"
		}
	}
	return []finding{{ref: ref, fields: changes, shown: shown, message: message + "."}}
}

// comingAndGoing covers an object that one render has and the other lacks, which mostly means a new name each time.
func comingAndGoing(step record.Step, ref object.Ref) []finding {
	before, after := step.Before.Rendered, step.After.Rendered
	if ref.GroupKind == object.JobKind || ref.GroupKind == object.PodKind {
		return nil
	}
	stem := ref.Name[:strings.LastIndex(ref.Name, "-")+1]
	other := before
	if before[ref] != nil {
		other = after
	}
	renamed := slices.ContainsFunc(object.Sorted(other), func(twin object.Ref) bool {
		return twin.GroupKind == ref.GroupKind && strings.HasPrefix(twin.Name, stem) && (before[twin] == nil || after[twin] == nil)
	})
	switch {
	case !renamed:
		return []finding{{ref: ref, message: "Rendered again with nothing changed, the object is deleted by one upgrade and created by the next."}}
	case before[ref] != nil:
		return nil // It is told once, for the new name.
	}
	return []finding{{
		ref: ref, name: ref.Kind + "/" + stem + "*",
		message: "Rendered again with nothing changed, the object gets another name, so it is deleted and created anew.",
	}}
}
