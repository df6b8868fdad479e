package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/driftgate/driftgate/internal/result"
)

const (
	settingsTitle = "Settings that mended this drift when tried"
	byHandTitle   = "Drift that needs a repair by hand"
)

// mends is what to do about drift warnings.
type mends struct {
	settings []mendingSetting
	// prices are footnotes to the settings, since many share one.
	prices []string
	byHand []string
}

type mendingSetting struct{ reconciler, mended, setting string }

// mends gives each reconciler's settings, first the one that frees most stuck edits.
func (d digest) mends(warnings []finding) mends {
	var m mends
	var prices []string
	warnings = d.byReconciler(warnings)
	mended := where(warnings, func(f finding) bool { return f.Remedy != nil })
	for _, own := range groupBy(mended, func(f finding) string { return f.Reconciler }) {
		bySetting := groupBy(own, setting)
		slices.SortStableFunc(bySetting, func(a, b []finding) int {
			return cmp.Or(cmp.Compare(editsOf(b, result.DriftStuck), editsOf(a, result.DriftStuck)), cmp.Compare(countEdits(b), countEdits(a)))
		})
		for _, same := range bySetting {
			prices = distinct(append(prices, price(same[0])))
			mark := footnote(slices.Index(prices, price(same[0])))
			m.settings = append(m.settings, mendingSetting{same[0].Reconciler, tallyEdits(same), join(" ", setting(same[0]), mark)})
		}
	}
	for i, text := range prices {
		m.prices = append(m.prices, footnote(i)+" Price: "+text)
	}
	unmended := where(warnings, func(f finding) bool { return f.Remedy == nil })
	for _, same := range groupBy(unmended, func(f finding) string { return f.Mend }) {
		what := join(" ", d.subjects(same, 4), under(reconcilersOf(same), d.reconcilers()))
		m.byHand = append(m.byHand, join(": ", what, cmp.Or(same[0].Mend, d.rule(same[0].Rule).Mend)))
	}
	return m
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

// passages is the form for formats without tables.
func (m mends) passages() []passage {
	return slices.Concat(
		collect(m.settings, func(s mendingSetting) passage {
			return passage{prose, "Verified remedy under " + s.reconciler, s.setting}
		}),
		collect(m.prices, func(text string) passage { return passage{prose, "", text} }),
		collect(m.byHand, func(text string) passage { return passage{prose, "Manual repair", text} }))
}
