// Package gate decides what a run's findings mean: new or existing, error or warning, passed or not. It does no I/O.
package gate

import (
	"slices"

	"github.com/driftgate/driftgate/internal/result"
)

// The exit codes.
const (
	ExitPassed     = 0
	ExitFailed     = 1
	ExitUsage      = 2
	ExitIncomplete = 3
)

// ExitCode is an outcome's. One that is not known is no pass.
func ExitCode(outcome result.Outcome) int {
	switch outcome {
	case result.Passed:
		return ExitPassed
	case result.Failed:
		return ExitFailed
	}
	return ExitIncomplete
}

// Fails reports whether the finding fails a run at this level. Only a state or a severity that is known to be harmless lets it pass.
func Fails(level result.FailOn, f result.Finding) bool {
	settled := f.State == result.Existing || f.State == result.Fixed || f.State == result.Waived
	tolerated := level == result.FailNever || f.Severity == result.Warning && level != result.FailOnWarning
	return !settled && !tolerated
}

// Outcome is the answer for these targets.
func Outcome(level result.FailOn, targets ...result.Target) result.Outcome {
	outcome := result.Passed
	for _, t := range targets {
		if slices.ContainsFunc(t.NotChecked, func(n result.NotChecked) bool { return n.Blocking }) {
			return result.Incomplete
		}
		if anyFails(level, t.Findings) {
			outcome = result.Failed
		}
	}
	return outcome
}

func anyFails(level result.FailOn, findings []result.Finding) bool {
	return slices.ContainsFunc(findings, func(f result.Finding) bool { return Fails(level, f) })
}

// Decide puts the result in its one order and sets Outcome and Passed.
func Decide(r *result.Result) {
	r.Schema = result.Schema
	r.Sort()
	r.Outcome = Outcome(r.FailOn, r.Targets...)
	switch {
	case len(r.Errors) > 0:
		r.Outcome = result.Incomplete
	case r.Outcome == result.Passed && anyFails(r.FailOn, r.Findings):
		r.Outcome = result.Failed
	}
	r.Passed = r.Outcome == result.Passed
}

// Open reads a saved result, and works out its outcome afresh: the file may come from anyone.
func Open(data []byte) (result.Result, error) {
	r, err := result.Decode(data)
	if err != nil {
		return result.Result{}, err
	}
	Decide(&r)
	return r, nil
}
