package result_test

import (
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
		if waiver.Covers(target, result.Finding{Rule: result.DriftStuck, Reconciler: "flux", Object: "Service/web", Edit: "port"}) {
			t.Errorf("%+v covers a rule that it does not name", waiver)
		}
		waiver.Rule = result.DriftStuck
		if waiver.Covers(target, result.Finding{Rule: result.DriftStuck, Reconciler: "flux", Object: "Service/web", Edit: "port"}) != want {
			t.Errorf("%+v: want %t", waiver, want)
		}
	}
}
