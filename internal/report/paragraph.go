package report

import (
	"cmp"
	"slices"
	"strings"
)

// paragraph is one labelled part of a finding's text, which each format lays out in its own way.
type paragraph struct {
	form        form
	label, text string
}

type form int

const (
	prose   form = iota
	quote        // another program's words
	diff         // lines that start with "-", "+" or " "
	command      // to be pasted, so never wrapped or shortened
	flags        // a part of a command, on one line
)

func nonEmpty(paragraphs []paragraph) []paragraph {
	return where(paragraphs, func(p paragraph) bool { return p.text != "" })
}

// depth is how far a reader has gone into a finding.
type depth int

const (
	ofWhatHappened depth = iota
	ofFix
	ofBackground
)

// paragraphs tells a finding whole, with why it matters before the fix.
func (s summary) paragraphs(g group) []paragraph {
	t := s.tell(g)
	return nonEmpty(slices.Concat(t.what, t.evidence, t.also, t.why, t.fix, t.replay))
}

// parts tells a finding by depth.
func (s summary) parts(g group) [][]paragraph {
	t := s.tell(g)
	return [][]paragraph{
		ofWhatHappened: nonEmpty(slices.Concat(t.what, t.also)),
		ofFix:          nonEmpty(slices.Concat(t.evidence, t.fix)),
		ofBackground:   nonEmpty(slices.Concat(t.why, t.replay)),
	}
}

type telling struct{ what, evidence, also, why, fix, replay []paragraph }

func (s summary) tell(g group) telling {
	lead, rule := g.lead(), s.rule(g.lead().Rule)
	// Each reconciler speaks once, however many variants it failed under.
	once := collect(groupBy(g[0], func(f finding) string { return f.Reconciler }), func(same []finding) []finding {
		return where(same, func(f finding) bool { return f.Variant == same[0].Variant })
	})
	told := slices.Concat(once...)
	return telling{
		what: slices.Concat(
			s.variants(g[0]),
			wordings(told, prose, "", func(f finding) string { return s.clip(f.Message, 600) }),
			wordings(told, prose, "Known issue", func(f finding) string { return s.clip(f.KnownIssue, 600) }),
			wordings(told, quote, "Error", func(f finding) string { return s.clip(f.Detail, 500) })),
		evidence: []paragraph{{diff, "", s.lines(lead.Diff, 12)}, {command, "Edit", lead.trial().Command}},
		also:     []paragraph{{prose, "Also", s.others(g)}},
		why:      []paragraph{{prose, "Why", rule.Why}, {prose, "Severity", lead.SeverityReason}},
		fix: slices.Concat(
			wordings(told, prose, "Verified fix", func(f finding) string { return join(" ", asCode(setting(f)), around("(", s.triedOn(f), ")")) }),
			wordings(told, prose, "Trade-off", tradeOff),
			wordings(told, prose, "Fix", func(f finding) string {
				if f.Remedy != nil {
					return "" // Its advice is that setting.
				}
				return cmp.Or(f.Advice, rule.Advice)
			}),
			[]paragraph{{prose, "Verified fix", s.verifiedFix(lead)}, {diff, "", s.lines(lead.Patch, 40)}}),
		replay: []paragraph{{command, "Replay", lead.Replay}},
	}
}

// variants gives the flags that the findings need. A reconciler that fails without any needs none.
func (s summary) variants(findings []finding) []paragraph {
	failsWithout := map[string]bool{}
	for _, f := range findings {
		if f.Variant == "" {
			failsWithout[f.Reconciler] = true
		}
	}
	needing := where(findings, func(f finding) bool { return !failsWithout[f.Reconciler] })
	variants := distinct(collect(needing, func(f finding) string { return s.clip(f.Variant, 300) }))
	if len(variants) == 0 {
		return nil
	}
	label := join(" ", "Seen", under(reconcilersOf(needing), reconcilersOf(findings)), "with")
	return []paragraph{{flags, label, variants[0]}, {prose, "Also seen with", s.list(variants[1:], 3)}}
}

// wordings gives one paragraph for each wording, and names the reconcilers where they differ.
func wordings(findings []finding, f form, label string, text func(finding) string) []paragraph {
	return collect(groupBy(findings, text), func(same []finding) paragraph {
		scope := under(reconcilersOf(same), reconcilersOf(findings))
		if label == "" {
			return paragraph{f, around("U", strings.TrimPrefix(scope, "u"), ""), text(same[0])}
		}
		return paragraph{f, join(" ", label, scope), text(same[0])}
	})
}

// others names the rest of a group, each object once.
func (s summary) others(g group) string {
	lead := g.lead()
	sameObject := g.byObject()[1:]
	if lead.AboutTrial() {
		return s.subjects(slices.Concat(sameObject...), 8)
	}
	return s.list(collect(sameObject, func(same []finding) string {
		first, text := same[0], s.subjects(same, 1)
		if first.location() != lead.location() {
			text = join(" at ", text, first.location())
		}
		if first.Variant != lead.Variant {
			text = join(" with ", text, s.clip(first.Variant, 300))
		}
		return text
	}), 8)
}
