package gate

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/unit"
)

// consequence is what a skip does to a run.
type consequence int

const (
	// incomplete is the zero value, so that a cause which nobody has thought of never passes.
	incomplete consequence = iota
	// broken and unchecked are unchecked-change, as an error and as a warning.
	broken
	unchecked
	// listed is told in the report, and gates nothing.
	listed
	// unsaid is a check that nobody asked for by name, and that plainly does not apply.
	unsaid
)

var consequences = map[result.SkipCause]consequence{
	result.Unreadable:       incomplete,
	result.BaseUnreadable:   incomplete,
	result.ExperimentFailed: incomplete,
	result.ClusterDiffers:   incomplete,
	result.NeedsValues:      incomplete,
	result.NothingInstalled: incomplete,
	result.BrokenByChange:   broken,
	result.KnownLimit:       unchecked,
	result.BaseBroken:       unchecked,
	result.ValuesUnknown:    unchecked,
	result.NotRendered:      unchecked,
	result.OverLimit:        unchecked,
	result.NotDeployed:      listed,
	result.NewUnit:          listed,
	result.HasOwnFinding:    listed,
	result.NoEditApplies:    listed,
	result.NotApplicable:    listed,
	result.NoBaseGiven:      unsaid,
}

func (p Policy) consequenceOf(skip result.Skip, c Comparison) consequence {
	baseInstalls := c.Base != nil && c.Base.Installed
	usual := consequences[skip.Cause]
	switch {
	case skip.Cause == result.NeedsValues && baseInstalls:
		return broken
	case skip.Cause == result.ValuesUnknown && baseInstalls:
		return incomplete // The change may have broken it, or only have begun to use those values.
	case skip.Cause == result.NoEditApplies && (p.demands(skip.Check) || p.EditsGiven),
		skip.Cause == result.NoBaseGiven && (p.demands(skip.Check) || !p.NeedsCluster()),
		skip.Cause == result.BaseBroken && p.demands(skip.Check):
		return incomplete
	case usual == unchecked && skip.Check == checks.Version:
		return listed // A version is not deployed.
	}
	return usual
}

func (p Policy) judgeSkip(t *result.Target, release unit.Release, c Comparison, skip result.Skip) {
	switch outcome := p.consequenceOf(skip, c); outcome {
	case unsaid:
	case broken, unchecked:
		kind, name := release.Subject()
		skip.Object = cmp.Or(skip.Object, kind+"/"+name)
		f := uncheckedChange(skip, outcome)
		f.Reconciler, f.Variant = c.Reconciler, c.flags()
		t.Findings = append(t.Findings, f)
	default:
		t.NotChecked = append(t.NotChecked, result.NotChecked{
			Check: skip.Check, Reconciler: c.Reconciler, Object: skip.Object,
			Reason: skip.Reason, Cause: skip.Cause, Blocking: outcome != listed,
		})
	}
}

func (p Policy) judgeSkippedUnit(r *result.Result, skipped SkippedUnit) {
	text := fmt.Sprintf("Not checked: %s (%s): %s.", skipped.Object, skipped.File, strings.TrimSuffix(skipped.Reason, "."))
	switch outcome := p.consequenceOf(skipped.Skip, Comparison{}); outcome {
	case listed:
		r.Notes = append(r.Notes, text)
	case broken, unchecked:
		f := uncheckedChange(skipped.Skip, outcome)
		if skipped.Unchanged {
			f.State = result.Existing
		}
		r.Findings = append(r.Findings, f)
	default:
		r.Errors = append(r.Errors, text)
	}
}

func uncheckedChange(skip result.Skip, outcome consequence) result.Finding {
	f := result.Finding{
		Rule: result.UncheckedChange, State: result.New, Severity: result.Warning,
		Object: skip.Object, Group: skip.Group, Namespace: skip.Namespace, File: skip.File, Line: skip.Line,
		Message: "It was not checked: " + strings.TrimSuffix(skip.Reason, ".") + ".",
	}
	switch {
	case skip.Cause == result.NotRendered:
		f.Advice = "Add a ci/*-values.yaml file that reaches these lines, or review them by hand."
	case skip.Cause == result.OverLimit:
	case skip.Check != "":
		f.Message = "The " + skip.Check + " was not checked: " + strings.TrimSuffix(skip.Reason, ".") + "."
	}
	if outcome == broken {
		setSeverity(&f, result.Error, "it could be checked in the base")
		f.Advice = "Correct what the message names."
	}
	return f
}
