package gate_test

import (
	"slices"
	"testing"

	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

func TestOnlyNewFindingsGate(t *testing.T) {
	gating := map[result.FailOn][]result.Severity{
		result.FailOnError: {result.Error}, result.FailOnWarning: {result.Error, result.Warning}, result.FailNever: nil,
	}
	for level, severities := range gating {
		for _, state := range []result.State{result.New, result.Existing, result.Fixed, result.Waived} {
			for _, severity := range []result.Severity{result.Error, result.Warning} {
				r := result.Result{FailOn: level, Targets: []result.Target{{}, {Findings: []result.Finding{{State: state, Severity: severity}}}}}
				gate.Decide(&r)
				if fails := state == result.New && slices.Contains(severities, severity); r.Passed == fails || (r.Outcome == result.Failed) != fails {
					t.Errorf("a %s %s with --fail-on %s: %s", state, severity, level, r.Outcome)
				}
			}
		}
	}
}

func TestWhatCouldNotRunComesBeforeAnyFinding(t *testing.T) {
	failing := result.Target{Findings: []result.Finding{{State: result.New, Severity: result.Error}}}
	blocked := result.Target{NotChecked: []result.NotChecked{{Reason: "no cluster", Blocking: true}}}
	for name, c := range map[string]struct {
		result result.Result
		want   result.Outcome
	}{
		"an error":         {result.Result{Errors: []string{"cut short"}}, result.Incomplete},
		"beside a failure": {result.Result{Targets: []result.Target{blocked, failing}}, result.Incomplete},
		"never failing":    {result.Result{FailOn: result.FailNever, Targets: []result.Target{blocked}}, result.Incomplete},
		"not asked for":    {result.Result{Targets: []result.Target{{NotChecked: []result.NotChecked{{Reason: "the chart is new"}}}}}, result.Passed},
		"nothing changed":  {result.Result{Notes: []string{"no chart changed"}}, result.Passed},
	} {
		if gate.Decide(&c.result); c.result.Outcome != c.want || c.result.Passed != (c.want == result.Passed) {
			t.Errorf("%s: got %s, want %s", name, c.result.Outcome, c.want)
		}
	}
}
