package checks

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/unit"
)

func TestRules(t *testing.T) {
	for name, c := range ruleCases {
		run := cleanRun(deployment, configMap, secret)
		c.change(run)
		got := spell(read(run).Findings)
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAFindingDoesNotDependOnTheOtherChecks(t *testing.T) {
	for name, c := range ruleCases {
		run := cleanRun(deployment, configMap, secret)
		c.change(run)
		together := read(run).Findings
		for _, f := range together {
			_, check, _ := Lookup(f.Rule)
			if !slices.ContainsFunc(read(run, check.Name).Findings, func(alone result.Raised) bool { return reflect.DeepEqual(alone, f) }) {
				t.Errorf("%s: --checks %s does not repeat %s", name, check.Name, f.Rule)
			}
		}
	}
}

func TestAFaultThatPreventsACheckIsReportedWithIt(t *testing.T) {
	for name, c := range map[string]struct{ check, want string }{
		"an object is refused":                         {Drift, "install-fails"},
		"drift without an edit":                        {Drift, "never-in-sync"},
		"every upgrade fails, and is told once":        {Upgrade, "version-breaks-upgrade"},
		"every upgrade fails as every correction does": {Rollout, "never-in-sync"},
		"every upgrade fails on what it rewrites":      {Upgrade, "unstable-render"},
	} {
		run := cleanRun(deployment, configMap, secret)
		ruleCases[name].change(run)
		reading := read(run, c.check)
		if len(reading.Findings) != 1 || reading.Findings[0].Rule != c.want || len(reading.Skips) != 1 || reading.Skips[0].Rule != c.want {
			t.Errorf("%s, with only %s: got %q and %+v", name, c.check, spell(reading.Findings), reading.Skips)
		}
	}
}

func TestWhatIsSkippedHasItsCause(t *testing.T) {
	required := refusal(whole, "execution error at (shop/templates/a.yaml:1:2): set it")
	for name, c := range map[string]struct {
		change func(*record.Run)
		want   result.SkipCause
	}{
		"a value is required": {func(r *record.Run) { failInstall(r, required) }, result.NeedsValues},
		"nothing is rendered": {func(r *record.Run) { failInstall(r, nil) }, result.NeedsValues},
		"values are encrypted": {func(r *record.Run) {
			r.ValuesUnknown = true
			failInstall(r, required)
		}, result.ValuesUnknown},
		"the base does not install": {func(r *record.Run) { r.Upgrade = &record.Upgrade{BaseFailure: required} }, result.BaseBroken},
		"every edit is refused":     {func(r *record.Run) { r.Drift.Trials[0].Refused = "no" }, result.NoEditApplies},
		"a new image tag is refused": {func(r *record.Run) {
			r.Rollout.Images = []record.ImageStep{{Step: record.Step{Failure: refusal(web, immutable)}}}
		}, result.NotApplicable},
	} {
		run := cleanRun(deployment)
		c.change(run)
		skips := read(run).Skips
		if len(skips) == 0 || slices.ContainsFunc(skips, func(s result.Skip) bool { return s.Cause != c.want || s.Reason == "" }) {
			t.Errorf("%s: got %+v, want %s", name, skips, c.want)
		}
	}
}

func TestARemedyIsCalledTriedOnlyWhereItWas(t *testing.T) {
	for verifiedOn, want := range map[string]string{"Deployment/web": "Tried", "Deployment/other": "Not tried on this object"} {
		run := cleanRun(deployment)
		withTrial(result.Stuck, "spec", "paused")(run)
		run.Drift.Trials[0].Remedy = &result.Remedy{Setting: "force", VerifiedOn: verifiedOn}
		fix := read(run).Findings[0].Advice
		if !strings.HasPrefix(fix, want) {
			t.Errorf("verified on %s: %s", verifiedOn, fix)
		}
	}
}

func TestAnAnnotationWaivesOnlyWithAReasonAndARealVersion(t *testing.T) {
	for annotations, valid := range map[string]bool{
		"driftgate/waive.leftovers: Kept.":                                         true,
		"driftgate/waive.leftovers: Kept., driftgate/waive-until.leftovers: 2.0.0": true,
		"driftgate/waive.leftovers: Kept., driftgate/waive-until.leftovers: soon":  false,
		"driftgate/waive.leftovers: ' '":                                           false,
	} {
		reading := read(cleanRun(edited(deployment, "{name: web}", "{name: web, annotations: {"+annotations+"}}")))
		if (len(reading.Waivers) == 1) != valid || (len(reading.Notes) == 0) != valid {
			t.Errorf("%s: got %+v and %q", annotations, reading.Waivers, reading.Notes)
		}
	}
}

func TestAnIgnoredValueNamesItsSuccessor(t *testing.T) {
	run := cleanRun(deployment)
	withMovedValue(false)(run)
	message := read(run).Findings[0].Message
	if !strings.HasSuffix(message, "successor is server.resources.") {
		t.Error(message)
	}
}

func TestVersionNotBumped(t *testing.T) {
	for name, c := range map[string]struct {
		version, digest string
		bump            unit.BumpPolicy
		raised          bool
	}{
		"changed":                {"1.0.0", "new", unit.BumpAdvised, true},
		"changed and lowered":    {"0.9.0", "new", unit.BumpAdvised, true},
		"changed and raised":     {"1.0.1", "new", unit.BumpAdvised, false},
		"only its README":        {"1.0.0", "old", unit.BumpRequired, false},
		"deployed by its commit": {"1.0.0", "new", unit.BumpNeedless, false},
	} {
		base := unit.Release{Chart: unit.Chart{Version: "1.0.0", Digest: "old"}}
		found := inspectVersion(unit.Target{Base: &base, Bump: c.bump, Release: unit.Release{Chart: unit.Chart{Version: c.version, Digest: c.digest}}})
		if (len(found) == 1) != c.raised {
			t.Errorf("%s: got %+v", name, found)
		}
	}
}
