package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/result"
)

// cause is the drift warnings that went wrong in the same way.
type cause []finding

// refusals say in plain words what the API server's errors mean. The first that matches holds.
var refusals = []struct{ phrase, meaning string }{
	{"conflict with", "a field conflict with the edit fails every correction"},
	{"immutable", "every correction fails on an immutable field"},
	{" is invalid: ", "edit and chart merge into an invalid object, so every correction fails"},
}

func (f finding) symptom() string {
	// A message has a second sentence where the check knows the cause better than the server does.
	_, known, _ := strings.Cut(f.Message, ". ")
	switch {
	case known != "":
		return brief.clip(strings.TrimSuffix(known, "."), 300)
	case f.Rule == result.DriftSurvives:
		return "the reconciler reports success, and the edit stays"
	case f.trial().Verdict == result.Flapping:
		return "every correction succeeds, and the drift is back"
	}
	for _, r := range refusals {
		if strings.Contains(f.Detail, r.phrase) {
			return r.meaning
		}
	}
	return "every correction fails"
}

// causes puts what is stuck before what survives.
func (d digest) causes(state result.State) []cause {
	warnings := d.byReconciler(where(d.inState(state), func(f finding) bool { return !f.isFault() }))
	slices.SortStableFunc(warnings, func(a, b finding) int { return cmp.Compare(a.Rule, b.Rule) })
	return collect(groupBy(warnings, func(f finding) string { return key(f.Rule, f.symptom()) }), func(same []finding) cause { return same })
}

func (d digest) byReconciler(findings []finding) []finding {
	order := d.reconcilers()
	return slices.SortedStableFunc(slices.Values(findings), func(a, b finding) int {
		return cmp.Compare(slices.Index(order, a.Reconciler), slices.Index(order, b.Reconciler))
	})
}

// causesToTell leaves out those of the base when there are new ones to look at.
func (d digest) causesToTell() []cause {
	causes := d.causes(result.New)
	if len(causes) == 0 || d.brevity == full {
		causes = append(causes, d.causes(result.Existing)...)
	}
	return causes
}

func (d digest) hasDrift(state result.State) bool {
	return slices.ContainsFunc(d.findings, func(f finding) bool { return f.AboutTrial() && f.State == state })
}

// driftIsOld reports whether trials failed, and only as they do in the base.
func (d digest) driftIsOld() bool { return d.hasDrift(result.Existing) && !d.hasDrift(result.New) }

// driftTitle says what is new where the base has drift too.
func (d digest) driftTitle(table driftTable) string {
	news := ""
	if d.driftIsOld() {
		news = "nothing new"
	} else if n := len(d.causes(result.New)); n > 0 && d.hasDrift(result.Existing) {
		news = count(n, "new warning")
	}
	return join(": ", "Drift", join("; ", news, table.summary))
}

func editsIn(findings []finding) []string {
	return distinct(collect(findings, func(f finding) string { return f.Edit }))
}

func countEdits(findings []finding) int { return len(editsIn(findings)) }

func (d digest) causeTitle(c cause) string {
	what := join(" ", c[0].Rule, "on", count(countEdits(c), "edit"), under(reconcilersOf(c), d.reconcilers()))
	if d.hasDrift(result.Existing) {
		what = string(c[0].State) + " " + what
	}
	return what + ": " + c[0].symptom()
}

// causePassages quotes the shortest of the server's errors, and says where when the table cannot.
func (d digest) causePassages(c cause) []passage {
	example := slices.MinFunc(c, func(a, b finding) int { return cmp.Compare(len(a.Detail), len(b.Detail)) })
	passages := []passage{{quote, "", d.clip(example.Detail, 180)}}
	if d.brevity == full || c[0].State == result.New && d.hasDrift(result.Existing) {
		passages = append(passages, passage{prose, "Where", d.subjects(c, 4)})
	}
	if d.brevity == full {
		passages = append(passages,
			passage{prose, "Why", d.rule(example.Rule).Why},
			passage{command, "Edit", example.trial().Command},
			passage{command, "Replay", example.Replay})
	}
	return spoken(passages)
}
