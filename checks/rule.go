package checks

import (
	"slices"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

// Rule is one kind of finding. Its texts serve reports, "driftgate explain" and the manual alike.
type Rule struct {
	Name string
	// Severity is the usual one. The gate gives each finding its own.
	Severity result.Severity
	// Title is what was seen, Why is why it matters, and Mend is the usual fix.
	Title, Why, Mend string
	// More is what else a reader of the manual should know.
	More string

	// Blocks says that such a finding keeps a release from being installed or upgraded, or costs data.
	Blocks bool
	// Local says that the cause lies in the finding's object alone, so a base that renders it alike has it too.
	Local bool
	// AnyCheck says that the experiments of other checks than its own can show it too.
	AnyCheck bool
}

// rule is a Rule with the functions that apply it.
type rule struct {
	Rule
	// applies reports whether the run has the records that find and skip read.
	applies func(*record.Run) bool
	find    func(*record.Run) []finding
	// skip, if set, says what the rule could not judge.
	skip func(*record.Run) []result.Skip
}

// finding is what a rule saw, before it is masked and pointed at a line.
type finding struct {
	ref object.Ref
	// name replaces the object's, with a * for the part that changes from render to render.
	name string
	// fields are those at fault.
	fields  object.Changes
	message string
	// fix replaces the rule's own. Advice on the cause of a failure replaces both.
	fix string
	// followsFrom is the object whose finding has the same cause.
	followsFrom string
	// detail is the server's or the tool's own error, and failure the action that it is from.
	detail  string
	failure *record.Failure
	// shown are the changes to quote. They are in the object shownOf, or else in ref.
	shown   object.Changes
	shownOf object.Ref
	// causes tell it from another finding on the same object, besides its fields and its detail.
	causes       []string
	circumstance result.Circumstance
	// ownCauses says that causes alone tell it from another: its fields have list positions in them, which move.
	ownCauses bool
	// seenBy, if set, are the checks that report it, in place of its rule's.
	seenBy []string
	// inValues says that the fields are keys of the chart's values.
	inValues bool
	trial    *record.Trial
}

// reportedBy reports whether one of these checks reports a finding whose rule is the check own's.
func (f finding) reportedBy(asked []string, own string) bool {
	if f.seenBy == nil {
		return slices.Contains(asked, own)
	}
	return slices.ContainsFunc(f.seenBy, func(check string) bool { return slices.Contains(asked, check) })
}

// failed starts a finding about one object of a failure.
func failed(ref object.Ref, failure *record.Failure, message string) finding {
	return finding{ref: ref, message: message, detail: failure.Reason(ref), failure: failure}
}

func hasFinding(findings []finding, ref object.Ref) bool {
	return slices.ContainsFunc(findings, func(f finding) bool { return f.ref == ref })
}

// skipped is a skip about one object.
func skipped(ref object.Ref, cause result.SkipCause, reason string) result.Skip {
	return result.Skip{Cause: cause, Reason: reason, Object: ref.String(), Group: ref.Group, Namespace: ref.Namespace}
}

// explainedBy is a skip whose cause is another rule's finding on the object.
func explainedBy(rule string, ref object.Ref, reason string) result.Skip {
	skip := skipped(ref, result.HasOwnFinding, reason+" (see "+rule+")")
	skip.Rule = rule
	return skip
}

func hasInstall(run *record.Run) bool   { return run.Install != nil }
func hasDrift(run *record.Run) bool     { return run.Drift != nil }
func hasRepeat(run *record.Run) bool    { return run.Repeat != nil }
func hasRollout(run *record.Run) bool   { return run.Rollout != nil }
func hasUninstall(run *record.Run) bool { return run.Uninstall != nil }
func triedUpgrade(run *record.Run) bool { return run.Upgrade.Attempted() }
func upgraded(run *record.Run) bool     { return run.Upgrade.Worked() && run.Upgrade.Removal == "" }
