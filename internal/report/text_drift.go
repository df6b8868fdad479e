package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"github.com/driftgate/driftgate/internal/result"
)

const (
	// cellWidth holds the longest verdict and a gap.
	cellWidth = len(result.Converged) + 2
	// minEditsWidth is the room that the last column needs for an edit's name and a count.
	minEditsWidth = 36
)

var verdictStyles = map[result.Verdict]style{
	result.Converged: green, result.Survived: yellow, result.Flapping: red, result.Stuck: red,
}

func (t textReport) printDrift() {
	if table := t.driftTable(); table.summary != "" {
		t.out.heading(bold, "Drift: "+table.summary)
		if len(table.rows) > 0 {
			t.printTable(table)
		}
	}
	causes := t.causes(result.New)
	if t.brevity == full {
		causes = append(causes, t.causes(result.Existing)...)
	}
	told := map[string]bool{}
	for i, c := range causes {
		if i == 0 {
			t.out.blank()
		}
		t.out.wrapped(yellow.bold(), 2, c.title())
		// Reconcilers often fail with the same words of the server's.
		t.out.passages(4, where(t.causePassages(c), func(p passage) bool {
			repeated := p.form == quote && told[p.text]
			told[p.text] = true
			return !repeated
		}))
	}
}

func (t textReport) printTable(table driftTable) {
	headers, legend := columnHeaders(table.reconcilers)
	t.printItems(normal, 2, legend)
	header := "  " + strings.Join(headers, "")
	t.out.verbatim(faint, 0, header+"edits (a cell is the worst verdict)")
	room := max(width-len(header), minEditsWidth)
	for _, row := range table.rows {
		t.out.WriteString("  ")
		for i, verdict := range row.verdicts {
			t.out.WriteString(t.out.paint(verdictStyles[verdict], fmt.Sprintf("%-*s", len(headers[i]), verdict)))
		}
		first, rest, more := strings.Cut(wordwrap.WrapString(t.fitList(row.edits, room), uint(room)), "\n")
		t.out.verbatim(normal, 0, first)
		if more {
			t.out.verbatim(normal, len(header), rest)
		}
	}
}

// columnHeaders pads the reconcilers' names. Where they would crowd out the edits,
// the long ones become numbers, which the legend explains.
func columnHeaders(reconcilers []string) (headers, legend []string) {
	pad := func(name string) string { return fmt.Sprintf("%-*s", cellWidth, oneLine(name)+"  ") }
	headers = collect(reconcilers, pad)
	if len(strings.Join(headers, "")) <= width-minEditsWidth-2 {
		return headers, nil
	}
	var numbered []string
	for i, name := range reconcilers {
		if len(headers[i]) > cellWidth {
			number := fmt.Sprintf("[%d]", len(numbered)+1)
			headers[i], numbered = pad(number), append(numbered, number+" "+name)
		}
	}
	return headers, []string{strings.Join(numbered, "  ")}
}

// fitList names as many as fit in the room, and counts the rest.
func (t textReport) fitList(names []string, room int) string {
	n := min(len(names), room)
	for n > 1 && len(t.list(names, n)) > room {
		n--
	}
	return t.list(names, n)
}

// printTrials lists each edit of each object that some reconciler did not undo.
func (t textReport) printTrials() {
	for _, target := range t.Targets {
		edits := groupBy(target.Trials, func(tr result.Trial) string { return key(tr.Edit, tr.Group, tr.Namespace, tr.Object) })
		edits = where(edits, func(trials []result.Trial) bool {
			return slices.ContainsFunc(trials, func(tr result.Trial) bool { return tr.Verdict != result.Converged })
		})
		if len(edits) > 0 {
			t.out.heading(bold, "Trials of "+target.Name+" that did not converge everywhere")
		}
		for _, trials := range edits {
			t.printTrial(trials)
		}
	}
}

func (t textReport) printTrial(trials []result.Trial) {
	t.out.wrapped(bold, 2, trials[0].Edit+" on "+trials[0].Object)
	t.out.passages(4, spoken([]passage{{command, "Edit", trials[0].Command}}))
	for _, same := range groupBy(trials, func(tr result.Trial) string { return key(string(tr.Verdict), tr.Detail) }) {
		reconcilers := collect(same, func(tr result.Trial) string { return tr.Reconciler })
		verdict := join(" under ", string(same[0].Verdict), join(", ", reconcilers...))
		t.out.wrapped(verdictStyles[same[0].Verdict], 4, join(": ", verdict, same[0].Detail))
	}
}
