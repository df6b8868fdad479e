package gate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

// meaning is the outcome, and the findings that a skip led to.
func meaning(r result.Result) string {
	findings := slices.Clone(r.Findings)
	for _, t := range r.Targets {
		findings = append(findings, t.Findings...)
	}
	return strings.TrimSpace(string(r.Outcome) + " " + spell(findings))
}

func TestWhatASkipMeans(t *testing.T) {
	const warns, fails = "passed new warning unchecked-change", "failed new error unchecked-change"
	for cause, want := range map[result.SkipCause]string{
		result.Unreadable: "incomplete", result.BaseUnreadable: "incomplete", result.ExperimentFailed: "incomplete",
		result.ClusterDiffers: "incomplete", result.NeedsValues: "incomplete", "": "incomplete", "from-the-future": "incomplete",
		result.BrokenByChange: fails, result.KnownLimit: warns, result.BaseBroken: warns, result.ValuesUnknown: warns,
		result.NotDeployed: "passed", result.NewUnit: "passed", result.NotApplicable: "passed",
	} {
		skip := result.Skip{Cause: cause, Reason: "why", Object: "web"}
		ofUnit := gate.Judge(gate.Run{Skipped: []gate.SkippedUnit{{Skip: skip}}}, gate.Policy{HasBase: true})
		ofCheck := judge(gate.Policy{}, target(gate.Comparison{Head: with(reading(), func(r *checks.Reading) { r.Skips = []result.Skip{skip} })}))
		ofBase := judge(gate.Policy{}, with(target(gate.Comparison{Head: reading()}), func(t *gate.Target) { t.Base, t.NoBase, t.NoBaseCause = nil, "why", cause }))
		for what, r := range map[string]result.Result{"unit": ofUnit, "check": ofCheck, "base": ofBase} {
			if meaning(r) != want || !strings.Contains(fmt.Sprint(r), "why") {
				t.Errorf("a %s skipped as %q: got %s, want %s", what, cause, meaning(r), want)
			}
		}
	}
}

func TestASkipCanMeanMore(t *testing.T) {
	skipping := func(cause result.SkipCause, check string, installed bool) checks.Reading {
		return checks.Reading{Installed: installed, Skips: []result.Skip{{Cause: cause, Check: check}}}
	}
	named := func(check string) gate.Policy { return gate.Policy{Checks: []string{check}} }
	unreadable := func(t *gate.Target) { t.Base, t.NoBaseCause = nil, result.BaseUnreadable }
	for name, c := range map[string]struct {
		target gate.Target
		policy gate.Policy
		want   result.Outcome
	}{
		"it now needs values":           {target(compared(skipping(result.NeedsValues, "", false), reading())), gate.Policy{}, result.Failed},
		"it now needs encrypted values": {target(compared(skipping(result.ValuesUnknown, "", false), reading())), gate.Policy{}, result.Incomplete},
		"no edit applies":               {target(compared(skipping(result.NoEditApplies, checks.Drift, true), reading())), gate.Policy{}, result.Passed},
		"drift was asked for":           {target(compared(skipping(result.NoEditApplies, checks.Drift, true), reading())), named(checks.Drift), result.Incomplete},
		"the upgrade was asked for":     {target(compared(skipping(result.BaseBroken, checks.Upgrade, true), reading())), named(checks.Upgrade), result.Incomplete},
		"only the install was":          {with(target(gate.Comparison{Head: reading()}), unreadable), named(checks.Install), result.Incomplete},
		"neither side installs":         {target(compared(refused("env"), refused("env"))), gate.Policy{}, result.Incomplete},
		"and that is waived":            {target(compared(refused("env"), refused("env"))), gate.Policy{Waivers: []result.Waiver{{Rule: result.InstallFails}}}, result.Passed},
	} {
		r := judge(c.policy, c.target)
		if r.Outcome != c.want {
			t.Errorf("%s: got %s, want %s", name, meaning(r), c.want)
		}
	}
}
