package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/driftgate/driftgate/internal/result"
)

const byHandTitle = "Drift that needs a repair by hand"

// fixes is what to do about drift warnings.
type fixes struct {
	settings []fixingSetting
	// triedOn is set when all the settings were tried on the same objects.
	triedOn string
	// tradeOffs are footnotes to the settings, since many share one.
	tradeOffs []string
	byHand    []string
}

type fixingSetting struct{ reconciler, fixed, setting, triedOn, footnote string }

func setting(f finding) string {
	if f.Remedy == nil {
		return ""
	}
	return f.Remedy.Setting
}

func tradeOff(f finding) string {
	if f.Remedy == nil {
		return ""
	}
	return f.Remedy.TradeOff
}

// triedOn names only the objects on which a setting really ran: they stand for the others with the same cause.
func (s summary) triedOn(findings ...finding) string {
	withRemedy := where(findings, func(f finding) bool { return f.Remedy != nil })
	objects := collect(withRemedy, func(f finding) string { return f.Remedy.VerifiedOn })
	slices.Sort(objects)
	return around("tried on ", s.list(objects, 2), "")
}

func (all fixes) title() string {
	return "Settings that fixed this drift when " + cmp.Or(all.triedOn, "tried")
}

func (all fixes) text(row fixingSetting) string { return join(" ", row.setting, all.aside(row)) }

// aside says where a setting was tried, unless the title does.
func (all fixes) aside(row fixingSetting) string {
	if all.triedOn != "" {
		return row.footnote
	}
	return join(" ", around("(", row.triedOn, ")"), row.footnote)
}

// fixes gives each reconciler's settings, first the one that frees most stuck edits.
func (s summary) fixes(warnings []finding) fixes {
	var all fixes
	var tradeOffs []string
	warnings = s.byReconciler(warnings)
	fixed := where(warnings, func(f finding) bool { return f.Remedy != nil })
	for _, own := range groupBy(fixed, func(f finding) string { return f.Reconciler }) {
		bySetting := groupBy(own, setting)
		slices.SortStableFunc(bySetting, func(a, b []finding) int {
			return cmp.Or(cmp.Compare(editsOf(b, result.DriftStuck), editsOf(a, result.DriftStuck)), cmp.Compare(countEdits(b), countEdits(a)))
		})
		for _, same := range bySetting {
			tradeOffs = distinct(append(tradeOffs, tradeOff(same[0])))
			mark := footnote(slices.Index(tradeOffs, tradeOff(same[0])))
			all.settings = append(all.settings, fixingSetting{same[0].Reconciler, tallyEdits(same), setting(same[0]), s.triedOn(same...), mark})
		}
	}
	if alike := groupBy(all.settings, func(row fixingSetting) string { return row.triedOn }); len(alike) == 1 {
		all.triedOn = all.settings[0].triedOn
	}
	for i, text := range tradeOffs {
		all.tradeOffs = append(all.tradeOffs, footnote(i)+" Trade-off: "+text)
	}
	unfixed := where(warnings, func(f finding) bool { return f.Remedy == nil })
	for _, same := range groupBy(unfixed, func(f finding) string { return f.Advice }) {
		what := join(" ", s.subjects(same, 4), under(reconcilersOf(same), s.reconcilers()))
		all.byHand = append(all.byHand, join(": ", what, cmp.Or(same[0].Advice, s.rule(same[0].Rule).Advice)))
	}
	return all
}

// footnote counts in letters, since numbers stand for the drift table's long headers.
func footnote(i int) string {
	switch {
	case i < 0:
		return ""
	case i < 26:
		return fmt.Sprintf("(%c)", 'a'+i)
	}
	return fmt.Sprintf("(z%d)", i)
}

func editsOf(findings []finding, rule string) int {
	return countEdits(where(findings, func(f finding) bool { return f.Rule == rule }))
}

func tallyEdits(findings []finding) string {
	tally := func(rule string, verdict result.Verdict) string {
		if n := editsOf(findings, rule); n > 0 {
			return fmt.Sprintf("%d %s", n, verdict)
		}
		return ""
	}
	return join(", ", tally(result.DriftStuck, result.Stuck), tally(result.DriftSurvives, result.Survived))
}

// paragraphs is the form for formats without tables.
func (all fixes) paragraphs() []paragraph {
	return slices.Concat(
		collect(all.settings, func(row fixingSetting) paragraph {
			return paragraph{prose, "Verified fix under " + row.reconciler, fixes{}.text(row)}
		}),
		collect(all.tradeOffs, func(text string) paragraph { return paragraph{prose, "", text} }),
		collect(all.byHand, func(text string) paragraph { return paragraph{prose, "Manual repair", text} }))
}
