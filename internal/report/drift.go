package report

import (
	"cmp"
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

func (d digest) trials() []result.Trial {
	return slices.Concat(collect(d.Targets, func(t result.Target) []result.Trial { return t.Trials })...)
}

// driftTable has no summary when there were no trials.
func (d digest) driftTable() driftTable {
	trials := d.trials()
	if len(trials) == 0 {
		return driftTable{}
	}
	table := driftTable{reconcilers: d.triedReconcilers(trials)}
	rows := collect(groupBy(trials, func(t result.Trial) string { return t.Edit }), table.row)
	table.summary = fmt.Sprintf("%s of %s", count(len(trials), "trial"), count(len(rows), "manual edit"))
	if n := len(where(rows, driftRow.converged)); n == len(rows) {
		table.summary += ", and all converged"
	} else if n > 0 {
		table.summary += fmt.Sprintf("; %s converged everywhere", count(n, "edit"))
	}
	if n := len(where(trials, func(t result.Trial) bool { return t.Approximate })); n > 0 {
		table.summary += fmt.Sprintf("; %s approximate, for want of a CRD", count(n, "verdict"))
	}
	if d.brevity == brief {
		rows = where(rows, func(row driftRow) bool { return !row.converged() })
	}
	for _, same := range groupBy(rows, func(row driftRow) string { return fmt.Sprint(row.verdicts) }) {
		edits := collect(same, func(row driftRow) string { return row.edits[0] })
		slices.Sort(edits)
		table.rows = append(table.rows, driftRow{same[0].verdicts, edits})
	}
	slices.SortStableFunc(table.rows, func(a, b driftRow) int { return cmp.Compare(b.harm(), a.harm()) })
	return table
}

func (row driftRow) harm() (sum int) {
	for _, v := range row.verdicts {
		sum += harm(v)
	}
	return sum
}

// triedReconcilers keeps the order in which the user gave them.
func (d digest) triedReconcilers(trials []result.Trial) []string {
	tried := distinct(collect(trials, func(t result.Trial) string { return t.Reconciler }))
	given := slices.Concat(collect(d.Targets, func(t result.Target) []string { return t.Reconcilers })...)
	return distinct(append(where(given, func(name string) bool { return slices.Contains(tried, name) }), tried...))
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

// cause is the drift warnings that one setting mends, or that none does.
type cause []finding

func (d digest) causes(state result.State) []cause {
	warnings := where(d.inState(state), func(f finding) bool { return !f.isFault() })
	order := distinct(slices.Concat(collect(d.Targets, func(t result.Target) []string { return t.Reconcilers })...))
	slices.SortStableFunc(warnings, func(a, b finding) int {
		return cmp.Or(cmp.Compare(slices.Index(order, a.Reconciler), slices.Index(order, b.Reconciler)), cmp.Compare(a.Rule, b.Rule))
	})
	groups := groupBy(warnings, func(f finding) string {
		if f.Remedy == nil {
			return f.Rule
		}
		return key(f.Reconciler, f.Remedy.Setting)
	})
	return collect(groups, func(group []finding) cause { return group })
}

// title says which reconciler fails to undo how many edits.
func (c cause) title() string {
	var parts []string
	for _, same := range groupBy(c, func(f finding) string { return f.Rule }) {
		edits := distinct(collect(same, func(f finding) string { return f.Edit }))
		parts = append(parts, fmt.Sprintf("%s on %s", same[0].Rule, count(len(edits), "edit")))
	}
	return join(": ", join(", ", reconcilersOf(c)...), join(", ", parts...))
}

// causePassages tells a cause by its first finding.
func (d digest) causePassages(c cause) []passage {
	lead := c[0]
	example := d.subject(lead)
	passages := []passage{
		{quote, "Example", join(": ", example, d.clip(cmp.Or(lead.Detail, lead.Message), max(60, 165-len(example))))},
		{prose, "Verified remedy", remedy(lead)},
	}
	if lead.Remedy == nil {
		passages = append(passages, passage{prose, "Manual repair", cmp.Or(lead.Mend, d.rule(lead.Rule).Mend)})
	}
	if d.brevity == full {
		passages = append(passages,
			passage{prose, "Why", d.rule(lead.Rule).Why},
			passage{command, "Edit", lead.editCommand()},
			passage{command, "Replay", lead.Replay},
			passage{prose, "Also", d.list(collect(c[1:], d.subject), 0)})
	}
	return spoken(passages)
}
