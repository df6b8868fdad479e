package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/result"
)

// cellWidth holds the longest verdict.
const cellWidth = len(result.Converged)

var verdictStyles = map[result.Verdict]style{
	result.Converged: green, result.Survived: yellow, result.Flapping: red, result.Stuck: red,
}

func (t textReport) printDrift() {
	table, causes := t.driftTable(), t.causesToTell()
	if table.summary == "" && len(causes) == 0 {
		return
	}
	t.out.heading(bold, t.driftTitle(table))
	if t.brevity == brief && t.FailOn != result.FailNever && t.driftIsOld() {
		return
	}
	t.printTable(table)
	for i, c := range causes {
		if i == 0 {
			t.out.blank()
		}
		t.out.wrapped(yellow, 2, t.causeTitle(c))
		t.out.paragraphs(4, t.causeParagraphs(c))
	}
	t.printFixes(t.fixes(slices.Concat(causes...)))
}

func (t textReport) printTable(table driftTable) {
	if len(table.rows) == 0 {
		return
	}
	headers, legend := columnHeaders(table.reconcilers)
	t.printItems(normal, 2, legend)
	header := collect(append(headers, "edits (worst verdict of any object)"), func(name string) cell { return cell{faint, name} })
	t.out.table(append([][]cell{header}, collect(table.rows, func(row driftRow) []cell {
		verdicts := collect(row.verdicts, func(v result.Verdict) cell { return cell{verdictStyles[v], string(v)} })
		return append(verdicts, cell{normal, t.list(row.edits, editsShown)})
	})...))
}

// columnHeaders are the reconcilers' names. Where they would crowd out the edits,
// the long ones become numbers, which the legend explains.
func columnHeaders(reconcilers []string) (headers, legend []string) {
	taken := gutter
	for _, name := range reconcilers {
		taken += max(len(name), cellWidth) + gutter
	}
	headers = slices.Clone(reconcilers)
	if taken <= width-lastColumnWidth {
		return headers, nil
	}
	var numbered []string
	for i, name := range reconcilers {
		if len(name) > cellWidth {
			headers[i] = fmt.Sprintf("[%d]", len(numbered)+1)
			numbered = append(numbered, headers[i]+" "+name)
		}
	}
	return headers, distinct([]string{strings.Join(numbered, "  ")})
}

func (t textReport) printFixes(all fixes) {
	if len(all.settings) > 0 {
		t.out.heading(bold, all.title())
		previous := ""
		t.out.table(collect(all.settings, func(s fixingSetting) []cell {
			reconciler := s.reconciler
			if reconciler == previous {
				reconciler = ""
			}
			previous = s.reconciler
			return []cell{{bold, reconciler}, {normal, s.fixed}, {normal, all.text(s)}}
		}))
		for _, tradeOff := range all.tradeOffs {
			t.out.wrapped(faint, 2, tradeOff)
		}
	}
	if len(all.byHand) > 0 {
		t.out.heading(bold, byHandTitle)
		t.printItems(normal, 2, all.byHand)
	}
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
	t.out.paragraphs(4, nonEmpty([]paragraph{{command, "Edit", trials[0].Command}}))
	for _, same := range groupBy(trials, func(tr result.Trial) string { return key(string(tr.Verdict), tr.Detail) }) {
		reconcilers := collect(same, func(tr result.Trial) string { return tr.Reconciler })
		verdict := join(" under ", string(same[0].Verdict), join(", ", reconcilers...))
		t.out.wrapped(verdictStyles[same[0].Verdict], 4, join(": ", verdict, same[0].Detail))
	}
}
