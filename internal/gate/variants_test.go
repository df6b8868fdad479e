package gate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

func TestUnderAVariantTheBaseIsTheControl(t *testing.T) {
	rolls := raised("version-rollout", "a")
	broken := func(circumstance result.Circumstance) checks.Reading {
		return with(refused("a"), func(r *checks.Reading) { r.Findings[0].Circumstance = circumstance })
	}
	needsCRD := with(raised("broken-reference", "a"), func(r *result.Raised) { r.Circumstance = result.NeedsCRD })
	const unchecked = "new warning unchecked-change"
	for name, c := range map[string]struct {
		variant         gate.Variant
		own, head, base checks.Reading
		want            string
	}{
		"it works in the base":            {gate.Variant{}, reading(), refused("a"), reading(), "new error install-fails"},
		"it works in both":                {gate.Variant{}, reading(), reading(), reading(), ""},
		"the base has the fault":          {gate.Variant{}, reading(), reading(rolls), reading(rolls), ""},
		"only the base has it":            {gate.Variant{}, reading(), reading(), reading(rolls), ""},
		"the target's own values show it": {gate.Variant{}, reading(rolls), reading(rolls), reading(), "new error version-rollout"},
		"both fail alike":                 {gate.Variant{}, reading(), refused("a"), refused("a"), unchecked},
		"both fail, each in its way":      {gate.Variant{}, reading(), refused("a"), refused("b"), "new warning install-fails"},
		"the chart refuses the sample":    {gate.Variant{}, reading(), broken(result.RefusesValues), reading(), unchecked},
		"a new option does not render":    {gate.Variant{NewOption: true}, reading(), broken(result.DoesNotRender), reading(), "new error install-fails"},
		"a new option is refused":         {gate.Variant{NewOption: true}, reading(), refused("a"), reading(), "new warning install-fails"},
		"a new option needs a CRD":        {gate.Variant{NewOption: true}, reading(), reading(needsCRD), reading(), ""},
		"an old one does":                 {gate.Variant{}, reading(), reading(needsCRD), reading(), "new warning broken-reference"},
		"a long name":                     {gate.Variant{LongName: true}, reading(), refused("a"), reading(), "new warning install-fails"},
	} {
		c.variant.Flags, c.variant.Lines = "--set on=100%", []gate.Line{{File: "a.yaml", Number: 3}}
		subject := target(compared(c.own, reading()))
		subject.Comparisons = append(subject.Comparisons, with(compared(c.head, c.base), func(v *gate.Comparison) { v.Reconciler, v.Variant = "helm3", &c.variant }))
		findings := judge(gate.Policy{}, subject).Targets[0].Findings
		if spell(findings) != c.want || len(findings) > 0 && len(c.own.Findings) == 0 && !strings.Contains(findings[0].Variant+findings[0].Message, c.variant.Flags) {
			t.Errorf("%s: got %+v, want %q", name, findings, c.want)
		}
	}
}

func TestUnreachedLinesAreToldForEachFile(t *testing.T) {
	subject := target(compared(reading(), reading()))
	subject.Coverage = &gate.Coverage{Changed: 15, Unreached: []gate.Line{{File: "b", Number: 1}}}
	for _, number := range []int{9, 3, 4, 5} {
		subject.Coverage.Unreached = append(subject.Coverage.Unreached, gate.Line{File: "a", Number: number})
	}
	r := judge(gate.Policy{}, subject)
	findings := r.Targets[0].Findings
	if len(findings) != 2 || findings[0].Line != 3 || !strings.Contains(findings[0].Message, "lines 3-5, 9") || !slices.Equal(r.Notes, []string{"shop: 10 of 15 changed lines rendered."}) {
		t.Errorf("got %+v and %q", findings, r.Notes)
	}
}
