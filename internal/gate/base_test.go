package gate_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/result"
)

func TestAFindingIsPlacedAgainstTheBase(t *testing.T) {
	rolls := raised("version-rollout", "a")
	stuck := with(raised(result.DriftStuck), func(f *result.Raised) { f.Edit = "port" })
	named := func(name string) result.Raised { return with(rolls, func(f *result.Raised) { f.Object = name }) }
	for name, c := range map[string]struct {
		head, base checks.Reading
		want       string
	}{
		"only here":          {reading(rolls), reading(), "new"},
		"only in the base":   {reading(), reading(rolls), "fixed"},
		"moved and reworded": {reading(with(rolls, func(f *result.Raised) { f.Line, f.Message = 9, "other" })), reading(rolls), "existing"},
		"fewer causes":       {reading(rolls), reading(raised("version-rollout", "b", "a")), "existing"},
		"a further cause":    {reading(raised("version-rollout", "a", "b")), reading(rolls), "new"},
		"another error":      {refused("typo"), refused("bogus"), "new"},
		"made worse":         {reading(rolls), reading(under(result.NeedsRevisionSuffix, rolls)), "new"},
		"made milder":        {reading(under(result.NeedsRevisionSuffix, rolls)), reading(rolls), "existing"},
		"another rule":       {reading(rolls), reading(raised("unstable-render", "a")), "fixed new"},
		"another namespace":  {reading(rolls), reading(with(rolls, func(f *result.Raised) { f.Namespace = "other" })), "new fixed"},
		"a versioned name":   {reading(named("Job/x-1-0-1")), reading(named("Job/x-1-0-0")), "existing"},
		"the same edit":      {reading(stuck), reading(stuck), "existing"},
		"another edit":       {reading(with(stuck, func(f *result.Raised) { f.Edit = "env" })), reading(stuck), "new"},
		"never looked for":   {refused("typo"), reading(rolls), "new"},
		"behind a failure":   {reading(raised("version-breaks-upgrade")), reading(rolls), "new"},
	} {
		var states []string
		for _, f := range judge(gate.Policy{}, target(compared(c.head, c.base))).Targets[0].Findings {
			states = append(states, string(f.State))
			if f.ID != f.Identity() {
				t.Errorf("%s: got %+v", name, f)
			}
		}
		got := strings.Join(states, " ")
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestABaseThatDoesNotInstallIsComparedAsFarAsItRenders(t *testing.T) {
	alike := []object.Ref{{GroupKind: schema.GroupKind{Kind: "Deployment"}, Name: "web"}}
	for name, c := range map[string]struct {
		finding result.Raised
		base    gate.Baseline
		want    result.State
	}{
		"on paper too":                        {raised("version-rollout", "a"), gate.Baseline{OnPaper: []result.Raised{raised("version-rollout", "a")}}, result.Existing},
		"on paper, in another field":          {raised("version-rollout", "a"), gate.Baseline{OnPaper: []result.Raised{raised("version-rollout", "b")}}, result.New},
		"rendered alike":                      {raised("never-in-sync"), gate.Baseline{Alike: alike}, result.Existing},
		"rendered otherwise":                  {raised("never-in-sync"), gate.Baseline{}, result.New},
		"alike, and caused by another object": {raised("autoscaler-fight"), gate.Baseline{Alike: alike}, result.New},
	} {
		findings := judge(gate.Policy{}, target(gate.Comparison{Head: reading(c.finding), Base: &c.base})).Targets[0].Findings
		if len(findings) != 1 || findings[0].State != c.want {
			t.Errorf("%s: got %s", name, spell(findings))
		}
	}
}

func TestAnInterruptedBaseCostsOnlyTheFindingsThatNeedIt(t *testing.T) {
	c := compared(reading(raised("never-in-sync"), raised("version-rollout"), raised("upgrade-fails")), checks.Reading{Checks: []string{checks.Install}})
	c.Interrupted = true
	got := spell(judge(gate.Policy{}, target(c)).Targets[0].Findings)
	if got != "new error never-in-sync, new error upgrade-fails" {
		t.Error(got)
	}
}

func TestAnAnnotationWaivesOnlyItsOwnObject(t *testing.T) {
	waiver := result.ObjectWaiver{Namespace: "agents", Waiver: result.Waiver{Rule: "version-rollout", Object: "Deployment/web", Reason: "It must."}}
	for namespace, want := range map[string]result.State{"agents": result.Waived, "shop": result.New} {
		head := reading(with(raised("version-rollout"), func(f *result.Raised) { f.Namespace = namespace }))
		head.Waivers = []result.ObjectWaiver{waiver}
		for _, base := range []checks.Reading{reading(), {Waivers: head.Waivers}} {
			f := judge(gate.Policy{}, target(compared(head, base))).Targets[0].Findings[0]
			if f.State != want || f.WaiverIsNew != (want == result.Waived && base.Waivers == nil) {
				t.Errorf("in %s: got %+v", namespace, f)
			}
		}
	}
}

func TestAWaiverThatCoversNothingIsTold(t *testing.T) {
	r := judge(gate.Policy{Waivers: []result.Waiver{
		{Rule: "version-rollout", Reason: "It restarts in a second."},
		{Rule: "never-in-sync", Reason: "It has ended.", Until: "1.0.1"},
		{Rule: "leftovers", Reason: "Only the base has it."},
	}}, target(compared(reading(raised("version-rollout"), raised("never-in-sync")), reading(raised("leftovers")))))
	got := spell(r.Targets[0].Findings)
	if got != "fixed warning leftovers, new error never-in-sync, waived error version-rollout" || len(r.Notes) != 2 || strings.Contains(fmt.Sprint(r.Notes), "version-rollout") {
		t.Errorf("got %s, with the notes %q", got, r.Notes)
	}
}

func TestAWaiverIsNotToldWhereItsFindingWasNotLookedFor(t *testing.T) {
	p := gate.Policy{Waivers: []result.Waiver{{Rule: "version-rollout", Reason: "It restarts in a second."}, {Rule: "never-in-sync", Reason: "It is known."}}}
	unaffected := with(reading(), func(r *checks.Reading) {
		r.Checks, r.Spared.Unaffected = []string{checks.Install, checks.Upgrade}, true
	})
	r := judge(p, target(compared(reading(), reading())), with(target(gate.Comparison{Head: unaffected}), func(t *gate.Target) { t.Name = "other" }))
	if len(r.Notes) != 1 || !strings.Contains(r.Notes[0], "never-in-sync") {
		t.Errorf("got the notes %q, want one for the rule whose check ran everywhere", r.Notes)
	}
}
