package gate_test

import (
	"strings"
	"testing"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

func TestSeverity(t *testing.T) {
	stuck := with(raised(result.DriftStuck), func(f *result.Raised) { f.Edit = "port" })
	inBase := func(edit string, verdict result.Verdict) func(*gate.Target) {
		return func(t *gate.Target) {
			t.Comparisons[0].Base.Trials = []result.Trial{{Edit: edit, Object: "Deployment/web", Verdict: verdict}}
		}
	}
	asIs := func(*gate.Target) {}
	major := func(t *gate.Target) { t.Release.Chart.Version = "2.0.0" }
	deployed := func(t *gate.Target) { t.Deployed = true }
	thirdParty := func(t *gate.Target) { t.Deployed, t.ThirdParty = true, true }
	setting := func(rule string, severity result.Severity) gate.Policy {
		return gate.Policy{Severities: map[string]result.Severity{rule: severity}}
	}
	for name, c := range map[string]struct {
		finding result.Raised
		target  func(*gate.Target)
		policy  gate.Policy
		want    result.Severity
	}{
		"stuck":                    {stuck, asIs, gate.Policy{}, result.Warning},
		"stuck, converged before":  {stuck, inBase("port", result.Converged), gate.Policy{}, result.Error},
		"stuck, survived before":   {stuck, inBase("port", result.Survived), gate.Policy{}, result.Warning},
		"stuck, another converged": {stuck, inBase("env", result.Converged), gate.Policy{}, result.Warning},
		"stuck, strict":            {stuck, asIs, gate.Policy{StrictDrift: true}, result.Error},
		"survives, strict":         {raised(result.DriftSurvives), asIs, gate.Policy{StrictDrift: true}, result.Warning},
		"real pods":                {under(result.PodsNotReady, stuck), asIs, gate.Policy{}, result.Error},
		"major bump, upgrade":      {raised("upgrade-fails"), major, gate.Policy{}, result.Warning},
		"major bump, rollout":      {raised("version-rollout"), major, gate.Policy{}, result.Error},
		"major bump, deployed":     {raised("upgrade-fails"), func(t *gate.Target) { major(t); deployed(t) }, gate.Policy{}, result.Error},
		"major bump, third party":  {raised("upgrade-deletes-data"), func(t *gate.Target) { major(t); thirdParty(t) }, gate.Policy{}, result.Error},
		"third party, rollout":     {raised("version-rollout"), thirdParty, gate.Policy{}, result.Warning},
		"third party, no upgrade":  {under(result.EveryUpgradeFails, raised("version-breaks-upgrade")), thirdParty, gate.Policy{}, result.Error},
		"third party, install":     {raised("install-fails"), thirdParty, gate.Policy{}, result.Error},
		"crds/, own chart":         {under(result.InCRDFolder, raised("upgrade-diverges")), asIs, gate.Policy{}, result.Warning},
		"crds/, deployed":          {under(result.InCRDFolder, raised("upgrade-diverges")), deployed, gate.Policy{}, result.Error},
		"config over a major bump": {raised("upgrade-fails"), major, setting("upgrade-fails", result.Error), result.Error},
		"config lowers":            {raised("never-in-sync"), asIs, setting("never-in-sync", result.Warning), result.Warning},
		"config for another rule":  {raised("never-in-sync"), asIs, setting("upgrade-fails", result.Off), result.Error},
		"a rule that is not known": {raised("from-the-future"), asIs, gate.Policy{}, result.Error},
	} {
		got := judge(c.policy, with(target(compared(reading(c.finding), reading())), c.target)).Targets[0].Findings[0]
		rule, _, known := checks.Lookup(got.Rule)
		if got.Severity != c.want || known && got.Severity != rule.Severity && got.SeverityReason == "" {
			t.Errorf("%s: got %s because %q, want %s", name, got.Severity, got.SeverityReason, c.want)
		}
	}
}

func TestWithNoReconcilerNamed(t *testing.T) {
	clean, neverInstalls := compared(reading(), reading()), compared(refused("env"), refused("env"))
	brings := func(rule string) gate.Comparison { return compared(reading(raised(rule)), reading()) }
	passesOver := with(clean, func(c *gate.Comparison) {
		c.Head.Skips = []result.Skip{{Cause: result.HasOwnFinding, Check: checks.Drift, Object: "Deployment/web"}}
	})
	for name, c := range map[string]struct {
		comparisons []gate.Comparison
		noBase      bool
		want        result.Outcome
	}{
		"it holds for all":                   {[]gate.Comparison{brings("version-rollout"), brings("version-rollout")}, false, result.Failed},
		"it holds for some":                  {[]gate.Comparison{brings("version-rollout"), clean}, false, result.Passed},
		"it holds for all that install":      {[]gate.Comparison{brings("version-rollout"), neverInstalls}, false, result.Failed},
		"it holds for all that tried":        {[]gate.Comparison{brings("autoscaler-fight"), passesOver}, false, result.Failed},
		"one never installed":                {[]gate.Comparison{clean, neverInstalls}, false, result.Passed},
		"the change breaks one's install":    {[]gate.Comparison{clean, compared(refused("env"), reading())}, false, result.Failed},
		"the change breaks one's upgrade":    {[]gate.Comparison{clean, brings("upgrade-fails")}, false, result.Failed},
		"the change deletes data under one":  {[]gate.Comparison{clean, brings("upgrade-deletes-data")}, false, result.Failed},
		"with no base, one does not install": {[]gate.Comparison{{Head: reading()}, {Head: refused("env")}}, true, result.Passed},
	} {
		subject := with(target(c.comparisons...), func(t *gate.Target) { t.AllReconcilers = true })
		r := gate.Judge(gate.Run{Targets: []gate.Target{subject}}, gate.Policy{HasBase: !c.noBase})
		if r.Outcome != c.want {
			t.Errorf("%s: %s with %s", name, r.Outcome, spell(r.Targets[0].Findings))
		}
	}
}

func TestAThirdPartyChartIsFixedFromOutside(t *testing.T) {
	subject := with(target(compared(reading(raised("version-rollout")), reading())), func(t *gate.Target) { t.ThirdParty = true })
	got := judge(gate.Policy{}, subject).Targets[0].Findings[0]
	if !strings.Contains(got.Advice, "post-render patch") {
		t.Errorf("got %+v", got)
	}
}

func TestARuleThatIsOffLeavesNoFinding(t *testing.T) {
	old := with(raised("version-rollout"), func(f *result.Raised) { f.Object = "Deployment/old" })
	off := gate.Policy{Severities: map[string]result.Severity{"version-rollout": result.Off}}
	got := spell(judge(off, target(compared(reading(raised("version-rollout"), raised("leftovers")), reading(old)))).Targets[0].Findings)
	if got != "new warning leftovers" {
		t.Error(got)
	}
}
