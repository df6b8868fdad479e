package report

import (
	"slices"

	"github.com/driftgate/driftgate/internal/result"
)

// headline is the verdict's reason, in our own words and numbers only.
func (s summary) headline() string {
	tally := s.tally()
	switch {
	case s.Outcome == result.Incomplete:
		return join("; ", "not everything could be checked", around("so far ", tally, ""))
	case tally == "" && slices.ContainsFunc(s.leftOut, func(f finding) bool { return f.State == result.New }):
		return "nothing to fix"
	case tally == "" && len(s.findings)+len(s.leftOut) > 0:
		return "no new findings"
	case tally == "" && len(s.Targets) == 0:
		return "nothing was checked"
	case tally == "":
		return "no findings"
	case s.FailOn == result.FailNever:
		return tally + " (findings do not gate this run)"
	case s.FailOn == result.FailOnWarning:
		return tally + " (warnings gate this run)"
	}
	return tally
}

// tally counts new findings as they are told: once for all reconcilers, and drift once per cause.
// Unchecked changes are counted by themselves.
func (s summary) tally() string {
	s.brevity = brief
	faults := s.groups(result.New)
	checked, unchecked := where(faults, func(g group) bool { return !g.isUnchecked() }), where(faults, group.isUnchecked)
	changes := around("", countIfAny(countOccurrences(unchecked), "change"), " not checked")
	return join(", ",
		countIfAny(countErrors(checked), "error"),
		countIfAny(len(checked)-countErrors(checked), "warning"),
		countIfAny(len(s.causes(result.New)), "drift warning"),
		changes+around(" (", countIfAny(countErrors(unchecked), "error"), ")"))
}

// Counts are a run's new findings, counted as the reports for people tell them.
type Counts struct {
	Errors, Warnings int
	// DriftWarnings counts causes, not trials.
	DriftWarnings int
	// UncheckedChanges counts each change. Among Errors and Warnings, those with one message count once.
	UncheckedChanges int
}

// Count counts a result's new findings.
func Count(r result.Result) Counts {
	s := summarize(r, brief)
	faults := s.groups(result.New)
	return Counts{
		Errors:           countErrors(faults),
		Warnings:         len(faults) - countErrors(faults),
		DriftWarnings:    len(s.causes(result.New)),
		UncheckedChanges: countOccurrences(where(faults, group.isUnchecked)),
	}
}

func countErrors(groups []group) int {
	return len(where(groups, func(g group) bool { return g.lead().Severity == result.Error }))
}

func countOccurrences(groups []group) int {
	n := 0
	for _, g := range groups {
		n += len(g)
	}
	return n
}
