package runner

import (
	"errors"
	"slices"
	"testing"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/internal/fix"
	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/unit"
	"github.com/driftgate/driftgate/internal/worker"
)

func rolloutOn(id string) result.Finding {
	return result.Finding{ID: id, Rule: "version-rollout", Object: "Deployment/web", State: result.New, Severity: result.Error}
}

func TestWhichFindingsAFixIsLookedFor(t *testing.T) {
	changed := func(change func(*result.Finding)) result.Finding {
		f := rolloutOn("a")
		change(&f)
		return f
	}
	warning := changed(func(f *result.Finding) { f.Severity = result.Warning })
	for name, c := range map[string]struct {
		finding        result.Finding
		failOn         result.FailOn
		inCheck, inFix bool
	}{
		"an error":             {rolloutOn("a"), result.FailOnError, true, true},
		"a warning":            {warning, result.FailOnError, false, true},
		"a warning that gates": {warning, result.FailOnWarning, true, true},
		"an existing one":      {changed(func(f *result.Finding) { f.State = result.Existing }), result.FailOnError, false, false},
		"a waived one":         {changed(func(f *result.Finding) { f.State = result.Waived }), result.FailOnError, false, false},
		"another rule's":       {changed(func(f *result.Finding) { f.Rule = result.InstallFails }), result.FailOnError, false, false},
	} {
		r := &result.Result{FailOn: c.failOn, Targets: []result.Target{{Name: "web", Findings: []result.Finding{c.finding}}}}
		entries := []*entry{{name: "web", jobs: []*job{{}}, target: unit.Target{Release: unit.Release{Chart: unit.Chart{Source: "web"}}}}}
		inCheck, inFix := len(Options{}.repairs(r, entries)) > 0, len(Options{Fixing: Fixing{Take: func(fix.Proposal) {}}}.repairs(r, entries)) > 0
		if inCheck != c.inCheck || inFix != c.inFix {
			t.Errorf("%s: by check %t, by fix %t", name, inCheck, inFix)
		}
	}
}

func TestAFixHoldsOnlyWhereItsFindingWasSeenToBeGone(t *testing.T) {
	saw := func(installed bool, findings ...result.Finding) *job {
		reading := checks.Reading{Installed: installed, Rules: []string{"version-rollout"}}
		for _, f := range findings {
			reading.Findings = append(reading.Findings, result.Raised{Finding: f})
		}
		return &job{result: worker.Result{Comparisons: []gate.Comparison{{Head: reading}}}}
	}
	gone, stays := saw(true), saw(true, rolloutOn(""))
	for name, c := range map[string]struct {
		a, b     *job
		override *fix.Override
		want     []string
	}{
		"gone under both":          {gone, gone, nil, []string{"a", "b"}},
		"gone under one":           {gone, stays, nil, []string{"a"}},
		"an override that half is": {gone, stays, &fix.Override{}, nil},
		"not gone":                 {stays, stays, nil, nil},
		"not installed":            {saw(false), saw(false), nil, nil},
		"a new finding":            {gone, saw(true, result.Finding{Rule: "missed-rollout"}), nil, nil},
		"a worker that failed":     {gone, &job{err: errors.New("killed")}, nil, nil},
	} {
		rep := &repair{findings: map[fix.Problem]*result.Finding{}}
		var retrials []retrial
		for id, j := range map[string]*job{"a": c.a, "b": c.b} {
			rep.findings[fix.Problem{Target: "web", ID: id}] = new(rolloutOn(id))
			retrials = append(retrials, retrial{job: j, name: "web", solved: []result.Finding{rolloutOn(id)}, known: []result.Raised{{Finding: rolloutOn(id)}}})
		}
		rep.untried = [][]fix.Proposal{{{Solves: rep.problems(), Override: c.override}}}
		Options{}.conclude(rep, retrials, nil, &pool{})
		for problem, f := range rep.findings {
			want := slices.Contains(c.want, problem.ID)
			if slices.Contains(solvedBy(rep.verified), problem) != want || (f.NoFix == "") != want {
				t.Errorf("%s: %s has the fixes %v, and the reason %q", name, problem.ID, rep.verified, f.NoFix)
			}
		}
	}
}
