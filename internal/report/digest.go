package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

// digest groups and words a result for people. Its texts are raw: each format makes them safe.
type digest struct {
	result.Result
	brevity
	findings []finding
}

// finding is a finding with the target that it belongs to.
type finding struct {
	result.Finding
	target *result.Target
}

func newDigest(r result.Result, b brevity) digest {
	d := digest{Result: r, brevity: b}
	for i, t := range r.Targets {
		for _, f := range t.Findings {
			d.findings = append(d.findings, finding{f, &r.Targets[i]})
		}
	}
	return d
}

// isFault tells what the chart's author must look at from what belongs to the reconciler.
func (f finding) isFault() bool { return !f.AboutTrial() || f.Severity == result.Error }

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
func (d digest) reconcilers() []string {
	return distinct(slices.Concat(collect(d.Targets, func(t result.Target) []string { return t.Reconcilers })...))
}

func (d digest) inState(state result.State) []finding {
	return where(d.findings, func(f finding) bool { return f.State == state })
}

func (d digest) rule(name string) result.Rule {
	if i := slices.IndexFunc(d.Rules, func(r result.Rule) bool { return r.Name == name }); i >= 0 {
		return d.Rules[i]
	}
	return result.Rule{Name: name}
}

// targetName is empty when the run has one target, which needs no naming.
func (d digest) targetName(t *result.Target) string {
	if len(d.Targets) == 1 {
		return ""
	}
	return t.Name
}

// targetNames is short for many targets, whose names are long and alike.
func (d digest) targetNames(targets []*result.Target) string {
	names := distinct(collect(targets, d.targetName))
	if len(names) > 2 && len(names) == len(d.Targets) {
		return fmt.Sprintf("all %d targets", len(names))
	}
	return d.list(names, 3)
}

// under names the reconcilers, unless they are all of those that ran.
func under(reconcilers, all []string) string {
	reconcilers = distinct(reconcilers)
	if len(reconcilers) >= len(all) {
		return ""
	}
	return around("under ", strings.Join(reconcilers, ", "), "")
}

// headline is the verdict's reason, in our own words and numbers only.
func (d digest) headline() string {
	tally := d.tally()
	switch {
	case d.Outcome == result.Incomplete:
		return join("; ", "not everything could be checked", around("so far ", tally, ""))
	case len(d.Targets) == 0:
		return "no chart was checked"
	case tally == "" && len(d.findings) > 0:
		return "no new findings"
	case tally == "":
		return "no findings"
	case d.FailOn == result.FailNever:
		return tally + " (findings do not gate this run)"
	case d.FailOn == result.FailOnWarning:
		return tally + " (warnings gate this run)"
	}
	return tally
}

// tally counts new findings as they are told: once for all reconcilers, and drift once per cause.
func (d digest) tally() string {
	counts := d.counts()
	var parts []string
	for _, part := range []struct {
		n    int
		noun string
	}{{counts.Errors, "error"}, {counts.Warnings, "warning"}, {counts.DriftWarnings, "drift warning"}} {
		if part.n > 0 {
			parts = append(parts, count(part.n, part.noun))
		}
	}
	return strings.Join(parts, ", ")
}

// Counts are a run's new findings, counted as the reports for people tell them.
type Counts struct {
	Errors, Warnings int
	// DriftWarnings counts causes, not trials.
	DriftWarnings int
}

// Count counts a result's new findings.
func Count(r result.Result) Counts { return newDigest(r, brief).counts() }

func (d digest) counts() Counts {
	d.brevity = brief
	faults := d.stories(result.New)
	errors := len(where(faults, func(s story) bool { return s.lead().Severity == result.Error }))
	return Counts{Errors: errors, Warnings: len(faults) - errors, DriftWarnings: len(d.causes(result.New))}
}

// scope says what was tested, and where.
func (d digest) scope() string {
	var subject, cluster string
	if len(d.Targets) == 1 {
		subject = describe(d.Targets[0])
	} else if len(d.Targets) > 1 {
		subject = count(len(d.Targets), "target")
	}
	if c := d.Cluster; c != nil {
		cluster = fmt.Sprintf("on %s, pods %s", join(" ", c.Kind, "Kubernetes", c.Version), c.Pods)
	}
	scope := join(" ", subject, around("under ", d.list(d.reconcilers(), 6), ""), cluster)
	if d.Shard != nil {
		return join("; ", scope, fmt.Sprintf("shard %d of %d", d.Shard.Index, d.Shard.Count))
	}
	return scope
}

func describe(t result.Target) string {
	return join(" ", t.Name, join(" -> ", distinct([]string{t.BaseVersion, t.Version})...))
}

// standing is one target's line in a run of several.
type standing struct {
	outcome result.Outcome
	target  string
	tally   string
}

// standings puts the targets that did not pass first.
func (d digest) standings() []standing {
	if len(d.Targets) < 2 {
		return nil
	}
	standings := collect(d.Targets, func(t result.Target) standing {
		alone := result.Result{FailOn: d.FailOn, Targets: []result.Target{t}}
		return standing{gate.Outcome(d.FailOn, t), describe(t), newDigest(alone, brief).tally()}
	})
	slices.SortStableFunc(standings, func(a, b standing) int { return cmp.Compare(a.outcome, b.outcome) })
	return standings
}
