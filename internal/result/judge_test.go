package result_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/result"
)

var checkOfRule = map[string]string{"install-fails": "install", "version-rollout": "rollout", "upgrade-fails": "upgrade", result.DriftStuck: "drift"}

func errorOf(rule string, fields ...string) result.Finding {
	return result.Finding{Rule: rule, Severity: result.Error, Reconciler: "flux", Object: "Deployment/web", Fields: fields, Mend: "mend", Patch: "patch"}
}

func stuckEdit() result.Finding {
	return result.Finding{Rule: result.DriftStuck, Severity: result.Warning, Reconciler: "flux", Object: "Service/web", Edit: "port"}
}

func altered(f result.Finding, change func(*result.Finding)) result.Finding {
	change(&f)
	return f
}

func judged(base result.Baseline, policy result.Policy, findings ...result.Finding) []result.Finding {
	target := result.Target{Reconcilers: []string{"flux"}, Findings: slices.Clone(findings)}
	policy.CheckOf = checkOfRule
	target.Judge(base, policy)
	return target.Findings
}

func TestAFindingIsPlacedAgainstTheBase(t *testing.T) {
	type findings = []result.Finding
	rolls := errorOf("version-rollout", "a")
	doubted := altered(rolls, func(f *result.Finding) { f.Severity = result.Warning })
	for name, c := range map[string]struct {
		base, head findings
		want       string
	}{
		"only here":          {nil, findings{rolls}, "new"},
		"only in the base":   {findings{rolls}, nil, "fixed"},
		"moved and reworded": {findings{rolls}, findings{altered(rolls, func(f *result.Finding) { f.Line, f.Message, f.Diff = 9, "other", "other" })}, "existing"},
		"fewer fields":       {findings{errorOf("version-rollout", "b", "a")}, findings{rolls}, "existing"},
		"a further field":    {findings{rolls}, findings{errorOf("version-rollout", "a", "b")}, "new"},
		"made worse":         {findings{doubted}, findings{rolls}, "new"},
		"made milder":        {findings{rolls}, findings{doubted}, "existing"},
		"told twice":         {findings{rolls, rolls}, findings{rolls, rolls}, "existing existing"},
		"another rule":       {findings{errorOf("install-fails", "a")}, findings{rolls}, "new fixed"},
		"another reconciler": {findings{altered(rolls, func(f *result.Finding) { f.Reconciler = "helm3" })}, findings{rolls}, "new fixed"},
		"another namespace":  {findings{altered(rolls, func(f *result.Finding) { f.Namespace = "other" })}, findings{rolls}, "new fixed"},
		"a trial elsewhere":  {findings{stuckEdit()}, findings{altered(stuckEdit(), func(f *result.Finding) { f.Fields = []string{"a"} })}, "existing"},
		"another edit":       {findings{stuckEdit()}, findings{altered(stuckEdit(), func(f *result.Finding) { f.Edit = "env" })}, "new"},
	} {
		var states []string
		for _, f := range judged(result.Baseline{Findings: c.base}, result.Policy{}, c.head...) {
			if states = append(states, string(f.State)); f.ID != f.Identity() || f.State == result.Fixed && f.Patch != "" {
				t.Errorf("%s: got %+v", name, f)
			}
		}
		if got := strings.Join(states, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestSeverity(t *testing.T) {
	ended := func(edit string, verdict result.Verdict) []result.Trial {
		return []result.Trial{{Edit: edit, Object: "Service/web", Reconciler: "flux", Verdict: verdict}}
	}
	setting := func(rule string, severity result.Severity) map[string]result.Severity {
		return map[string]result.Severity{rule: severity}
	}
	survives := altered(stuckEdit(), func(f *result.Finding) { f.Rule = result.DriftSurvives })
	for name, c := range map[string]struct {
		finding result.Finding
		inBase  []result.Trial
		policy  result.Policy
		want    result.Severity
	}{
		"stuck":                      {stuckEdit(), nil, result.Policy{}, result.Warning},
		"stuck, converged before":    {stuckEdit(), ended("port", result.Converged), result.Policy{}, result.Error},
		"stuck, survived before":     {stuckEdit(), ended("port", result.Survived), result.Policy{}, result.Warning},
		"stuck, another converged":   {stuckEdit(), ended("env", result.Converged), result.Policy{}, result.Warning},
		"stuck, strict":              {stuckEdit(), nil, result.Policy{StrictDrift: true}, result.Error},
		"survives, strict":           {survives, ended("port", result.Converged), result.Policy{StrictDrift: true}, result.Warning},
		"major bump, upgrade":        {errorOf("upgrade-fails"), nil, result.Policy{MajorBump: true}, result.Warning},
		"major bump, rollout":        {errorOf("version-rollout"), nil, result.Policy{MajorBump: true}, result.Error},
		"third party, rollout":       {errorOf("version-rollout"), nil, result.Policy{ThirdParty: true}, result.Warning},
		"third party, install":       {errorOf("install-fails"), nil, result.Policy{ThirdParty: true}, result.Error},
		"third party, upgrade":       {errorOf("upgrade-fails"), nil, result.Policy{ThirdParty: true}, result.Error},
		"config over a major bump":   {errorOf("upgrade-fails"), nil, result.Policy{MajorBump: true, Severities: setting("upgrade-fails", result.Error)}, result.Error},
		"config lowers":              {errorOf("install-fails"), nil, result.Policy{Severities: setting("install-fails", result.Warning)}, result.Warning},
		"config is for another rule": {errorOf("install-fails"), nil, result.Policy{Severities: setting("upgrade-fails", result.Off)}, result.Error},
	} {
		got := judged(result.Baseline{Trials: c.inBase}, c.policy, c.finding)[0]
		if got.Severity != c.want || got.Severity != c.finding.Severity && got.SeverityReason == "" {
			t.Errorf("%s: got %s because %q, want %s", name, got.Severity, got.SeverityReason, c.want)
		}
	}
}

func TestInASurveyOnlyWhatHoldsForAllIsAnError(t *testing.T) {
	all := []string{"helm3", "helm4", "flux", "argocd"}
	for _, c := range []struct {
		survey bool
		under  []string
		want   result.Severity
	}{{true, all, result.Error}, {true, all[1:], result.Warning}, {false, all[1:], result.Error}, {true, []string{""}, result.Error}} {
		target := result.Target{Survey: c.survey, Reconcilers: all}
		for _, reconciler := range c.under {
			target.Findings = append(target.Findings, altered(errorOf("install-fails"), func(f *result.Finding) { f.Reconciler = reconciler }))
		}
		target.Judge(result.Baseline{}, result.Policy{})
		if slices.ContainsFunc(target.Findings, func(f result.Finding) bool { return f.Severity != c.want }) {
			t.Errorf("%+v: got %+v", c, target.Findings)
		}
	}
}

func TestSomeoneElsesChartIsMendedFromOutside(t *testing.T) {
	got := judged(result.Baseline{}, result.Policy{ThirdParty: true}, errorOf("version-rollout"))[0]
	if !strings.Contains(got.Mend, "post-render patch") || got.Patch != "" {
		t.Errorf("got %+v", got)
	}
}

func TestARuleThatIsOffLeavesNoFinding(t *testing.T) {
	base := result.Baseline{Findings: []result.Finding{altered(errorOf("version-rollout"), func(f *result.Finding) { f.Object = "Deployment/old" })}}
	got := judged(base, result.Policy{Severities: map[string]result.Severity{"version-rollout": result.Off}}, errorOf("version-rollout"), stuckEdit())
	if len(got) != 1 || got[0].Rule != result.DriftStuck {
		t.Errorf("got %+v", got)
	}
}
