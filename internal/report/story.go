package report

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/driftgate/driftgate/internal/result"
)

// story is one fault, told once: a list of occurrences, each of which is
// one object's finding under the reconcilers that have it. The first stands for the rest.
type story [][]finding

func (s story) lead() finding { return s[0][0] }

// passage is one labelled part of a story, which each format lays out in its own way.
type passage struct {
	form        form
	label, text string
}

type form int

const (
	prose   form = iota
	quote        // another program's words
	diff         // lines that start with "-", "+" or " "
	command      // to be pasted, so never wrapped or shortened
)

// stories groups the faults in one state, errors first.
func (d digest) stories(state result.State) []story {
	occurrences := groupBy(where(d.inState(state), finding.isFault), func(f finding) string {
		return key(f.target.Name, f.Rule, string(f.Severity), f.Group, f.Namespace, f.Object, f.Edit, f.Field)
	})
	stories := collect(occurrences, func(o []finding) story { return story{o} })
	if d.brevity == brief {
		stories = collect(groupBy(occurrences, sameFault), func(group [][]finding) story { return group })
	}
	slices.SortStableFunc(stories, func(a, b story) int { return cmp.Compare(a.lead().Severity, b.lead().Severity) })
	return stories
}

// sameFault is the key of occurrences that one mend serves.
func sameFault(occurrence []finding) string {
	f := occurrence[0]
	parts := []string{cmp.Or(f.target.Chart, f.target.Name), f.Rule, string(f.Severity), f.WaiverReason}
	for _, each := range occurrence {
		parts = append(parts, each.Reconciler, setting(each))
	}
	switch {
	case f.AboutTrial():
	case f.Field == "":
		// The server's error says what is wrong, but for the name; the message may add what varies by target.
		_, name, _ := strings.Cut(f.Object, "/")
		parts = append(parts, f.Mend, cmp.Or(strings.ReplaceAll(f.Detail, strconv.Quote(name), `""`), f.Message))
	default:
		parts = append(parts, f.Mend, f.Field)
	}
	return key(parts...)
}

func setting(f finding) string {
	if f.Remedy == nil {
		return ""
	}
	return f.Remedy.Setting
}

// subject names what a finding is about.
func (d digest) subject(f finding) string {
	return join(" ", around("", f.Edit, " on"), f.Object, around("in ", d.targetName(f.target), ""))
}

// subjects names what findings are about, without repeating an object for each of its targets.
func (d digest) subjects(findings []finding, n int) string {
	objects := collect(groupBy(findings, func(f finding) string { return f.Object }), func(same []finding) string {
		return join(" on ", d.list(editsIn(same), n), same[0].Object)
	})
	return join(" in ", d.list(objects, n), d.targetNames(collect(findings, func(f finding) *result.Target { return f.target })))
}

func (s story) firsts() []finding { return collect(s, func(o []finding) finding { return o[0] }) }

// place says where a story's first occurrence is, and under which reconcilers.
func (s story) place() string {
	return join(" ", s.lead().location(), under(reconcilersOf(s[0]), s.lead().target.Reconcilers))
}

func (d digest) passages(s story) []passage {
	lead, rule := s.lead(), d.rule(s.lead().Rule)
	passages := slices.Concat(
		variants(s[0], prose, "", func(f finding) string { return d.clip(f.Message, 600) }),
		variants(s[0], quote, "Error", func(f finding) string { return d.clip(f.Detail, 500) }),
		[]passage{
			{diff, "", d.lines(lead.Diff, 12)},
			{command, "Edit", lead.trial().Command},
			{prose, "Also", d.others(s)},
			{prose, "Why", rule.Why},
			{prose, "Severity", lead.SeverityReason},
		},
		variants(s[0], prose, "Verified remedy", setting),
		variants(s[0], prose, "Its price", price),
		variants(s[0], prose, "Mend", func(f finding) string {
			switch {
			case f.Remedy == nil:
				return cmp.Or(f.Mend, rule.Mend)
			case strings.Contains(f.Mend, f.Remedy.Setting):
				return ""
			}
			return f.Mend
		}),
		[]passage{{diff, "", d.lines(lead.Patch, 40)}, {command, "Replay", lead.Replay}},
	)
	return spoken(passages)
}

func spoken(passages []passage) []passage {
	return where(passages, func(p passage) bool { return p.text != "" })
}

// variants gives one passage for each wording, and names the reconcilers where they differ.
func variants(occurrence []finding, f form, label string, text func(finding) string) []passage {
	return collect(groupBy(occurrence, text), func(same []finding) passage {
		scope := under(reconcilersOf(same), reconcilersOf(occurrence))
		if label == "" {
			return passage{f, around("U", strings.TrimPrefix(scope, "u"), ""), text(same[0])}
		}
		return passage{f, join(" ", label, scope), text(same[0])}
	})
}

func price(f finding) string {
	if f.Remedy == nil {
		return ""
	}
	return f.Remedy.Price
}

// others names the rest of a story, each object once.
func (d digest) others(s story) string {
	lead := s.lead()
	sameObject := groupBy(s.firsts(), func(f finding) string { return key(f.Edit, f.Object, f.location()) })
	if len(sameObject[0]) == 1 {
		sameObject = sameObject[1:]
	}
	if lead.AboutTrial() {
		return d.subjects(slices.Concat(sameObject...), 8)
	}
	return d.list(collect(sameObject, func(same []finding) string {
		if same[0].location() == lead.location() {
			return d.subjects(same, 1)
		}
		return join(" at ", d.subjects(same, 1), same[0].location())
	}), 8)
}

// trial is the one that a finding restates, if any.
func (f finding) trial() result.Trial {
	for _, t := range f.target.Trials {
		if f.AboutTrial() && t.Edit == f.Edit && t.Object == f.Object && t.Namespace == f.Namespace && t.Reconciler == f.Reconciler {
			return t
		}
	}
	return result.Trial{}
}
