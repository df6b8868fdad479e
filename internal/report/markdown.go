package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

// MarkdownOptions fit a Markdown report to its place.
type MarkdownOptions struct {
	// Limit is the most bytes that the report may have; 0 means any number.
	Limit int
	// RestAt is trusted Markdown that completes "The rest is in ...".
	RestAt string
	// AcceptLabel is the label that would accept the pull request, if any does.
	AcceptLabel string
}

var (
	outcomeMarks  = map[result.Outcome]string{result.Passed: "✅", result.Failed: "❌", result.Incomplete: "⚠️"}
	severityMarks = map[result.Severity]string{result.Error: "🔴", result.Warning: "🟡"}
)

// Summary renders a result for a job summary: all that Comment has, with drift, each target and whole diffs.
func Summary(r result.Result, o MarkdownOptions) string {
	return markdownReport{summarize(r, brief), o}.String()
}

func renderMarkdown(r result.Result, o Options) ([]byte, error) {
	if o.Verbose {
		return renderSummary(r, o)
	}
	return []byte(Comment(r, MarkdownOptions{AcceptLabel: o.AcceptLabel})), nil
}

func renderSummary(r result.Result, o Options) ([]byte, error) {
	return []byte(markdownReport{summarize(r, brevity(!o.Verbose)), MarkdownOptions{AcceptLabel: o.AcceptLabel}}.String()), nil
}

type markdownReport struct {
	summary
	MarkdownOptions
}

func (m markdownReport) String() string {
	return m.assemble(m.verdict()+around("\n", m.tested(), "\n")+m.runNotes(), m.sections())
}

// assemble leaves out what the limit has no room for.
func (m markdownReport) assemble(head string, sections []section) string {
	whole := func() string { return head + strings.Join(collect(sections, section.String), "") }
	if m.Limit <= 0 || len(whole()) <= m.Limit {
		return whole()
	}
	blocks := len(slices.Concat(collect(sections, func(s section) []string { return s.blocks })...))
	room := m.Limit - len(head) - len(m.truncationNotice(blocks))
	if room < 0 {
		verdict := "driftgate " + sentence(string(m.Outcome))
		return verdict[:min(len(verdict), m.Limit)]
	}
	omitted := fit(sections, room)
	return whole() + m.truncationNotice(omitted)
}

func (m markdownReport) restAt() string { return cmp.Or(m.RestAt, "the JSON report") }

func (m markdownReport) truncationNotice(omitted int) string {
	return fmt.Sprintf("\n**Too long to show whole:** %s left out. The rest is in %s.\n", count(omitted, "part"), m.restAt())
}

func (m markdownReport) verdict() string {
	return fmt.Sprintf("## %s driftgate %s: %s\n", outcomeMarks[m.Outcome], sentence(string(m.Outcome)), m.headline())
}

func (m markdownReport) tested() string {
	commit := around("Commit ", codeSpan(fmt.Sprintf("%.12s", m.Commit)), "")
	return join(": ", commit, sentence(brief.clip(m.scope(), 400)))
}

func (m markdownReport) runNotes() string {
	return around("\n", m.bullets(collect(m.Notes, func(note string) string { return brief.clip(note, 400) })), "\n")
}

func (m markdownReport) sections() []section {
	upgrades, edits := m.upgrades(), m.gateEdits()
	sections := []section{
		{ofBlockers, "Could not run", false, collect(m.blockers(), sentence)},
		{ofGateEdits, edits.title, false, distinct([]string{m.bullets(edits.items)})},
		{ofFaults, "", false, append(collect(m.faults(result.New), m.fault), m.unchecked()...)},
		{ofRestarts, "What the upgrade does", false, collect(upgrades, m.upgradeBlock)},
		m.wayOut(),
		{ofTargets, count(len(m.Targets), "target"), true, m.targetTable()},
		{ofDiffs, "Object diffs", true, slices.Concat(collect(upgrades, m.diffs)...)},
		m.drift(),
	}
	// The run's own notes are in the head: they say why nothing was checked, or why nothing gates.
	targetsOnly := m.summary
	targetsOnly.Notes = nil
	for _, a := range targetsOnly.noteLists() {
		sections = append(sections, section{ofNotes, fmt.Sprintf("%s (%d)", a.title, len(a.items)), true, collect(a.items, sentence)})
	}
	// A run that gates nothing is a look at the charts as they are.
	if m.FailOn == result.FailNever || m.brevity == full {
		sections = append(sections, section{ofExisting, "How to fix what is already in the base", true, collect(m.groups(result.Existing), m.fault)})
	}
	return sections
}

func (m markdownReport) bullets(items []string) string { return m.bulletsUpTo(items, 2*itemsShown) }

func (m markdownReport) bulletsUpTo(items []string, n int) string {
	kept, omitted := keep(m.brevity, items, n)
	lines := collect(kept, func(item string) string { return "- " + sentence(item) })
	if omitted > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more", omitted))
	}
	return strings.Join(lines, "\n")
}

func (m markdownReport) fault(g group) string {
	f := g.lead()
	title := fmt.Sprintf("### %s %s: %s", sentence(string(f.Severity)), codeSpan(f.Rule), sentence(m.leadSubject(g)))
	return join("\n\n", title, sentence(g.place()), markdownParagraphs(m.paragraphs(g)))
}

func (m markdownReport) unchecked() []string {
	title, paragraphs := m.uncheckedList(ofBackground)
	if len(paragraphs) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("### %s %s: %s\n\n%s", result.Warning, codeSpan(result.UncheckedChange), title, markdownParagraphs(paragraphs))}
}

func markdownParagraphs(paragraphs []paragraph) string {
	return join("\n\n", collect(paragraphs, func(p paragraph) string {
		label := around("**", sentence(p.label), "**:")
		switch p.form {
		case prose:
			return join(" ", label, sentence(p.text))
		case flags:
			return join(" ", label, codeSpan(p.text))
		case diff:
			return codeBlock("diff", p.text)
		case command:
			return join("\n", label, codeBlock("sh", p.text))
		default:
			// A code block does not wrap, and an error ends with its reason.
			return join("\n", label, codeBlock("text", wordwrap.WrapString(p.text, width)))
		}
	})...)
}

func (m markdownReport) upgradeBlock(u upgrade) string {
	restarts := collect(u.restarts, func(r string) string { return "Restarts " + r })
	return join("\n\n", sentence(u.title), m.bullets(slices.Concat(u.removals, m.deletions("Deletes", u), restarts, u.services)))
}

func (m markdownReport) diffs(u upgrade) []string {
	blocks := collect(u.objects, func(o objectDiff) string {
		return join("\n\n", sentence(join(" in ", o.title, join(":", u.target, o.target))), m.shortDiff(o.diff))
	})
	if u.versionOnly != "" {
		blocks = append(blocks, sentence("Only the version label changes on "+join(" in ", u.versionOnly, u.target)))
	}
	return blocks
}

// shortDiff cuts a diff at a line's end, so that one huge object leaves room for the others.
func (m markdownReport) shortDiff(diff string) string {
	share := m.Limit / 6
	if m.Limit <= 0 || len(diff) <= share {
		return codeBlock("diff", diff)
	}
	end := strings.LastIndexByte(diff[:share], '\n') + 1
	left := strings.Count(strings.TrimSuffix(diff[end:], "\n"), "\n") + 1
	return join("\n\n", codeBlock("diff", diff[:end]), fmt.Sprintf("%s left out. The rest is in %s.", count(left, "line"), m.restAt()))
}

func table(header []string, rows [][]string) []string {
	if len(rows) == 0 {
		return nil
	}
	rule := collect(header, func(string) string { return "---" })
	lines := collect(append([][]string{header, rule}, rows...), tableRow)
	return []string{strings.Join(lines, "\n")}
}

func (m markdownReport) targetTable() []string {
	return table([]string{"Target", "Outcome", "New findings"}, collect(m.targetRows(), func(row targetRow) []string {
		return []string{codeSpan(row.target), outcomeMarks[row.outcome] + " " + string(row.outcome), row.tally}
	}))
}

func (m markdownReport) drift() section {
	drift := m.driftTable()
	blocks := table(append([]string{"Edits"}, collect(drift.reconcilers, codeSpan)...), collect(drift.rows, func(row driftRow) []string {
		return append([]string{sentence(m.list(row.edits, editsShown))}, collect(row.verdicts, markdownVerdict)...)
	}))
	causes := m.causesToTell()
	for _, c := range causes {
		blocks = append(blocks, join("\n\n", "**"+sentence(m.causeTitle(c))+".**", markdownParagraphs(m.causeParagraphs(c))))
	}
	blocks = append(blocks, m.fixBlocks(m.fixes(slices.Concat(causes...)))...)
	if len(blocks) == 0 && len(drift.reconcilers) > 0 {
		blocks = []string{"Each edit was undone."}
	}
	title := m.driftTitle(drift)
	if len(causes) > 0 && gate.Fails(m.FailOn, causes[0][0].Finding) {
		return section{ofFaults, title, false, blocks}
	}
	return section{ofDrift, title, true, blocks}
}

func (m markdownReport) fixBlocks(all fixes) []string {
	settings := table([]string{"Reconciler", "Edits fixed", "Setting"}, collect(all.settings, func(s fixingSetting) []string {
		return []string{codeSpan(s.reconciler), s.fixed, join(" ", codeSpan(s.setting), sentence(all.aside(s)))}
	}))
	return distinct([]string{
		around("#### "+sentence(all.title())+"\n\n", join("\n\n", append(settings, collect(all.tradeOffs, sentence)...)...), ""),
		around("#### "+byHandTitle+"\n\n", m.bullets(all.byHand), ""),
	})
}

func markdownVerdict(v result.Verdict) string {
	switch v {
	case notTried:
		return "not tried"
	case result.Stuck, result.Flapping:
		return "**" + string(v) + "**"
	default:
		return sentence(string(v))
	}
}
