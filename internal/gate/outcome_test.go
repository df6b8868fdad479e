package gate_test

import (
	"math/rand/v2"
	"reflect"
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

func TestTheOrderOfFindingsLeavesNoTrace(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	reconcilers := []string{"helm3", "flux"}
	var possible []result.Finding
	for rule := range 3 {
		for _, reconciler := range reconcilers {
			for _, group := range []string{"apps", "example.com"} {
				f := errorOf([]string{"install-fails", "upgrade-fails", "version-rollout"}[rule])
				f.Reconciler, f.Group = reconciler, group
				possible = append(possible, f)
			}
		}
	}
	shuffled := func(findings []result.Finding) []result.Finding {
		findings = slices.Clone(findings)
		random.Shuffle(len(findings), reflect.Swapper(findings))
		return findings
	}
	decided := func(base, head []result.Finding) result.Result {
		target := result.Target{Survey: true, Reconcilers: reconcilers, Findings: shuffled(head)}
		target.Judge(result.Baseline{Findings: shuffled(base)}, result.Policy{})
		r := result.Result{Targets: []result.Target{target}}
		gate.Decide(&r)
		return r
	}
	for range 200 {
		base, head := shuffled(possible)[:random.IntN(len(possible))], shuffled(possible)[:random.IntN(len(possible))]
		if first, second := decided(base, head), decided(base, head); !reflect.DeepEqual(first, second) {
			t.Fatalf("got %+v, and then %+v", first, second)
		}
		if unchanged := decided(head, head); !unchanged.Passed {
			t.Fatalf("a change that brought nothing fails: %+v", unchanged)
		}
	}
}

func errorOf(rule string) result.Finding {
	return result.Finding{Rule: rule, Severity: result.Error, Reconciler: "flux", Object: "Deployment/web"}
}
