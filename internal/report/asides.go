package report

import (
	"cmp"
	"slices"

	"github.com/driftgate/driftgate/internal/result"
)

// aside is a titled list of one-sentence items.
type aside struct {
	title string
	items []string
}

// Blockers says, in one raw sentence each, why a run is incomplete.
func Blockers(r result.Result) []string { return newDigest(r, brief).blockers() }

func (d digest) blockers() []string {
	return append(collect(d.Errors, func(e string) string { return d.clip(e, 1000) }), d.notChecked(true)...)
}

// asides are what gates nothing, the most important first.
func (d digest) asides() []aside {
	return where([]aside{
		{"Already in the base", d.settled(result.Existing)},
		{"Fixed", d.settled(result.Fixed)},
		{"Waived", d.settled(result.Waived)},
		{"Not checked", d.notChecked(false)},
		{"Notes", d.notes()},
	}, func(a aside) bool { return len(a.items) > 0 })
}

// settled gives one line to each fault in a state other than new, and one to its drift warnings.
func (d digest) settled(state result.State) []string {
	items := collect(d.stories(state), func(s story) string {
		return join(": ", join(" ", s.lead().Rule, d.subjects(s.firsts(), 3), around("at ", s.lead().location(), "")), s.lead().WaiverReason)
	})
	drift := where(d.inState(state), func(f finding) bool { return !f.isFault() })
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
func (d digest) notChecked(blocking bool) []string {
	var gaps []gap
	for i, t := range d.Targets {
		for _, n := range t.NotChecked {
			if n.Blocking == blocking {
				gaps = append(gaps, gap{n, &d.Targets[i]})
			}
		}
	}
	return collect(groupBy(gaps, func(g gap) string { return g.Reason }), func(same []gap) string {
		names := func(of func(gap) string) string { return d.list(collect(same, of), 4) }
		what := join(" ",
			names(func(g gap) string { return cmp.Or(g.Check, "all checks") }),
			around("of ", names(func(g gap) string { return g.Object }), ""),
			around("in ", d.targetNames(collect(same, func(g gap) *result.Target { return g.target })), ""),
			under(collect(same, func(g gap) string { return g.Reconciler }), same[0].target.Reconcilers))
		return what + ": " + d.clip(same[0].Reason, 1000)
	})
}

// notes tells a note that several targets share once.
func (d digest) notes() []string {
	type note struct{ text, target string }
	var notes []note
	for _, t := range d.Targets {
		for _, text := range t.Notes {
			notes = append(notes, note{text, t.Name})
		}
	}
	return slices.Concat(d.Notes, collect(groupBy(notes, func(n note) string { return n.text }), func(same []note) string {
		if len(same) == len(d.Targets) {
			return same[0].text
		}
		return d.list(collect(same, func(n note) string { return n.target }), 3) + ": " + same[0].text
	}))
}
