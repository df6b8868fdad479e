package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

// findingsInSight leaves room on the first screen for what the upgrade does.
const findingsInSight = 4

// Comment renders what a reviewer needs of a result on one screen. Summary has the rest.
func Comment(r result.Result, o MarkdownOptions) string {
	s := summarize(r, brief)
	s.findings, s.leftOut = where(s.findings, s.concernsReviewer), where(s.findings, func(f finding) bool { return !s.concernsReviewer(f) })
	o.RestAt = cmp.Or(o.RestAt, "the report that `--format summary` writes")
	c := comment{markdownReport{s, o}}
	return c.assemble(c.head(), c.sections())
}

// concernsReviewer leaves out the drift that belongs to the reconciler, and that the change did not make worse.
func (s summary) concernsReviewer(f finding) bool {
	return f.isFault() || f.State == result.Waived || gate.Fails(s.FailOn, f.Finding) || f.State == result.New && f.ConvergedInBase
}

type comment struct{ markdownReport }

// notesExplainVerdict reports whether the run's own notes say why nothing was checked, or why nothing gates.
func (c comment) notesExplainVerdict() bool {
	return len(c.Targets) == 0 || c.FailOn == result.FailNever
}

func (c comment) head() string {
	if c.notesExplainVerdict() {
		return c.verdict() + c.runNotes()
	}
	return c.verdict()
}

func (c comment) sections() []section {
	edits := c.gateEdits()
	findings := slices.Concat(c.findingBlocks(), c.uncheckedBlocks())
	sections := []section{
		{ofBlockers, "Could not run", false, collect(c.blockers(), sentence)},
		{ofGateEdits, edits.title, false, distinct([]string{c.bullets(edits.items)})},
		{ofFaults, "", false, findings},
		c.worseDrift(),
		{ofRestarts, "What the upgrade does", false, c.effectBlocks()},
		c.wayOut(),
		{ofDiffs, "", false, distinct([]string{c.divider()})},
		{ofDiffs, "Object diffs", true, c.sharedDiffs()},
	}
	folded := c.summary
	if c.notesExplainVerdict() {
		folded.Notes = nil
	}
	for _, list := range folded.noteLists() {
		lines := collect(list.items, func(item string) string { return c.clip(item, 400) })
		sections = append(sections, section{ofNotes, fmt.Sprintf("%s (%d)", list.title, len(lines)), true, []string{c.bulletsUpTo(lines, itemsShown)}})
	}
	return append(sections, section{ofGateEdits, "", false, distinct([]string{c.footer()})})
}

// findingBlocks shows a lone finding with its fix. Of several, it shows what happened and folds the rest.
func (c comment) findingBlocks() []string {
	groups := c.faults(result.New)
	inSight := ofFix
	if len(groups) > 1 {
		inSight = ofWhatHappened
	}
	blocks := collect(groups, func(g group) string { return c.findingBlock(g, inSight) })
	if len(blocks) <= findingsInSight+1 {
		return blocks
	}
	// Each is a block of its own in the summary. Here their titles are enough.
	rest := collect(groups[findingsInSight:], func(g group) string {
		f := g.lead()
		return join(" ", string(f.Severity), f.Rule+":", c.subjects(g.firsts(), 3), around("at ", f.location(), ""))
	})
	return append(blocks[:findingsInSight], fold(count(len(rest), "more finding"), c.bullets(rest)))
}

func (c comment) findingBlock(g group, inSight depth) string {
	f, parts := g.lead(), c.parts(g)
	title := findingTitle(f.Severity, f.Rule, c.leadSubject(g))
	label := "Why it matters, and how to reproduce it"
	switch {
	case inSight < ofFix && f.Fix != nil:
		label = "Details and verified fix"
	case inSight < ofFix:
		label = "Details and fix"
	}
	if g.place() != f.Object {
		title += around(" (", sentence(g.place()), ")")
	}
	return join("\n\n", title,
		markdownParagraphs(slices.Concat(parts[:inSight+1]...)),
		fold(label, markdownParagraphs(slices.Concat(parts[inSight+1:]...))))
}

func findingTitle(severity result.Severity, rule, subject string) string {
	return fmt.Sprintf("%s **%s** %s: %s", severityMarks[severity], sentence(string(severity)), codeSpan(rule), sentence(subject))
}

// uncheckedBlocks leaves out why it matters, which its title says.
func (c comment) uncheckedBlocks() []string {
	title, paragraphs := c.uncheckedList(ofFix)
	if len(paragraphs) == 0 {
		return nil
	}
	return []string{findingTitle(result.Warning, result.UncheckedChange, title) + "\n\n" + markdownParagraphs(paragraphs)}
}

func (c comment) worseDrift() section {
	causes := c.causes(result.New)
	blocks := collect(causes, func(same cause) string {
		return join("\n\n", "**"+sentence(c.causeTitle(same))+".**", sentence(c.subjects(same, 4)))
	})
	fixes := fold("How to fix it", join("\n\n", c.fixBlocks(c.fixes(slices.Concat(causes...)))...))
	title := "Drift that this change makes worse"
	if slices.ContainsFunc(slices.Concat(causes...), func(f finding) bool { return !f.ConvergedInBase }) {
		title = "Drift"
	}
	return section{ofFaults, title, false, distinct(append(blocks, fixes))}
}

func (c comment) effectBlocks() []string {
	title, lines := c.effects()
	return distinct([]string{join("\n\n", sentence(title), c.bulletsUpTo(lines, len(lines)))})
}

// divider keeps what is folded below from reading as part of the way out.
func (c comment) divider() string {
	if len(c.waivers()) == 0 {
		return ""
	}
	return "---"
}

// footer says what was tested, and where the rest is.
func (c comment) footer() string {
	quiet := ""
	if n := c.countQuietTargets(); n > 0 && len(c.Targets) > 1 {
		quiet = fmt.Sprintf("Nothing new in %d of them.", n)
	}
	rest := ""
	if len(c.Targets) > 0 {
		rest = "Drift and whole diffs are in " + c.restAt() + "."
	}
	return around("<sub>", join(" ", around("", c.tested(), "."), quiet, rest), "</sub>")
}

func (s summary) countQuietTargets() int {
	eventful := map[*result.Target]bool{}
	for _, f := range s.inState(result.New) {
		eventful[f.target] = true
	}
	n := 0
	for i, t := range s.Targets {
		if !eventful[&s.Targets[i]] && !changesObjects(t) && gate.Outcome(s.FailOn, t) == result.Passed {
			n++
		}
	}
	return n
}
