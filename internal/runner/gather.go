package runner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/Masterminds/semver/v3"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/unit"
)

// gather judges what the workers saw. The order in which they finished leaves no trace.
func (o Options) gather(entries []*entry) result.Result {
	r := result.Result{FailOn: cmp.Or(o.Config.FailOn, result.FailOnError), Cluster: &result.Cluster{Pods: string(o.Pods)}}
	var used []result.Waiver
	for _, e := range entries {
		t, waivers := o.judge(e, r.FailOn)
		r.Targets, used = append(r.Targets, t), append(used, waivers...)
		for _, j := range e.jobs {
			r.Cluster.Version = cmp.Or(r.Cluster.Version, j.result.ServerVersion)
		}
		for _, f := range t.Findings {
			if rule, _, _ := checks.Lookup(f.Rule); !slices.ContainsFunc(r.Rules, func(known result.Rule) bool { return known.Name == rule.Name }) {
				r.Rules = append(r.Rules, result.Rule{Name: rule.Name, Title: rule.Title, Why: rule.Why, Mend: rule.Mend})
			}
		}
	}
	for _, waiver := range o.Config.Waivers {
		meant := slices.ContainsFunc(r.Targets, func(t result.Target) bool { return waiver.Selects(t) && judged(t, waiver.Rule) })
		noSuchTarget := !o.Partial && !slices.ContainsFunc(r.Targets, waiver.Selects)
		if !slices.Contains(used, waiver) && (noSuchTarget || meant && (waiver.Target != "" || !o.Partial)) {
			r.Notes = append(r.Notes, unusedWaiver(waiver))
		}
	}
	return r
}

func judged(t result.Target, rule string) bool {
	_, check, known := checks.Lookup(rule)
	return !known || slices.Contains(t.Checks, check.Name)
}

func unusedWaiver(w result.Waiver) string {
	text := "The waiver of " + w.Rule
	if scope := strings.TrimSpace(w.Target + " " + w.Object); scope != "" {
		text += " for " + scope
	}
	if w.Until != "" {
		return text + " matches nothing, or has ended at version " + w.Until + "."
	}
	return text + " matches nothing."
}

func (o Options) judge(e *entry, failOn result.FailOn) (result.Target, []result.Waiver) {
	chart := e.target.Release.Chart
	t := result.Target{Name: e.name, Path: e.target.Path, Chart: chart.Name, Version: chart.Version, Survey: e.survey, Notes: slices.Clone(e.target.Notes)}
	if e.loadErr != nil {
		t.NotChecked = []result.NotChecked{{Blocking: true, Reason: e.loadErr.Error()}}
		return t, nil
	}
	policy := result.Policy{StrictDrift: o.Config.StrictDrift, ThirdParty: e.target.ThirdParty, Severities: o.Config.Rules, CheckOf: map[string]string{}}
	if base := e.target.Base; base != nil {
		t.BaseVersion, policy.MajorBump = base.Chart.Version, major(chart.Version) > major(base.Chart.Version)
	}
	base, annotated := collect(&t, e.jobs)
	o.inspect(&t, e)
	for i, f := range t.Findings {
		_, check, _ := checks.Lookup(f.Rule)
		policy.CheckOf[f.Rule] = check.Name
		t.Findings[i].Replay += " --checks " + check.Name
	}
	policy.Waivers = slices.Concat(o.Config.Waivers, annotated)
	used := t.Judge(base, policy)
	for _, waiver := range annotated {
		if !slices.Contains(used, waiver) && judged(t, waiver.Rule) {
			t.Notes = append(t.Notes, unusedWaiver(waiver))
		}
	}
	o.refuseEmptyPass(&t, e, failOn)
	return t, used
}

// collect adds the jobs' reports to the target, and returns what they found in the base and the waivers on objects.
func collect(t *result.Target, jobs []*job) (base result.Baseline, waivers []result.Waiver) {
	for _, j := range jobs {
		t.Reconcilers = append(t.Reconcilers, j.Spec.Text)
		if j.err != nil {
			t.NotChecked = append(t.NotChecked, result.NotChecked{Reconciler: j.Spec.Text, Blocking: true, Reason: j.err.Error()})
			continue
		}
		head := j.result.Head
		t.Checks, t.Notes = append(t.Checks, head.Checks...), append(t.Notes, head.Notes...)
		t.Findings, t.Trials = append(t.Findings, head.Findings...), append(t.Trials, head.Trials...)
		t.NotChecked, waivers = append(t.NotChecked, head.NotChecked...), append(waivers, head.Waivers...)
		if head.Change != nil {
			t.Changes = append(t.Changes, *head.Change)
		}
		base.Findings, base.Trials = append(base.Findings, j.result.Base.Findings...), append(base.Trials, j.result.Base.Trials...)
	}
	return base, waivers
}

// inspect runs the checks that need no cluster, and says which could not run for want of a base.
func (o Options) inspect(t *result.Target, e *entry) {
	asked, subject := o.asked(), e.target
	if !slices.ContainsFunc(e.specs, func(s spec.Spec) bool { return !s.Source.TracksRevisions() }) && subject.Bump == unit.BumpAdvised {
		subject.Bump = unit.BumpNeedless
	}
	for _, check := range checks.All {
		switch {
		case !asked.Wants(check.Name):
		case check.NeedsBase && subject.Base == nil && (!subject.Published || check.Inspect == nil):
			if o.HasBase || asked.Demands(check.Name) || !o.needsCluster() {
				t.NotChecked = append(t.NotChecked, result.NotChecked{
					Check: check.Name, Blocking: !o.HasBase || subject.NoBaseCause == result.BaseUnreadable, Reason: cmp.Or(subject.NoBase, "it needs a base: pass --base"),
				})
			}
		case check.Inspect != nil:
			t.Checks = append(t.Checks, check.Name)
			for _, f := range check.Inspect(subject) {
				f.Replay = shellescape.QuoteCommand(append([]string{"driftgate"}, subject.ReplayArgs...))
				t.Findings = append(t.Findings, f)
			}
		}
	}
	ran := t.Checks
	t.Checks = slices.DeleteFunc(checks.Names(), func(name string) bool { return !slices.Contains(ran, name) })
}

// refuseEmptyPass keeps a target from passing on which nothing ran, as when the base did not install either.
func (o Options) refuseEmptyPass(t *result.Target, e *entry, failOn result.FailOn) {
	explained := slices.ContainsFunc(t.NotChecked, func(n result.NotChecked) bool { return n.Blocking }) ||
		slices.ContainsFunc(t.Findings, func(f result.Finding) bool {
			return gate.Fails(failOn, f) || f.State == result.Waived && f.Rule == result.InstallFails
		})
	installed := slices.ContainsFunc(e.jobs, func(j *job) bool { return j.result.Head.Installed })
	if len(e.jobs) > 0 && !installed && !explained && failOn != result.FailNever {
		t.NotChecked = append(t.NotChecked, result.NotChecked{
			Blocking: true, Reason: fmt.Sprintf("nothing was tested, since the chart does not install under %s", strings.Join(t.Reconcilers, ", ")),
		})
	}
}

func major(version string) uint64 {
	parsed, err := semver.NewVersion(version)
	if err != nil {
		return 0
	}
	return parsed.Major()
}
