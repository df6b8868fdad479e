package gate_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

// randomRun is a few targets whose heads and bases share some findings, under a policy that can fail.
func randomRun(random *rand.Rand) (gate.Run, gate.Policy) {
	var run gate.Run
	for i := range 1 + random.IntN(2) {
		comparisons := make([]gate.Comparison, 1+random.IntN(len(allReconcilers)))
		for j := range comparisons {
			comparisons[j] = compared(randomReading(random), randomReading(random))
		}
		t := target(comparisons...)
		t.Name, t.AllReconcilers, t.Deployed = fmt.Sprint("shop-", i), random.IntN(2) == 0, random.IntN(2) == 0
		t.ThirdParty = t.Deployed && random.IntN(2) == 0
		t.Release.Chart.Version = pick(random, "1.0.1", "1.0.1", "2.0.0")
		run.Targets = append(run.Targets, t)
	}
	return run, gate.Policy{
		HasBase: true, FailOn: pick(random, result.FailOnError, result.FailOnError, result.FailOnWarning), StrictDrift: random.IntN(4) == 0,
		Waivers:    []result.Waiver{{Rule: pick(random, checks.RuleNames()...), Object: "Deployment/web"}},
		Severities: map[string]result.Severity{pick(random, checks.RuleNames()...): pick(random, result.Error, result.Warning, result.Off)},
	}
}

func randomReading(random *rand.Rand) checks.Reading {
	if random.IntN(6) == 0 {
		return refused(pick(random, "a", "b"))
	}
	r := reading()
	for range random.IntN(2) {
		r.Findings = append(r.Findings, randomFinding(random))
	}
	return r
}

func randomFinding(random *rand.Rand) result.Raised {
	f := raised(pick(random, "never-in-sync", "drift-stuck", "version-rollout", "version-breaks-upgrade", "leftovers", "upgrade-fails"), pick(random, "a", "b"))
	f.Object = pick(random, "Deployment/web", "Service/web")
	f.Circumstance = pick(random, "", "", "", result.NeedsRevisionSuffix, result.EveryUpgradeFails)
	return f
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// changed returns the run with one of its targets changed, and leaves the original whole.
func changed(run gate.Run, i int, change func(*gate.Target)) gate.Run {
	run.Targets = slices.Clone(run.Targets)
	run.Targets[i].Comparisons = slices.Clone(run.Targets[i].Comparisons)
	change(&run.Targets[i])
	return run
}

// mishaps are the ways in which a read, a fetch or an experiment can fail, as they reach the gate.
func mishaps(comparison int) map[string]func(*gate.Target) {
	interrupt := func(t *gate.Target) {
		t.Comparisons[comparison].Interrupted = true
		t.Comparisons = append(t.Comparisons, gate.Comparison{Head: checks.Reading{Skips: []result.Skip{{Cause: result.ExperimentFailed}}}})
	}
	loseBase := func(cause result.SkipCause) func(*gate.Target) {
		return func(t *gate.Target) {
			t.Base, t.NoBaseCause = nil, cause
			for i, c := range t.Comparisons {
				c.Head.Findings = slices.DeleteFunc(slices.Clone(c.Head.Findings), func(f result.Raised) bool { return f.Rule == "upgrade-fails" })
				t.Comparisons[i] = gate.Comparison{Reconciler: c.Reconciler, Head: c.Head}
			}
		}
	}
	return map[string]func(*gate.Target){
		"the target is not loaded":       func(t *gate.Target) { *t = gate.Target{LoadFailure: "no answer"} },
		"the base is not fetched":        loseBase(result.BaseUnreadable),
		"the base does not load":         loseBase(result.BaseBroken),
		"the base is lost with no cause": loseBase(""),
		"the head's experiment fails": func(t *gate.Target) {
			t.Comparisons[comparison].Head, t.Comparisons[comparison].Base = checks.Reading{}, nil
			interrupt(t)
		},
		"the base's experiment fails": func(t *gate.Target) {
			t.Comparisons[comparison].Base = &gate.Baseline{}
			interrupt(t)
		},
		"the base does not install": func(t *gate.Target) {
			c := &t.Comparisons[comparison]
			c.Head.Findings = slices.DeleteFunc(slices.Clone(c.Head.Findings), func(f result.Raised) bool { return f.Rule == "upgrade-fails" })
			c.Head.Skips, c.Base = []result.Skip{{Cause: result.BaseBroken, Check: checks.Upgrade}}, &gate.Baseline{Reading: refused("c")}
		},
	}
}

func TestNoMishapTurnsAFailingRunIntoAPlainPass(t *testing.T) {
	random, failing := rand.New(rand.NewPCG(1, 2)), 0
	for range 600 {
		run, policy := randomRun(random)
		if gate.Judge(run, policy).Passed || policy.Severities[result.UncheckedChange] == result.Off {
			continue
		}
		failing++
		i := random.IntN(len(run.Targets))
		for name, mishap := range mishaps(random.IntN(len(run.Targets[i].Comparisons))) {
			r := gate.Judge(changed(run, i, mishap), policy)
			if r.Passed && !strings.Contains(meaning(r), result.UncheckedChange) {
				t.Fatalf("when %s, %s becomes %s", name, meaning(gate.Judge(run, policy)), meaning(r))
			}
		}
	}
	if failing < 150 {
		t.Errorf("only %d runs failed to begin with", failing)
	}
}

func TestAFurtherFindingNeverLowersTheOutcome(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 1500 {
		run, policy := randomRun(random)
		i := random.IntN(len(run.Targets))
		worse := changed(run, i, func(t *gate.Target) {
			head := &t.Comparisons[random.IntN(len(t.Comparisons))].Head
			f := randomFinding(random)
			if !head.Installed {
				f.Rule, f.Circumstance = result.InstallFails, ""
			}
			head.Findings = append(slices.Clip(head.Findings), f)
		})
		before, after := gate.Judge(run, policy), gate.Judge(worse, policy)
		if !before.Passed && after.Passed {
			t.Fatalf("%s becomes %s", meaning(before), meaning(after))
		}
	}
}

func TestAChangeThatBringsNothingFailsNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 200 {
		run, policy := randomRun(random)
		for _, subject := range run.Targets {
			for i, c := range subject.Comparisons {
				subject.Comparisons[i].Base = &gate.Baseline{Reading: c.Head}
			}
		}
		r := gate.Judge(run, policy)
		if r.Outcome == result.Failed {
			t.Fatal(meaning(r))
		}
	}
}

func TestTheOrderOfFinishingLeavesNoTrace(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 200 {
		run, policy := randomRun(random)
		shuffled := changed(run, 0, func(t *gate.Target) { random.Shuffle(len(t.Comparisons), reflect.Swapper(t.Comparisons)) })
		slices.Reverse(shuffled.Targets)
		first, second := gate.Judge(run, policy), gate.Judge(shuffled, policy)
		if !reflect.DeepEqual(first, second) {
			t.Fatalf("got %+v, and then %+v", first, second)
		}
	}
}
