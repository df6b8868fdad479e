package gate

import (
	"cmp"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/unit"
)

// facts are what a finding's severity depends on, besides its rule and its state.
type facts struct {
	target          Target
	circumstance    result.Circumstance
	convergedInBase bool
	// onlySome says that nobody named a reconciler, and one that ran the experiment does not have the finding.
	onlySome bool
}

// ownSeverity is what a finding has whatever its base and the other reconcilers show. A rule that is not known is an error.
func ownSeverity(name string, circumstance result.Circumstance, t Target) (_ result.Severity, reason string) {
	rule, check, _ := checks.Lookup(name)
	switch {
	case circumstance == result.NeedsRevisionSuffix:
		return result.Warning, "only a Git or OCI source adds this suffix; say which yours is with flux:source="
	case circumstance == result.OnlyOnUpgrade:
		return result.Warning, "only an upgrade does it"
	case circumstance == result.MayBeElsewhere || circumstance == result.NeedsCRD:
		return result.Warning, "something outside the release may supply it"
	case circumstance == result.PodsNotReady:
		return result.Error, "its real pods are not ready"
	case circumstance == result.SetByDeployment:
		return result.Error, "the release sets it"
	case circumstance == result.InCRDFolder && !t.Deployed:
		return result.Warning, "Helm leaves crds/ to the chart's users"
	case check.Name == checks.Version && t.Bump == unit.BumpRequired:
		return result.Error, "a release, or ct.yaml, demands a new version"
	}
	return cmp.Or(rule.Severity, result.Error), ""
}

// weigh gives a placed finding its severity. A later case overrides an earlier one, and the config overrides all.
func (p Policy) weigh(f *result.Finding, known facts) {
	t := known.target
	rule, check, _ := checks.Lookup(f.Rule)
	f.Severity, f.SeverityReason = ownSeverity(f.Rule, known.circumstance, t)
	alwaysFails := known.circumstance == result.EveryUpgradeFails
	broughtByChange := p.HasBase && f.State == result.New

	if known.convergedInBase {
		setSeverity(f, result.Error, "the same edit converged in the base")
	}
	switch {
	case !known.onlySome || f.Severity != result.Error:
	case broughtByChange && (rule.Blocks || alwaysFails):
		f.SeverityReason = "the change breaks this reconciler; if nobody uses it, name yours with --reconciler, or under reconcilers in .driftgate.yaml"
	default:
		setSeverity(f, result.Warning, "it holds for only some reconcilers; name yours with --reconciler")
	}
	aboutUpgrade := check.Name == checks.Upgrade || known.circumstance == result.OnlyFromBase
	if aboutUpgrade && !t.Deployed && isMajorBump(t.Target) {
		setSeverity(f, result.Warning, "a major version may break upgrades")
	}
	if check.Name == checks.Rollout && t.ThirdParty {
		f.Advice = "Override the field with a value of the chart, or remove it with a post-render patch. To fix the chart itself: " + f.Advice
		if !alwaysFails {
			setSeverity(f, result.Warning, "the chart is a third-party chart")
		}
	}
	if p.StrictDrift && f.Rule == result.DriftStuck {
		setSeverity(f, result.Error, "--strict-drift is on")
	}
}

func setSeverity(f *result.Finding, severity result.Severity, reason string) {
	if f.Severity != severity {
		f.Severity, f.SeverityReason = severity, reason
	}
}

func isMajorBump(t unit.Target) bool {
	if t.Base == nil {
		return false
	}
	was, baseErr := semver.NewVersion(t.Base.Chart.Version)
	is, err := semver.NewVersion(t.Release.Chart.Version)
	return baseErr == nil && err == nil && is.Major() > was.Major()
}

// onlySomeReconcilers counts only those that ran the finding's experiment on its object.
func onlySomeReconcilers(t Target, variant string, f result.Raised) bool {
	if !t.AllReconcilers {
		return false
	}
	_, check, _ := checks.Lookup(f.Rule)
	looked, found := map[string]bool{}, map[string]bool{}
	for _, c := range t.Comparisons {
		if c.flags() != variant {
			continue
		}
		passedOver := slices.ContainsFunc(c.Head.Skips, func(s result.Skip) bool {
			return s.Check == check.Name && s.Object == f.Object && s.Namespace == f.Namespace
		})
		if slices.Contains(c.Head.Rules, f.Rule) && !passedOver {
			looked[c.Reconciler] = true
		}
		if slices.ContainsFunc(c.Head.Findings, func(other result.Raised) bool { return subjectOf(other.Finding) == subjectOf(f.Finding) }) {
			looked[c.Reconciler], found[c.Reconciler] = true, true
		}
	}
	return len(found) < len(looked)
}
