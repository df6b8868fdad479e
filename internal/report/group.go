package report

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/driftgate/driftgate/internal/result"
)

// occurrence is one object's fault, under the reconcilers and the variants that have it.
// A finding that needs no variant comes first.
type occurrence []finding

// group is one fault, told once. The first occurrence stands for the rest.
type group []occurrence

func (g group) lead() finding { return g[0][0] }

func (g group) isUnchecked() bool { return g.lead().isUnchecked() }

func (g group) firsts() []finding { return collect(g, func(o occurrence) finding { return o[0] }) }

// byObject gathers the targets that have the fault in one object.
func (g group) byObject() [][]finding {
	return groupBy(g.firsts(), func(f finding) string { return key(f.Edit, f.Object, f.location()) })
}

// place says where a group's first occurrence is, and under which reconcilers.
func (g group) place() string {
	return join(" ", g.lead().location(), under(reconcilersOf(g[0]), g.lead().target.Reconcilers))
}

// groups gathers the faults in one state: errors first, and unchecked changes after the others of their severity.
func (s summary) groups(state result.State) []group {
	faults := where(s.inState(state), finding.isFault)
	slices.SortStableFunc(faults, func(a, b finding) int {
		return cmp.Or(falseFirst(a.Variant != "", b.Variant != ""), falseFirst(a.FollowsFrom != "", b.FollowsFrom != ""))
	})
	occurrences := slices.Concat(collect(groupBy(faults, sameSubject), acrossVariants)...)
	groups := collect(occurrences, func(o occurrence) group { return group{o} })
	if s.brevity == brief {
		groups = collect(groupBy(occurrences, sameFault), func(same []occurrence) group { return same })
	}
	slices.SortStableFunc(groups, func(a, b group) int {
		return cmp.Or(cmp.Compare(a.lead().Severity, b.lead().Severity), falseFirst(a.isUnchecked(), b.isUnchecked()))
	})
	return groups
}

func sameSubject(f finding) string {
	parts := []string{f.target.Name, f.Rule, string(f.Severity), f.Group, f.Namespace, f.Object, f.Edit, f.Field}
	if f.isUnchecked() {
		// One unit can have many changes.
		parts = append(parts, f.location(), f.Message)
	}
	return key(parts...)
}

// acrossVariants joins the variants under which a subject fails for one reason, and keeps the others apart.
func acrossVariants(findings []finding) []occurrence {
	var occurrences []occurrence
	for _, variant := range groupBy(findings, func(f finding) string { return f.Variant }) {
		reasons := collect(variant, finding.reason)
		i := slices.IndexFunc(occurrences, func(o occurrence) bool {
			return slices.ContainsFunc(o, func(f finding) bool { return slices.Contains(reasons, f.reason()) })
		})
		if i < 0 {
			occurrences = append(occurrences, variant)
		} else {
			occurrences[i] = append(occurrences[i], variant...)
		}
	}
	return occurrences
}

// reason is what is wrong, whichever object has it.
func (f finding) reason() string {
	switch {
	case f.AboutTrial():
		return ""
	case f.Field != "":
		return f.Field
	}
	// The server's error says what is wrong, but for the name; the message may add what varies by target.
	_, name, _ := strings.Cut(f.Object, "/")
	return cmp.Or(strings.ReplaceAll(f.Detail, strconv.Quote(name), `""`), f.Message)
}

// origin is the finding that this one follows from, or else itself.
func (f finding) origin() finding {
	for _, other := range f.target.Findings {
		if f.FollowsFrom != "" && other.Object == f.FollowsFrom && other.Rule == f.Rule && other.Reconciler == f.Reconciler && other.Variant == f.Variant &&
			other.State == f.State && other.Severity == f.Severity {
			return finding{other, f.target}
		}
	}
	return f
}

// sameFault is the key of occurrences that one fix serves.
func sameFault(o occurrence) string {
	f := o[0].origin()
	parts := []string{f.Rule, string(f.Severity), f.WaiverReason}
	if f.isUnchecked() {
		return key(append(parts, f.Message)...)
	}
	parts = append(parts, cmp.Or(f.target.Chart, f.target.Name), f.reason())
	if !f.AboutTrial() {
		parts = append(parts, f.Advice)
	}
	return key(append(parts, distinct(collect(o, func(each finding) string { return key(each.Reconciler, setting(each)) }))...)...)
}

// subject names what a finding is about.
func (s summary) subject(f finding) string {
	return join(" ", around("", f.Edit, " on"), f.Object, around("in ", s.targetName(f.target), ""))
}

// leadSubject names a group's first object, with all the targets in which it has the fault.
func (s summary) leadSubject(g group) string { return s.subjects(g.byObject()[0], 1) }

// subjects names what findings are about, without repeating an object for each of its targets.
func (s summary) subjects(findings []finding, n int) string {
	objects := collect(groupBy(findings, func(f finding) string { return f.Object }), func(same []finding) string {
		return join(" on ", s.list(editsIn(same), n), same[0].Object)
	})
	return join(" in ", s.list(objects, n), s.targetNames(collect(findings, func(f finding) *result.Target { return f.target })))
}

// trial is the one that a finding restates, if any.
func (f finding) trial() result.Trial {
	for _, t := range f.target.Trials {
		if f.AboutTrial() && t.Edit == f.Edit && t.Object == f.Object && t.Namespace == f.Namespace && t.Reconciler == f.Reconciler {
			return t
		}
	}
	return result.Trial{}
}
