package report

import (
	"cmp"
	"fmt"

	"github.com/driftgate/driftgate/internal/result"
)

// isListed reports whether a new group goes in the list of unchecked changes, which is shorter than a finding each.
func (s summary) isListed(g group) bool {
	return s.brevity == brief && g.isUnchecked() && g.lead().Severity == result.Warning && g.lead().State == result.New
}

// faults are the groups that are told in full.
func (s summary) faults(state result.State) []group {
	return where(s.groups(state), func(g group) bool { return !s.isListed(g) })
}

// uncheckedList tells each message once, after all that it applies to. It has no paragraphs when all was checked.
func (s summary) uncheckedList(upTo depth) (title string, paragraphs []paragraph) {
	groups, rule := where(s.groups(result.New), s.isListed), s.rule(result.UncheckedChange)
	if len(groups) == 0 {
		return "", nil
	}
	kept, omitted := keep(s.brevity, groups, itemsShown)
	fixes := distinct(collect(kept, func(g group) string { return cmp.Or(g.lead().Advice, rule.Advice) }))
	for _, g := range kept {
		lead := g.lead()
		places := collect(g.firsts(), func(f finding) string { return join(" at ", s.subject(f), f.location()) })
		paragraphs = append(paragraphs,
			paragraph{prose, "", join(": ", s.list(places, itemsShown), s.clip(lead.Message, 600))},
			paragraph{quote, "Error", s.clip(lead.Detail, 300)})
		paragraphs = append(paragraphs, s.variants(g[0])...)
		if len(fixes) > 1 {
			paragraphs = append(paragraphs, paragraph{prose, "Fix", cmp.Or(lead.Advice, rule.Advice)})
		}
	}
	if omitted > 0 {
		paragraphs = append(paragraphs, paragraph{prose, "", fmt.Sprintf("And %d more, for other reasons.", countOccurrences(groups[len(kept):]))})
	}
	if upTo == ofBackground {
		paragraphs = append(paragraphs, paragraph{prose, "Why", rule.Why})
	}
	if len(fixes) == 1 {
		paragraphs = append(paragraphs, paragraph{prose, "Fix", fixes[0]})
	}
	return count(countOccurrences(groups), "change") + " not checked", nonEmpty(paragraphs)
}
