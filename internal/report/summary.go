package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

// summary groups and words a result for people. Its texts are raw: each format makes them safe.
type summary struct {
	result.Result
	brevity
	findings []finding
	// leftOut are the findings that this report does not tell.
	leftOut []finding
}

// finding is a finding with the target that it belongs to, which is empty for one of the whole run.
type finding struct {
	result.Finding
	target *result.Target
}

func summarize(r result.Result, b brevity) summary {
	s := summary{Result: r, brevity: b}
	for i, t := range r.Targets {
		for _, f := range t.Findings {
			s.findings = append(s.findings, finding{f, &r.Targets[i]})
		}
	}
	for _, f := range r.Findings {
		s.findings = append(s.findings, finding{f, &result.Target{}})
	}
	return s
}

// isFault tells what the chart's author must look at from what belongs to the reconciler.
func (f finding) isFault() bool { return !f.AboutTrial() || f.Severity == result.Error }

func (f finding) isUnchecked() bool { return f.Rule == result.UncheckedChange }

func (f finding) location() string {
	if f.File == "" || f.Line <= 0 {
		return f.File
	}
	return fmt.Sprintf("%s:%d", f.File, f.Line)
}

func reconcilersOf(findings []finding) []string {
	return distinct(collect(findings, func(f finding) string { return f.Reconciler }))
}

// reconcilers are those of the whole run, in the order given.
func (s summary) reconcilers() []string {
	return distinct(slices.Concat(collect(s.Targets, func(t result.Target) []string { return t.Reconcilers })...))
}

func (s summary) inState(state result.State) []finding {
	return where(s.findings, func(f finding) bool { return f.State == state })
}

func (s summary) rule(name string) result.Rule {
	if i := slices.IndexFunc(s.Rules, func(r result.Rule) bool { return r.Name == name }); i >= 0 {
		return s.Rules[i]
	}
	return result.Rule{Name: name}
}

// targetName is empty when the run has one target, which needs no naming.
func (s summary) targetName(t *result.Target) string {
	if len(s.Targets) == 1 {
		return ""
	}
	return t.Name
}

// targetNames is short for many targets, whose names are long and alike.
func (s summary) targetNames(targets []*result.Target) string {
	names := distinct(collect(targets, s.targetName))
	if len(names) > 2 && len(names) == len(s.Targets) {
		return fmt.Sprintf("all %d targets", len(names))
	}
	return s.list(names, 3)
}

// under names the reconcilers, unless they are all of those that ran.
func under(reconcilers, all []string) string {
	reconcilers = distinct(reconcilers)
	if len(reconcilers) >= len(all) {
		return ""
	}
	return around("under ", strings.Join(reconcilers, ", "), "")
}

// scope says what was tested, and where.
func (s summary) scope() string {
	var subject, cluster string
	if len(s.Targets) == 1 {
		subject = describe(s.Targets[0])
	} else if len(s.Targets) > 1 {
		subject = count(len(s.Targets), "target")
	}
	if c := s.Cluster; c != nil {
		cluster = fmt.Sprintf("on %s, pods %s", join(" ", c.Kind, "Kubernetes", c.Version), c.Pods)
	}
	scope := join(" ", subject, around("under ", s.list(s.reconcilers(), 6), ""), cluster)
	if s.Shard != nil {
		return join("; ", scope, fmt.Sprintf("shard %d of %d", s.Shard.Index, s.Shard.Count))
	}
	return scope
}

// describe gives a chart's versions, and the kind of a target that has no chart unless its name says it.
func describe(t result.Target) string {
	if t.Kind != "" && t.Chart == "" && !slices.Contains(strings.Split(t.Name, "/"), t.Kind) {
		return t.Kind + " " + t.Name
	}
	return join(" ", t.Name, join(" -> ", distinct([]string{t.BaseVersion, t.Version})...))
}

// targetRow is one target's line in a run of several.
type targetRow struct {
	outcome result.Outcome
	target  string
	tally   string
}

// targetRows puts the targets that did not pass first.
func (s summary) targetRows() []targetRow {
	if len(s.Targets) < 2 {
		return nil
	}
	rows := collect(s.Targets, func(t result.Target) targetRow {
		alone := result.Result{FailOn: s.FailOn, Targets: []result.Target{t}}
		return targetRow{gate.Outcome(s.FailOn, t), describe(t), summarize(alone, brief).tally()}
	})
	slices.SortStableFunc(rows, func(a, b targetRow) int { return cmp.Compare(a.outcome, b.outcome) })
	return rows
}
