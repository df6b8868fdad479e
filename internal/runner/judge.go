package runner

import (
	"cmp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

// policy is what the gate needs of the options.
func (o Options) policy() gate.Policy {
	return gate.Policy{
		FailOn: o.Config.FailOn, StrictDrift: o.Config.StrictDrift, Severities: o.Config.Rules, Waivers: o.Config.Waivers,
		Checks: o.Config.Checks, ChecksByFlag: o.ChecksByFlag, EditsGiven: len(o.Edits) > 0, HasBase: o.HasBase, Partial: o.Partial,
	}
}

// judge hands the gate what the workers saw, and adds to its result how each finding can be seen again.
func (o Options) judge(entries []*entry) result.Result {
	run, serverVersion := gate.Run{Skipped: o.Skipped, Faults: o.Faults}, ""
	replayArgs := map[string][]string{}
	for _, e := range entries {
		t := gate.Target{Target: e.target, AllReconcilers: e.allReconcilers, Coverage: e.coverage}
		t.Name = e.name
		if e.loadErr != nil {
			t.LoadFailure = e.loadErr.Error()
		}
		for _, j := range e.jobs {
			t.Ran = append(t.Ran, j.Spec.Text)
		}
		for _, j := range slices.Concat(e.jobs, e.further) {
			t.Comparisons = append(t.Comparisons, j.result.Comparisons...)
			if j.err != nil {
				t.Comparisons = append(t.Comparisons, j.NotRun(j.err))
			}
			serverVersion = cmp.Or(serverVersion, j.result.ServerVersion)
		}
		run.Targets, replayArgs[e.name] = append(run.Targets, t), e.target.ReplayArgs
	}
	r := gate.Judge(run, o.policy())
	r.Cluster = &result.Cluster{Pods: string(o.Pods), Version: serverVersion}
	for _, t := range r.Targets {
		for i, f := range t.Findings {
			if f.State != result.Fixed {
				t.Findings[i].Replay = o.replay(replayArgs[t.Name], f)
			}
		}
	}
	return r
}

// replay is the shell command that shows a finding again.
func (o Options) replay(targetArgs []string, f result.Finding) string {
	words := slices.Concat([]string{"driftgate"}, targetArgs)
	if f.Reconciler != "" {
		words = slices.Concat(words, o.ReplayFlags, []string{"--reconciler", f.Reconciler})
	}
	if rule, check, _ := checks.Lookup(f.Rule); check.Name != "" && !rule.AnyCheck {
		words = append(words, "--checks", check.Name)
	}
	return strings.TrimSpace(shellescape.QuoteCommand(words) + " " + f.Variant)
}
