package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/result"
)

// itemsShown is how many items of a list the brief reports show.
const itemsShown = 8

var (
	outcomeStyles  = map[result.Outcome]style{result.Passed: green, result.Failed: red, result.Incomplete: red}
	severityStyles = map[result.Severity]style{result.Error: red, result.Warning: yellow}
)

type textReport struct {
	summary
	out *terminal
}

func renderText(r result.Result, o Options) ([]byte, error) {
	t := textReport{summarize(r, brevity(!o.Verbose)), &terminal{color: o.Color}}
	t.printVerdict()
	t.printGateEdits()
	t.printFaults(result.New)
	t.printUnchecked()
	t.printTargets()
	t.printUpgrades()
	t.printDrift()
	for _, a := range t.noteLists() {
		t.out.heading(bold, a.title)
		t.printItems(normal, 2, a.items)
	}
	if o.Verbose {
		t.printFaults(result.Existing)
		t.printTrials()
	} else if len(t.findings) > 0 || len(t.upgrades()) > 0 {
		t.out.heading(faint, "--verbose shows every finding, trial and diff; driftgate explain RULE describes a rule.")
	}
	return []byte(t.out.String()), nil
}

func (t textReport) printVerdict() {
	t.out.wrapped(outcomeStyles[t.Outcome].bold(), 0, strings.ToUpper(string(t.Outcome))+": "+t.headline())
	if scope := t.scope(); scope != "" {
		t.out.wrapped(faint, 0, scope)
	}
	if blockers := t.blockers(); len(blockers) > 0 {
		t.out.heading(red.bold(), "Could not run")
		for _, blocker := range blockers {
			t.out.wrapped(normal, 2, blocker)
		}
	}
}

func (t textReport) printGateEdits() {
	if edits := t.gateEdits(); len(edits.items) > 0 {
		t.out.heading(yellow.bold(), edits.title)
		t.printItems(normal, 2, edits.items)
	}
}

func (t textReport) printUnchecked() {
	if title, paragraphs := t.uncheckedList(ofBackground); len(paragraphs) > 0 {
		t.out.heading(yellow.bold(), fmt.Sprintf("%s %s: %s", result.Warning, result.UncheckedChange, title))
		t.out.paragraphs(2, paragraphs)
	}
}

func (t textReport) printFaults(state result.State) {
	for _, g := range t.faults(state) {
		f := g.lead()
		label := string(f.Severity)
		if state != result.New {
			label = string(state) + " " + label
		}
		t.out.heading(severityStyles[f.Severity].bold(), fmt.Sprintf("%s %s: %s", label, f.Rule, t.leadSubject(g)))
		if place := g.place(); place != "" {
			t.out.wrapped(faint, 2, place)
		}
		t.out.paragraphs(2, t.paragraphs(g))
	}
}

func (t textReport) printTargets() {
	rows := t.targetRows()
	uneventful := func(row targetRow) bool { return row.outcome == result.Passed && row.tally == "" }
	folded := len(where(rows, uneventful))
	if t.brevity == brief && folded > itemsShown {
		rows = append(slices.DeleteFunc(rows, uneventful), targetRow{result.Passed, count(folded, "target"), "nothing new"})
	}
	for i, row := range rows {
		if i == 0 {
			t.out.heading(bold, "Targets")
		}
		t.out.wrapped(outcomeStyles[row.outcome], 2, fmt.Sprintf("%-10s  %s", row.outcome, join(": ", row.target, row.tally)))
	}
}

func (t textReport) printUpgrades() {
	for i, u := range t.upgrades() {
		if i == 0 {
			t.out.heading(bold, "Upgrade")
		}
		t.out.wrapped(normal, 2, u.title)
		t.printItems(yellow, 4, slices.Concat(u.removals, t.deletions("deletes", u)))
		t.printItems(yellow, 4, collect(u.restarts, func(r string) string { return "restarts " + r }))
		t.printItems(yellow, 4, u.services)
		if t.brevity == brief {
			continue
		}
		for _, o := range u.objects {
			t.out.wrapped(bold, 4, join(" in ", o.title, o.target))
			t.out.diff(6, t.lines(o.diff, 0))
		}
		if u.versionOnly != "" {
			t.out.wrapped(normal, 4, "Only the version label changes on "+u.versionOnly)
		}
	}
}

func (t textReport) printItems(s style, indent int, items []string) {
	kept, omitted := keep(t.brevity, items, itemsShown)
	for _, item := range kept {
		t.out.wrapped(s, indent, item)
	}
	if omitted > 0 {
		t.out.wrapped(faint, indent, fmt.Sprintf("and %d more", omitted))
	}
}
