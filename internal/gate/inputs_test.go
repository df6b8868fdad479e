package gate_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/unit"
)

// These build the small runs that the gate's tests judge.

var allReconcilers = []string{"helm3", "helm4", "flux", "argocd"}

func raised(rule string, causes ...string) result.Raised {
	return result.Raised{Causes: causes, Finding: result.Finding{Rule: rule, Object: "Deployment/web", Advice: "fix"}}
}

func with[T any](value T, change func(*T)) T {
	change(&value)
	return value
}

func under(circumstance result.Circumstance, f result.Raised) result.Raised {
	f.Circumstance = circumstance
	return f
}

// reading is a release that installed and went through every check.
func reading(findings ...result.Raised) checks.Reading {
	return checks.Reading{Installed: true, Checks: checks.Names()[:5], Rules: checks.RuleNames(), Findings: findings}
}

// refused is a release that did not install.
func refused(causes ...string) checks.Reading {
	return checks.Reading{Checks: []string{checks.Install}, Rules: []string{result.InstallFails}, Findings: []result.Raised{raised(result.InstallFails, causes...)}}
}

func compared(head, base checks.Reading) gate.Comparison {
	return gate.Comparison{Head: head, Base: &gate.Baseline{Reading: base}}
}

// target goes from 1.0.0 to 1.0.1, with one comparison for each of the first reconcilers.
func target(comparisons ...gate.Comparison) gate.Target {
	t := gate.Target{Ran: allReconcilers[:len(comparisons)], Comparisons: slices.Clone(comparisons), Target: unit.Target{
		Name:    "shop",
		Release: unit.Release{Chart: unit.Chart{Name: "shop", Version: "1.0.1"}},
		Base:    &unit.Release{Chart: unit.Chart{Name: "shop", Version: "1.0.0"}},
	}}
	for i := range comparisons {
		t.Comparisons[i].Reconciler = allReconcilers[i]
	}
	return t
}

func judge(p gate.Policy, targets ...gate.Target) result.Result {
	p.HasBase = true
	return gate.Judge(gate.Run{Targets: targets}, p)
}

// spell gives each finding as its state, severity and rule.
func spell(findings []result.Finding) string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, fmt.Sprint(f.State, " ", f.Severity, " ", f.Rule))
	}
	return strings.Join(lines, ", ")
}
