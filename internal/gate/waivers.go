package gate

import (
	"slices"
	"strings"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/internal/result"
)

// waiveByAnnotation applies the waivers that the comparison's own objects carry.
func waiveByAnnotation(f *result.Finding, t result.Target, c Comparison) {
	for _, waiver := range c.Head.Waivers {
		if waiver.Covers(t, *f) {
			f.State, f.WaiverReason = result.Waived, waiver.Reason
			f.WaiverIsNew = c.Base != nil && !slices.ContainsFunc(c.Base.Waivers, func(old result.ObjectWaiver) bool { return old.Covers(t, *f) })
		}
	}
}

// unusedAnnotations has a note for each waiver on an object that covers no finding.
func unusedAnnotations(judged result.Target, t Target) []string {
	var notes []string
	for _, c := range t.Comparisons {
		for _, waiver := range c.Head.Waivers {
			used := slices.ContainsFunc(judged.Findings, func(f result.Finding) bool { return f.State == result.Waived && waiver.Covers(judged, f) })
			if !used && c.Variant == nil && lookedFor(judged, waiver.Rule) {
				notes = append(notes, matchesNothing(waiver.Waiver))
			}
		}
	}
	return notes
}

// unusedWaivers has a note for each waiver in the config that covers no finding, if this run could have had one.
func (p Policy) unusedWaivers(r result.Result) []string {
	var notes []string
	holders := append(slices.Clone(r.Targets), result.Target{Findings: r.Findings})
	for _, waiver := range p.Waivers {
		used := slices.ContainsFunc(holders, func(t result.Target) bool {
			return slices.ContainsFunc(t.Findings, func(f result.Finding) bool { return f.State == result.Waived && waiver.Covers(t, f) })
		})
		meant := slices.ContainsFunc(r.Targets, func(t result.Target) bool { return waiver.Selects(t) && lookedFor(t, waiver.Rule) })
		mayBeUsed := slices.ContainsFunc(r.Targets, func(t result.Target) bool { return waiver.Selects(t) && spared(t, waiver.Rule) })
		noSuchTarget := !p.Partial && !slices.ContainsFunc(r.Targets, waiver.Selects)
		if !used && !mayBeUsed && (noSuchTarget || meant && (waiver.Target != "" || !p.Partial)) {
			notes = append(notes, matchesNothing(waiver))
		}
	}
	return notes
}

func lookedFor(t result.Target, rule string) bool {
	_, check, known := checks.Lookup(rule)
	return !known || slices.Contains(t.Checks, check.Name) && !spared(t, rule)
}

// spared reports whether a target may have findings of this rule that were not looked for, since none could be new.
func spared(t result.Target, rule string) bool {
	_, check, _ := checks.Lookup(rule)
	return check.Name == checks.Drift && t.Spared != result.Spared{} || t.Spared.Unaffected && !slices.Contains(t.Checks, check.Name)
}

func matchesNothing(w result.Waiver) string {
	text := "The waiver of " + w.Rule
	scope := strings.TrimSpace(w.Target + " " + w.Object)
	if scope != "" {
		text += " for " + scope
	}
	if w.Until != "" {
		return text + " matches nothing, or has ended at version " + w.Until + "."
	}
	return text + " matches nothing."
}
