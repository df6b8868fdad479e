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
	switch {
	case f.KnownIssue != "":
		return brief.clip(strings.TrimSuffix(f.KnownIssue, "."), 300)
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
func (s summary) causes(state result.State) []cause {
	warnings := s.byReconciler(where(s.inState(state), func(f finding) bool { return !f.isFault() }))
	slices.SortStableFunc(warnings, func(a, b finding) int { return cmp.Compare(a.Rule, b.Rule) })
	return collect(groupBy(warnings, func(f finding) string { return key(f.Rule, f.symptom()) }), func(same []finding) cause { return same })
}

func (s summary) byReconciler(findings []finding) []finding {
	order := s.reconcilers()
	return slices.SortedStableFunc(slices.Values(findings), func(a, b finding) int {
		return cmp.Compare(slices.Index(order, a.Reconciler), slices.Index(order, b.Reconciler))
	})
}

// causesToTell leaves out those of the base when there are new ones to look at.
func (s summary) causesToTell() []cause {
	causes := s.causes(result.New)
	if len(causes) == 0 || s.brevity == full {
		causes = append(causes, s.causes(result.Existing)...)
	}
	return causes
}

func (s summary) hasDrift(state result.State) bool {
	return slices.ContainsFunc(s.findings, func(f finding) bool { return f.AboutTrial() && f.State == state })
}

// driftIsOld reports whether trials failed, and only as they do in the base.
func (s summary) driftIsOld() bool { return s.hasDrift(result.Existing) && !s.hasDrift(result.New) }

// driftTitle says what is new where the base has drift too.
func (s summary) driftTitle(table driftTable) string {
	news := ""
	if s.driftIsOld() {
		news = "nothing new"
	} else if n := len(s.causes(result.New)); n > 0 && s.hasDrift(result.Existing) {
		news = count(n, "new warning")
	}
	return join(": ", "Drift", join("; ", news, table.summary))
}

func editsIn(findings []finding) []string {
	return distinct(collect(findings, func(f finding) string { return f.Edit }))
}

func countEdits(findings []finding) int { return len(editsIn(findings)) }

func (s summary) causeTitle(c cause) string {
	what := join(" ", c[0].Rule, "on", count(countEdits(c), "edit"), under(reconcilersOf(c), s.reconcilers()))
	if s.hasDrift(result.Existing) {
		what = string(c[0].State) + " " + what
	}
	return what + ": " + c[0].symptom()
}

// causeParagraphs quotes the shortest of the server's errors, and says where when the table cannot.
func (s summary) causeParagraphs(c cause) []paragraph {
	example := slices.MinFunc(c, func(a, b finding) int { return cmp.Compare(len(a.Detail), len(b.Detail)) })
	paragraphs := append(s.variants(c), paragraph{quote, "", s.clip(example.Detail, 180)})
	if s.brevity == full || c[0].State == result.New && s.hasDrift(result.Existing) {
		paragraphs = append(paragraphs, paragraph{prose, "Where", s.subjects(c, 4)})
	}
	if s.brevity == full {
		paragraphs = append(paragraphs,
			paragraph{prose, "Why", s.rule(example.Rule).Why},
			paragraph{command, "Edit", example.trial().Command},
			paragraph{command, "Replay", example.Replay})
	}
	return nonEmpty(paragraphs)
}
