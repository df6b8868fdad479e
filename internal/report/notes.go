package report

import (
	"cmp"
	"slices"

	"github.com/driftgate/driftgate/internal/result"
)

// noteList is a titled list of one-sentence items.
type noteList struct {
	title string
	items []string
}

// Blockers says, in one raw sentence each, why a run is incomplete.
func Blockers(r result.Result) []string { return summarize(r, brief).blockers() }

func (s summary) blockers() []string {
	return append(collect(s.Errors, func(e string) string { return s.clip(e, 1000) }), s.notChecked(true)...)
}

// noteLists are what gates nothing, the most important first.
func (s summary) noteLists() []noteList {
	return where([]noteList{
		{"Already in the base", s.settled(result.Existing)},
		{"Fixed", s.settled(result.Fixed)},
		{"Waived", s.settled(result.Waived)},
		{"Not checked", s.notChecked(false)},
		{"Notes", s.notes()},
	}, func(a noteList) bool { return len(a.items) > 0 })
}

// settled gives one line to each fault in a state other than new, and one to its drift warnings.
func (s summary) settled(state result.State) []string {
	items := collect(s.groups(state), func(g group) string {
		f := g.lead()
		what := join(" ", f.Rule, s.subjects(g.firsts(), 3), around("at ", f.location(), ""), around("with ", s.clip(f.Variant, 300), ""))
		return join(": ", what, f.WaiverReason)
	})
	drift := where(s.inState(state), func(f finding) bool { return !f.isFault() })
	for _, same := range groupBy(drift, func(f finding) string { return f.WaiverReason }) {
		tallies := collect(groupBy(same, func(f finding) string { return f.Rule }), func(ofRule []finding) string {
			return ofRule[0].Rule + " in " + count(len(ofRule), "trial")
		})
		items = append(items, join(": ", join(", ", tallies...), same[0].WaiverReason))
	}
	return items
}

type gap struct {
	result.NotChecked
	target *result.Target
}

// notChecked tells each reason once, with all that it applies to.
func (s summary) notChecked(blocking bool) []string {
	var gaps []gap
	for i, t := range s.Targets {
		for _, n := range t.NotChecked {
			if n.Blocking == blocking {
				gaps = append(gaps, gap{n, &s.Targets[i]})
			}
		}
	}
	return collect(groupBy(gaps, func(g gap) string { return g.Reason }), func(same []gap) string {
		names := func(of func(gap) string) string { return s.list(collect(same, of), 4) }
		what := join(" ",
			names(func(g gap) string { return cmp.Or(g.Check, "all checks") }),
			around("of ", names(func(g gap) string { return g.Object }), ""),
			around("in ", s.targetNames(collect(same, func(g gap) *result.Target { return g.target })), ""),
			under(collect(same, func(g gap) string { return g.Reconciler }), same[0].target.Reconcilers))
		return what + ": " + s.clip(same[0].Reason, 1000)
	})
}

// notes tells a note that several targets share once.
func (s summary) notes() []string {
	type note struct{ text, target string }
	var notes []note
	for _, t := range s.Targets {
		for _, text := range t.Notes {
			notes = append(notes, note{text, t.Name})
		}
	}
	return slices.Concat(s.Notes, collect(groupBy(notes, func(n note) string { return n.text }), func(same []note) string {
		if len(same) == len(s.Targets) {
			return same[0].text
		}
		return s.list(collect(same, func(n note) string { return n.target }), 3) + ": " + same[0].text
	}))
}
