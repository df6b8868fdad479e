package report

import (
	"strings"

	"github.com/driftgate/driftgate/internal/result"
)

// Fixed is what the fix command prints: the findings with a verified fix, and those that are left.
func Fixed(r result.Result, dryRun bool) string {
	s := summarize(r, full)
	open := where(s.inState(result.New), finding.isFault)
	fixed := s.fixedEntries(where(open, func(f finding) bool { return f.Fix != nil }), func(f finding) string {
		if len(f.Fix.Edits) == 0 {
			return f.Fix.Summary + " Its lines are not shown, since they hold a Secret's value or control characters."
		}
		return join("\n", f.Fix.Summary, strings.Join(distinct(collect(f.Fix.Edits, func(e result.TextEdit) string { return e.File })), "\n"))
	})
	left := s.fixedEntries(where(open, func(f finding) bool { return f.Fix == nil }), func(f finding) string {
		return join("\n", f.location(), oneLine(f.Message), around("Not fixed: ", oneLine(f.NoFix), "."))
	})
	existing := s.fixedEntries(where(s.inState(result.Existing), finding.isFault), finding.location)

	done := "Fixed "
	if dryRun {
		done = "Would fix "
	}
	done += count(len(fixed), "finding") + ":\n"
	nothing := ""
	if len(fixed) == 0 {
		nothing = "No file was changed: there is no verified fix."
	}
	if len(fixed)+len(left)+len(existing)+len(s.blockers()) == 0 {
		nothing = "Nothing to fix."
	}
	return Plain(join("\n\n",
		nothing,
		around(done, join("\n", fixed...), ""),
		around("Left for you, with more from driftgate check:\n", join("\n", left...), ""),
		around("Already in the base, and so left alone:\n", join("\n", existing...), ""),
		around("Could not run:\n  ", join("\n  ", s.blockers()...), ""),
	)) + "\n"
}

// fixedEntries tells each finding once, whichever reconcilers have it.
func (s summary) fixedEntries(findings []finding, details func(finding) string) []string {
	return collect(groupBy(findings, sameSubject), func(same []finding) string {
		f := same[0]
		title := join(" ", f.Rule+":", s.subject(f), under(reconcilersOf(same), f.target.Reconcilers))
		return strings.ReplaceAll(join("\n", "  "+oneLine(title), details(f)), "\n", "\n    ")
	})
}

func (s summary) verifiedFix(f finding) string {
	if f.Fix == nil {
		return ""
	}
	return join(" ", s.clip(f.Fix.Summary, 600), "Apply it with", asCode("driftgate fix")+".")
}
