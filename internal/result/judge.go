package result

import (
	"slices"
	"strings"
)

// Baseline is what the same checks found in the base.
type Baseline struct {
	Findings []Finding
	Trials   []Trial
}

// Policy is what decides a finding's severity and state, besides the base.
type Policy struct {
	StrictDrift bool
	// MajorBump makes the upgrade rules warn, and ThirdParty the rollout rules.
	MajorBump, ThirdParty bool
	// CheckOf names the check of each rule.
	CheckOf    map[string]string
	Severities map[string]Severity
	Waivers    []Waiver
}

// subject is what makes two findings, or two trials, the same one. It has no version, value or line in it.
type subject struct{ rule, reconciler, group, namespace, object, edit string }

func (f Finding) subject() subject {
	return subject{f.Rule, f.Reconciler, f.Group, f.Namespace, f.Object, f.Edit}
}

// Judge gives each finding its id, severity and state, and adds those that only the base has.
// It returns the waivers that covered one.
func (t *Target) Judge(base Baseline, policy Policy) (used []Waiver) {
	base.Findings = t.underNewNames(base.Findings)
	inBase, reconcilers := map[subject]Finding{}, map[subject]int{}
	for _, f := range base.Findings {
		inBase[f.subject()] = f
	}
	converged := map[subject]bool{}
	for _, trial := range base.Trials {
		converged[subject{DriftStuck, trial.Reconciler, trial.Group, trial.Namespace, trial.Object, trial.Edit}] = trial.Verdict == Converged
	}
	for _, f := range t.Findings {
		f.Reconciler = ""
		reconcilers[f.subject()]++
	}
	for i := range t.Findings {
		f := &t.Findings[i]
		f.State = New
		if old, found := inBase[f.subject()]; found && !f.worseThan(old) {
			f.State = Existing
		}
		anyReconciler := f.subject()
		anyReconciler.reconciler = ""
		policy.weigh(f, converged[f.subject()], t.Survey && f.Reconciler != "" && reconcilers[anyReconciler] < len(t.Reconcilers))
		for _, waiver := range policy.Waivers {
			if waiver.Covers(*t, *f) {
				f.State, f.WaiverReason, used = Waived, waiver.Reason, append(used, waiver)
			}
		}
	}
	for _, f := range t.Findings {
		delete(inBase, f.subject())
	}
	for _, f := range base.Findings {
		// The base runs a trial only where this version has a finding, so a trial is never seen to be fixed.
		if _, onlyInBase := inBase[f.subject()]; onlyInBase && !f.AboutTrial() {
			f.State, f.Replay, f.Patch, f.File, f.Line = Fixed, "", "", "", 0
			t.Findings = append(t.Findings, f)
		}
	}
	t.Findings = slices.DeleteFunc(t.Findings, func(f Finding) bool { return policy.Severities[f.Rule] == Off })
	for i := range t.Findings {
		t.Findings[i].ID = t.Findings[i].Identity()
	}
	return used
}

// underNewNames gives the base's findings the names that their objects have now, where a name holds the chart's version.
func (t *Target) underNewNames(old []Finding) []Finding {
	dashed := func(version string) string { return strings.ReplaceAll(version, ".", "-") }
	bump := strings.NewReplacer(t.BaseVersion, t.Version, dashed(t.BaseVersion), dashed(t.Version))
	found := map[string]bool{}
	for _, f := range t.Findings {
		found[f.Object] = true
	}
	renamed := slices.Clone(old)
	for i, f := range old {
		if name := bump.Replace(f.Object); found[name] && !found[f.Object] {
			renamed[i].Object = name
		}
	}
	return renamed
}

// worseThan reports whether the change has spread a fault to a further field, or made an error of a warning.
// The fault is then the change's.
func (f Finding) worseThan(old Finding) bool {
	return f.Severity == Error && old.Severity == Warning || !f.AboutTrial() && !covers(old.Fields, f.Fields)
}

func covers(all, some []string) bool {
	return !slices.ContainsFunc(some, func(field string) bool { return !slices.Contains(all, field) })
}

// weigh applies the rules of severity, the weakest first.
func (p Policy) weigh(f *Finding, convergedInBase, onlySomeReconcilers bool) {
	set := func(when bool, severity Severity, reason string) {
		if when && f.Severity != severity {
			f.Severity, f.SeverityReason = severity, reason
		}
	}
	check := p.CheckOf[f.Rule]
	set(convergedInBase, Error, "the same edit converged in the base")
	set(onlySomeReconcilers, Warning, "it holds for only some reconcilers; name yours with --reconciler")
	set(p.MajorBump && check == "upgrade", Warning, "a major version may break upgrades")
	set(p.ThirdParty && check == "rollout", Warning, "it is a habit of someone else's chart")
	set(p.StrictDrift && f.Rule == DriftStuck, Error, "--strict-drift is on")
	set(p.Severities[f.Rule] != "", p.Severities[f.Rule], "the config sets it")
	if p.ThirdParty && check == "rollout" {
		f.Mend, f.Patch = "Override the field with a value of the chart, or remove it with a post-render patch. To mend the chart itself: "+f.Mend, ""
	}
}
