// Package checks lists driftgate's checks, and holds the rules that judge what their experiments recorded.
//
// A rule is a pure function of a record, in a file of its own, and one name in All. It needs no cluster.
package checks

import (
	"context"
	"slices"

	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/unit"
)

// The names of the checks.
const (
	Install   = "install"
	Drift     = "drift"
	Rollout   = "rollout"
	Uninstall = "uninstall"
	Upgrade   = "upgrade"
	Version   = "version"
)

// Check is some experiments, and the rules that read their records.
type Check struct {
	Name  string
	Rules []Rule
	// NeedsBase says that it compares with the version that the chart replaces.
	NeedsBase bool
	// Run adds the records that the rules need. An error means that it could not run.
	Run func(context.Context, Experiments, *record.Run) error
	// Inspect takes the place of Run in a check that needs no cluster and no reconciler.
	Inspect func(unit.Target) []result.Finding

	rules []rule
	// ran reports whether a run has the record of the check's last experiment.
	ran func(*record.Run) bool
}

// Experiments run on one revision under one reconciler.
type Experiments interface {
	Install(context.Context) (*record.Install, error)
	Drift(context.Context) (*record.Drift, error)
	Repeat(context.Context) (*record.Repeat, error)
	Rollout(context.Context) (*record.Rollout, error)
	Uninstall(context.Context) (*record.Uninstall, error)
	Upgrade(context.Context) (*record.Upgrade, error)
}

// All is in the order of running. Install comes first, and runs even when not asked for,
// since the others need a release; uninstall ends that release, and upgrade starts from the base.
var All = []Check{
	Check{Name: Install, Run: runInstall, ran: hasInstall}.with(installFails, neverInSync, podCannotStart, brokenReference),
	Check{Name: Drift, Run: runDrift, ran: hasDrift}.with(driftStuck, driftSurvives, autoscalerFight, finalizerLost),
	Check{Name: Rollout, Run: runRollout, ran: hasRollout}.with(unstableRender, versionRollout, versionBreaksUpgrade, unrelatedRollout),
	Check{Name: Uninstall, Run: runUninstall, ran: hasUninstall}.with(leftovers, uninstallHangs),
	Check{Name: Upgrade, NeedsBase: true, Run: runUpgrade, ran: triedUpgrade}.with(upgradeFails, upgradeDiverges, upgradeDeletesData, missedRollout, replicasReset, crdBreaks, rollbackFails, valueIgnored),
	{Name: Version, NeedsBase: true, Inspect: inspectVersion, Rules: []Rule{versionNotBumped}},
}

func (c Check) with(rules ...rule) Check {
	c.rules = rules
	for _, r := range rules {
		c.Rules = append(c.Rules, r.Rule)
	}
	return c
}

func runInstall(ctx context.Context, e Experiments, run *record.Run) (err error) {
	run.Install, err = e.Install(ctx)
	return err
}

func runDrift(ctx context.Context, e Experiments, run *record.Run) (err error) {
	run.Drift, err = e.Drift(ctx)
	return err
}

func runRollout(ctx context.Context, e Experiments, run *record.Run) (err error) {
	run.Repeat, err = e.Repeat(ctx)
	if err != nil {
		return err
	}
	run.Rollout, err = e.Rollout(ctx)
	return err
}

func runUninstall(ctx context.Context, e Experiments, run *record.Run) (err error) {
	run.Uninstall, err = e.Uninstall(ctx)
	return err
}

func runUpgrade(ctx context.Context, e Experiments, run *record.Run) (err error) {
	if run.Installed() {
		run.Repeat, err = e.Repeat(ctx)
		if err != nil {
			return err
		}
	}
	run.Upgrade, err = e.Upgrade(ctx)
	return err
}

// Names returns the names of the checks.
func Names() []string {
	var names []string
	for _, check := range All {
		names = append(names, check.Name)
	}
	return names
}

// RuleNames returns the names of all rules, check by check.
func RuleNames() []string {
	var names []string
	for _, check := range All {
		for _, rule := range check.Rules {
			names = append(names, rule.Name)
		}
	}
	return append(names, uncheckedChange.Name)
}

// Lookup returns a rule and the check that it belongs to. That is the zero Check for unchecked-change, which any can lead to.
func Lookup(name string) (Rule, Check, bool) {
	for _, check := range All {
		i := slices.IndexFunc(check.Rules, func(rule Rule) bool { return rule.Name == name })
		if i >= 0 {
			return check.Rules[i], check, true
		}
	}
	if name == uncheckedChange.Name {
		return uncheckedChange, Check{}, true
	}
	return Rule{}, Check{}, false
}
