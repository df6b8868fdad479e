package gate

import (
	"slices"
	"strings"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/result"
)

// subject is what makes two findings the same one. It has no version, value or line in it.
type subject struct{ rule, group, namespace, object, edit string }

func subjectOf(f result.Finding) subject {
	return subject{f.Rule, f.Group, f.Namespace, f.Object, f.Edit}
}

// baseline places a comparison's findings against its base.
type baseline struct {
	target Target
	Comparison
	// faults are the base's own, and those on paper, under the names that their objects have now.
	faults map[subject][]result.Raised
	// renamed are the base's own alone.
	renamed []result.Raised
}

func newBaseline(t Target, c Comparison) baseline {
	b := baseline{target: t, Comparison: c, faults: map[subject][]result.Raised{}}
	if c.Base == nil {
		return b
	}
	b.renamed = b.underNewNames(c.Base.Findings)
	for _, old := range slices.Concat(b.renamed, b.underNewNames(c.Base.OnPaper)) {
		b.faults[subjectOf(old.Finding)] = append(b.faults[subjectOf(old.Finding)], old)
	}
	return b
}

// underNewNames gives the base's findings the names that their objects have now, where a name holds the chart's version.
func (b baseline) underNewNames(old []result.Raised) []result.Raised {
	dashed := func(version string) string { return strings.ReplaceAll(version, ".", "-") }
	was, is := b.target.Base.Chart.Version, b.target.Release.Chart.Version
	if was == "" || is == "" {
		return old
	}
	bump := strings.NewReplacer(was, is, dashed(was), dashed(is))
	inHead := map[string]bool{}
	for _, f := range b.Head.Findings {
		inHead[f.Object] = true
	}
	renamed := slices.Clone(old)
	for i, f := range old {
		name := bump.Replace(f.Object)
		if inHead[name] && !inHead[f.Object] {
			renamed[i].Object = name
		}
	}
	return renamed
}

// canPlace reports whether enough is known of the base to call a finding new or existing.
func (b baseline) canPlace(f result.Raised) bool {
	_, check, _ := checks.Lookup(f.Rule)
	return !b.Interrupted || check.NeedsBase || b.Base != nil && slices.Contains(b.Base.Checks, check.Name)
}

// place calls a finding existing only if the base shows each of its causes, and no more mildly.
func (b baseline) place(f result.Raised) result.State {
	if b.Base == nil {
		return result.New
	}
	severity, _ := ownSeverity(f.Rule, f.Circumstance, b.target)
	var known []string
	shown := false
	for _, old := range b.faults[subjectOf(f.Finding)] {
		was, _ := ownSeverity(old.Rule, old.Circumstance, b.target)
		if was == severity || was == result.Error {
			shown, known = true, append(known, old.Causes...)
		}
	}
	if shown && covers(known, f.Causes) || b.rendersAlike(f) {
		return result.Existing
	}
	return result.New
}

func covers(known, causes []string) bool {
	return !slices.ContainsFunc(causes, func(cause string) bool { return !slices.Contains(known, cause) })
}

// rendersAlike stands in for an experiment that a base which does not install could not have.
func (b baseline) rendersAlike(f result.Raised) bool {
	rule, _, _ := checks.Lookup(f.Rule)
	return rule.Local && slices.ContainsFunc(b.Base.Alike, func(ref object.Ref) bool {
		return ref.String() == f.Object && ref.Group == f.Group && ref.Namespace == f.Namespace
	})
}

// converged reports whether the base corrected the edit that a finding is about.
func (b baseline) converged(f result.Finding) bool {
	return b.Base != nil && f.AboutTrial() && slices.ContainsFunc(b.Base.Trials, func(t result.Trial) bool {
		return t.Verdict == result.Converged && t.Edit == f.Edit && t.Object == f.Object && t.Group == f.Group && t.Namespace == f.Namespace
	})
}

// fixed returns the base's findings that the head was looked at for, and does not have.
func (b baseline) fixed() []result.Raised {
	var fixed []result.Raised
	for _, old := range b.renamed {
		_, check, _ := checks.Lookup(old.Rule)
		lookedFor := b.Head.Installed && slices.Contains(b.Head.Checks, check.Name) && slices.Contains(b.Head.Rules, old.Rule)
		stillThereOrHidden := slices.ContainsFunc(b.Head.Findings, func(f result.Raised) bool {
			return subjectOf(f.Finding) == subjectOf(old.Finding) || f.Object == old.Object && hides(f, check)
		})
		// The base runs a trial only where the head has a finding, so a trial is never seen to be fixed.
		if lookedFor && !stillThereOrHidden && !old.AboutTrial() {
			fixed = append(fixed, old)
		}
	}
	return fixed
}

// hides reports whether a finding is a failure that kept the rest of a check from its object.
func hides(f result.Raised, check checks.Check) bool {
	rule, own, _ := checks.Lookup(f.Rule)
	return rule.Blocks && own.Name == check.Name
}
