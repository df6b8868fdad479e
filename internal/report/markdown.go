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

// MarkdownOptions bound a Markdown report.
type MarkdownOptions struct {
	// Limit is the most bytes that the report may have; 0 means any number.
	Limit int
	// RestAt is trusted Markdown that completes "The rest is in ...".
	RestAt string
}

var outcomeMarks = map[result.Outcome]string{result.Passed: "✅", result.Failed: "❌", result.Incomplete: "⚠️"}

// Markdown renders a result for a pull request comment or a job summary.
func Markdown(r result.Result, o MarkdownOptions) string {
	return markdownReport{newDigest(r, brief), o}.String()
}

func renderMarkdown(r result.Result, o Options) ([]byte, error) {
	return []byte(markdownReport{digest: newDigest(r, brevity(!o.Verbose))}.String()), nil
}

type markdownReport struct {
	digest
	MarkdownOptions
}

func (m markdownReport) String() string {
	head, sections := m.head(), m.sections()
	assemble := func() string { return head + strings.Join(collect(sections, section.String), "") }
	if whole := assemble(); m.Limit <= 0 || len(whole) <= m.Limit {
		return whole
	}
	blocks := len(slices.Concat(collect(sections, func(s section) []string { return s.blocks })...))
	room := m.Limit - len(head) - len(m.apology(blocks))
	if room < 0 {
		verdict := "driftgate " + sentence(string(m.Outcome))
		return verdict[:min(len(verdict), m.Limit)]
	}
	omitted := fit(sections, room)
	return assemble() + m.apology(omitted)
}

func (m markdownReport) restAt() string { return cmp.Or(m.RestAt, "the JSON report") }

func (m markdownReport) apology(omitted int) string {
	return fmt.Sprintf("\n**Too long to show whole:** %s left out. The rest is in %s.\n", count(omitted, "part"), m.restAt())
}

func (m markdownReport) head() string {
	commit := around("Commit ", codeSpan(fmt.Sprintf("%.12s", m.Commit)), "")
	return fmt.Sprintf("## %s driftgate %s: %s\n", outcomeMarks[m.Outcome], sentence(string(m.Outcome)), m.headline()) +
		around("\n", join(": ", commit, sentence(brief.clip(m.scope(), 400))), "\n") +
		around("\n", m.bullets(collect(m.Notes, func(note string) string { return brief.clip(note, 400) })), "\n")
}

func (m markdownReport) sections() []section {
	upgrades := m.upgrades()
	sections := []section{
		{ofBlockers, "Could not run", false, collect(m.blockers(), sentence)},
		{ofFaults, "", false, collect(m.stories(result.New), m.fault)},
		{ofRestarts, "What the upgrade does", false, collect(upgrades, m.upgradeBlock)},
		{ofStandings, count(len(m.Targets), "target"), true, m.standingsTable()},
		{ofDiffs, "Object diffs", true, slices.Concat(collect(upgrades, m.diffs)...)},
		m.drift(),
	}
	// The run's own notes are in the head: they say why nothing was checked, or why nothing gates.
	targetsOnly := m.digest
	targetsOnly.Notes = nil
	for _, a := range targetsOnly.asides() {
		sections = append(sections, section{ofAsides, fmt.Sprintf("%s (%d)", a.title, len(a.items)), true, collect(a.items, sentence)})
	}
	// A run that gates nothing is a look at the charts as they are.
	if m.FailOn == result.FailNever || m.brevity == full {
		sections = append(sections, section{ofExisting, "How to mend what is already in the base", true, collect(m.stories(result.Existing), m.fault)})
	}
	return sections
}

func (m markdownReport) bullets(items []string) string {
	kept, omitted := keep(m.brevity, items, 2*itemsShown)
	lines := collect(kept, func(item string) string { return "- " + sentence(item) })
	if omitted > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more", omitted))
	}
	return strings.Join(lines, "\n")
}

func (m markdownReport) fault(s story) string {
	f := s.lead()
	title := fmt.Sprintf("### %s %s: %s", sentence(string(f.Severity)), codeSpan(f.Rule), sentence(m.subject(f)))
	return join("\n\n", title, sentence(s.place()), markdownPassages(m.passages(s)))
}

func markdownPassages(passages []passage) string {
	return join("\n\n", collect(passages, func(p passage) string {
		label := around("**", sentence(p.label), "**:")
		switch p.form {
		case prose:
			return join(" ", label, sentence(p.text))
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
	return join("\n\n", sentence(u.title), m.bullets(collect(u.restarts, func(r string) string { return "Restarts " + r })))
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

func (m markdownReport) standingsTable() []string {
	return table([]string{"Target", "Outcome", "New findings"}, collect(m.standings(), func(s standing) []string {
		return []string{codeSpan(s.target), outcomeMarks[s.outcome] + " " + string(s.outcome), s.tally}
	}))
}

func (m markdownReport) drift() section {
	drift := m.driftTable()
	blocks := table(append([]string{"Edits"}, collect(drift.reconcilers, codeSpan)...), collect(drift.rows, func(row driftRow) []string {
		return append([]string{sentence(m.list(row.edits, editsShown))}, collect(row.verdicts, markdownVerdict)...)
	}))
	causes := m.causesToTell()
	for _, c := range causes {
		blocks = append(blocks, join("\n\n", "**"+sentence(m.causeTitle(c))+".**", markdownPassages(m.causePassages(c))))
	}
	blocks = append(blocks, m.mendBlocks(m.mends(slices.Concat(causes...)))...)
	if len(blocks) == 0 && drift.summary != "" {
		blocks = []string{"Each edit was undone."}
	}
	title := m.driftTitle(drift)
	if len(causes) > 0 && gate.Fails(m.FailOn, causes[0][0].Finding) {
		return section{ofFaults, title, false, blocks}
	}
	return section{ofDrift, title, true, blocks}
}

func (m markdownReport) mendBlocks(all mends) []string {
	settings := table([]string{"Reconciler", "Edits mended", "Setting"}, collect(all.settings, func(s mendingSetting) []string {
		return []string{codeSpan(s.reconciler), s.mended, sentence(s.setting)}
	}))
	return distinct([]string{
		around("#### "+settingsTitle+"\n\n", join("\n\n", append(settings, collect(all.prices, sentence)...)...), ""),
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
