package report

import (
	"fmt"
	"slices"

	"github.com/driftgate/driftgate/internal/result"
)

// verdictsByHarm runs from the best verdict to the worst.
var verdictsByHarm = []result.Verdict{
	result.Converged, result.Ignored, result.Reported, result.Survived, result.Flapping, result.Stuck,
}

func harm(v result.Verdict) int { return slices.Index(verdictsByHarm, v) }

// notTried fills the cell of an edit that a reconciler had no trial of.
const notTried result.Verdict = "-"

// editsShown is more than a row of the catalogue's edits usually has.
const editsShown = 30

// driftTable is edit against reconciler, for the whole run.
type driftTable struct {
	reconcilers []string
	rows        []driftRow
	// summary counts the trials, and the edits that converged everywhere.
	summary string
}

// driftRow is the edits that have the same worst verdict under each reconciler.
type driftRow struct {
	verdicts []result.Verdict
	edits    []string
}

func (row driftRow) converged() bool {
	return !slices.ContainsFunc(row.verdicts, func(v result.Verdict) bool { return v != result.Converged && v != notTried })
}

func (s summary) trials() []result.Trial {
	return slices.Concat(collect(s.Targets, func(t result.Target) []result.Trial { return t.Trials })...)
}

// untried is empty unless some objects were spared their trials.
func (s summary) untried() string {
	unchanged, alike := 0, 0
	for _, t := range s.Targets {
		unchanged, alike = unchanged+t.Spared.Unchanged, alike+t.Spared.Alike
	}
	return around("only --all tries ", join(" and ", countIfAny(unchanged, "unchanged object"), around("", countIfAny(alike, "object"), " like another")), "")
}

// driftTable has no summary when there were no trials, and none were left out.
func (s summary) driftTable() driftTable {
	trials := s.trials()
	if len(trials) == 0 {
		return driftTable{summary: s.untried()}
	}
	table := driftTable{reconcilers: s.triedReconcilers(trials)}
	rows := collect(groupBy(trials, func(t result.Trial) string { return t.Edit }), table.row)
	table.summary = fmt.Sprintf("%s of %s", count(len(trials), "trial"), count(len(rows), "manual edit"))
	if n := len(where(rows, driftRow.converged)); n == len(rows) {
		table.summary += ", and all converged"
	} else if n > 0 {
		table.summary += fmt.Sprintf("; %s converged everywhere", count(n, "edit"))
	}
	if n := len(where(trials, func(t result.Trial) bool { return t.Approximate })); n > 0 {
		table.summary += fmt.Sprintf("; %s approximate, since a CRD is missing", count(n, "verdict"))
	}
	table.summary = join("; ", table.summary, s.untried())
	if s.brevity == brief {
		rows = where(rows, func(row driftRow) bool { return !row.converged() })
	}
	for _, same := range groupBy(rows, func(row driftRow) string { return fmt.Sprint(row.verdicts) }) {
		edits := collect(same, func(row driftRow) string { return row.edits[0] })
		slices.Sort(edits)
		table.rows = append(table.rows, driftRow{same[0].verdicts, edits})
	}
	slices.SortStableFunc(table.rows, func(a, b driftRow) int { return slices.Compare(b.harms(), a.harms()) })
	return table
}

// harms has the worst first.
func (row driftRow) harms() []int {
	harms := collect(row.verdicts, harm)
	slices.Sort(harms)
	slices.Reverse(harms)
	return harms
}

// triedReconcilers keeps the order in which the user gave them.
func (s summary) triedReconcilers(trials []result.Trial) []string {
	tried := distinct(collect(trials, func(t result.Trial) string { return t.Reconciler }))
	return distinct(append(where(s.reconcilers(), func(name string) bool { return slices.Contains(tried, name) }), tried...))
}

func (table driftTable) row(trials []result.Trial) driftRow {
	verdicts := collect(table.reconcilers, func(reconciler string) result.Verdict {
		worst := notTried
		for _, t := range trials {
			if t.Reconciler == reconciler && harm(t.Verdict) > harm(worst) {
				worst = t.Verdict
			}
		}
		return worst
	})
	return driftRow{verdicts, []string{trials[0].Edit}}
}
