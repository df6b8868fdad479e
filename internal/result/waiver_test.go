package result_test

import (
	"slices"
	"testing"

	"github.com/driftgate/driftgate/internal/result"
)

func TestWhatAWaiverCovers(t *testing.T) {
	target := result.Target{Name: "web[ci/a-values.yaml]", Chart: "web", Version: "1.9.0+build"}
	for waiver, want := range map[result.Waiver]bool{
		{}:                                   true,
		{Target: "w*"}:                       true,
		{Target: target.Name}:                true,
		{Target: "db"}:                       false,
		{Object: "Service/*", Edit: "po*"}:   true,
		{Object: "*/web", Edit: "env"}:       false,
		{Object: "Deployment/web"}:           false,
		{Reconciler: "flux*"}:                true,
		{Reconciler: "argocd"}:               false,
		{Until: "1.10.0"}:                    true,
		{Until: "1.9.0"}:                     false,
		{Until: "v1.2", Object: "Service/*"}: false,
	} {
		if waiver.Covers(target, stuckEdit()) {
			t.Errorf("%+v covers a rule that it does not name", waiver)
		}
		if waiver.Rule = result.DriftStuck; waiver.Covers(target, stuckEdit()) != want {
			t.Errorf("%+v: want %t", waiver, want)
		}
	}
}

func TestJudgeWaivesAndSaysWhichWaiversItUsed(t *testing.T) {
	waivers := []result.Waiver{
		{Rule: "version-rollout", Reason: "it restarts in a second"},
		{Rule: "install-fails", Reason: "ended", Until: "2.0.0"},
		{Rule: "upgrade-fails", Reason: "only the base has it"},
	}
	target := result.Target{Version: "2.0.0", Findings: []result.Finding{errorOf("version-rollout"), errorOf("install-fails")}}
	used := target.Judge(result.Baseline{Findings: []result.Finding{errorOf("upgrade-fails")}}, result.Policy{Waivers: waivers})
	var got []string
	for _, f := range target.Findings {
		got = append(got, string(f.State)+":"+f.WaiverReason)
	}
	if want := []string{"waived:it restarts in a second", "new:", "fixed:"}; !slices.Equal(got, want) || !slices.Equal(used, waivers[:1]) {
		t.Errorf("got %q by %+v, want %q", got, used, want)
	}
}
