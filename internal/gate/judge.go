package gate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/internal/result"
)

// Judge turns what a run saw into its result. The order in which things were seen leaves no trace.
func Judge(run Run, p Policy) result.Result {
	p.FailOn = cmp.Or(p.FailOn, result.FailOnError)
	r := result.Result{FailOn: p.FailOn}
	for _, t := range run.Targets {
		r.Targets = append(r.Targets, p.judgeTarget(t))
		if t.Coverage != nil && t.Coverage.Changed > 0 {
			r.Notes = append(r.Notes, t.Coverage.note(t.Release.Chart.Name))
		}
	}
	for _, skipped := range run.Skipped {
		p.judgeSkippedUnit(&r, skipped)
	}
	for _, fault := range run.Faults {
		r.Findings = append(r.Findings, judgeFault(fault))
	}
	r.Findings = p.settle(result.Target{}, r.Findings)
	r.Notes = append(r.Notes, p.unusedWaivers(r)...)

	findings := slices.Clone(r.Findings)
	for _, t := range r.Targets {
		findings = append(findings, t.Findings...)
	}
	for _, f := range findings {
		rule, _, _ := checks.Lookup(f.Rule)
		r.Rules = append(r.Rules, result.Rule{Name: f.Rule, Title: rule.Title, Why: rule.Why, Advice: rule.Mend})
	}
	Decide(&r)
	return r
}

func judgeFault(fault Fault) result.Finding {
	f := fault.Finding
	f.State = result.New
	if fault.InBase {
		f.State = result.Existing
	}
	f.Severity, f.SeverityReason = ownSeverity(f.Rule, fault.Circumstance, Target{})
	return f
}

func (p Policy) judgeTarget(t Target) result.Target {
	chart := t.Release.Chart
	judged := result.Target{
		Name: t.Name, Path: t.Path, Kind: t.Kind, Chart: chart.Name, Version: chart.Version,
		Reconcilers: t.Ran, AllReconcilers: t.AllReconcilers, Notes: slices.Clone(t.Notes),
	}
	if t.LoadFailure != "" {
		p.judgeSkip(&judged, t.Release, Comparison{}, result.Skip{Cause: result.Unreadable, Reason: t.LoadFailure})
		return judged
	}
	if t.Base != nil {
		judged.BaseVersion = t.Base.Chart.Version
	}
	t.Comparisons = append(slices.Clip(t.Comparisons), p.inspect(t))
	var ran []string
	for _, c := range t.Comparisons {
		ran = append(ran, c.Head.Checks...)
		judged.Findings = append(judged.Findings, p.judgeFindings(judged, t, c)...)
		if c.Variant == nil {
			p.addRest(&judged, t, c)
		}
	}
	p.judgeUnseenLines(&judged, t)
	judged.Checks = slices.DeleteFunc(checks.Names(), func(name string) bool { return !slices.Contains(ran, name) })
	judged.Findings = p.settle(judged, judged.Findings)
	pointAtDeployer(judged.Findings, t)
	judged.Notes = append(judged.Notes, unusedAnnotations(judged, t)...)
	if p.passesUntested(judged, t) {
		reason := "nothing was tested, since it does not install under " + strings.Join(t.Ran, ", ")
		p.judgeSkip(&judged, t.Release, Comparison{}, result.Skip{Cause: result.NothingInstalled, Reason: reason})
	}
	return judged
}

// pointAtDeployer gives the HelmRelease, Kustomization or Application as the place of findings that have none in the repository.
func pointAtDeployer(findings []result.Finding, t Target) {
	for i, f := range findings {
		if t.Kind != "" && f.State != result.Fixed && (f.File == "" || t.ThirdParty) {
			findings[i].File, findings[i].Line = t.Path, t.Line
		}
	}
}

// judgeFindings places and weighs the head's findings.
func (p Policy) judgeFindings(judged result.Target, t Target, c Comparison) []result.Finding {
	var findings []result.Finding
	base := newBaseline(t, c)
	for _, raised := range c.Head.Findings {
		if !base.canPlace(raised) {
			continue // It would be blamed on the change. The interruption makes the run incomplete.
		}
		f := raised.Finding
		f.Reconciler, f.Variant, f.State = c.Reconciler, c.flags(), base.place(raised)
		if c.Variant != nil && !isNews(raised, f.State, t, c) {
			continue
		}
		f.ConvergedInBase = base.converged(f)
		p.weigh(&f, facts{
			target: t, circumstance: raised.Circumstance,
			convergedInBase: f.ConvergedInBase && f.Rule == result.DriftStuck, onlySome: onlySomeReconcilers(t, f.Variant, raised),
		})
		if c.Variant != nil {
			weighVariant(&f, raised.Circumstance, c)
		}
		waiveByAnnotation(&f, judged, c)
		findings = append(findings, f)
	}
	return findings
}

// addRest adds all but the head's findings. A variant has no part in these: it is only there for what the change breaks.
func (p Policy) addRest(judged *result.Target, t Target, c Comparison) {
	for _, raised := range newBaseline(t, c).fixed() {
		f := raised.Finding
		f.Reconciler, f.State, f.File, f.Line = c.Reconciler, result.Fixed, "", 0
		f.Severity, f.SeverityReason = ownSeverity(raised.Rule, raised.Circumstance, t)
		judged.Findings = append(judged.Findings, f)
	}
	for _, skip := range c.Head.Skips {
		p.judgeSkip(judged, t.Release, c, skip)
	}
	for _, trial := range c.Head.Trials {
		trial.Reconciler = c.Reconciler
		judged.Trials = append(judged.Trials, trial)
	}
	judged.Spared = result.Spared{
		Unaffected: judged.Spared.Unaffected || c.Head.Spared.Unaffected,
		Unchanged:  max(judged.Spared.Unchanged, c.Head.Spared.Unchanged), Alike: max(judged.Spared.Alike, c.Head.Spared.Alike),
	}
	if c.Head.Change != nil {
		change := *c.Head.Change
		change.Reconciler = c.Reconciler
		judged.Changes = append(judged.Changes, change)
	}
	judged.Notes = append(judged.Notes, c.Head.Notes...)
}

// inspect runs the checks that need no cluster, and says which checks lack their base.
func (p Policy) inspect(t Target) Comparison {
	var reading checks.Reading
	asked := p.ChecksFor(t.Target)
	for _, check := range checks.All {
		switch {
		case !slices.Contains(asked, check.Name):
		case check.NeedsBase && t.Base == nil && (!t.Published || check.Inspect == nil):
			reading.Skips = append(reading.Skips, p.noBase(t, check.Name))
		case check.Inspect != nil:
			reading.Checks = append(reading.Checks, check.Name)
			for _, f := range check.Inspect(t.Target) {
				reading.Findings = append(reading.Findings, result.Raised{Finding: f})
			}
		}
	}
	if t.NoBaseCause == result.BaseUnreadable && len(reading.Skips) == 0 {
		reading.Skips = append(reading.Skips, p.noBase(t, "")) // Without it, no finding can be told to be new.
	}
	return Comparison{Head: reading}
}

func (p Policy) noBase(t Target, check string) result.Skip {
	if !p.HasBase {
		return result.Skip{Cause: result.NoBaseGiven, Check: check, Reason: "it needs a base: pass --base"}
	}
	return result.Skip{Cause: t.NoBaseCause, Check: check, Reason: cmp.Or(t.NoBase, "the base was not loaded")}
}

// passesUntested reports whether a target would pass although nothing ran on it, as when its base does not install either.
func (p Policy) passesUntested(judged result.Target, t Target) bool {
	if len(t.Ran) == 0 || t.Release.Empty() || p.FailOn == result.FailNever || Outcome(p.FailOn, judged) != result.Passed {
		return false
	}
	for _, c := range t.Comparisons {
		tested := c.Head.Installed || slices.Contains(c.Head.Checks, checks.Upgrade)
		saidUnchecked := slices.ContainsFunc(c.Head.Skips, func(s result.Skip) bool { return s.Cause == result.ValuesUnknown })
		if tested || saidUnchecked {
			return false
		}
	}
	failures := slices.DeleteFunc(slices.Clone(judged.Findings), func(f result.Finding) bool { return f.Rule != result.InstallFails })
	return len(failures) == 0 || slices.ContainsFunc(failures, func(f result.Finding) bool { return f.State != result.Waived })
}
