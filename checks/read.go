package checks

import (
	"slices"

	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

// Reading is what the rules make of one run. It holds no Secret value, and nothing in it has been weighed.
type Reading struct {
	// Checks are those that ran, and Rules those that had the records they need.
	Checks, Rules []string
	Installed     bool
	Findings      []result.Raised
	Skips         []result.Skip
	Trials        []result.Trial
	Spared        result.Spared
	Change        *result.Change
	Notes         []string
	// Waivers are those that the release's objects carry as annotations.
	Waivers []result.ObjectWaiver
}

// Read applies the rules of these checks to a run. Where one skips something for a fault
// that another check reports, that finding comes along, whichever checks were asked for.
func Read(run *record.Run, asked []string, p Presenter) Reading {
	reading := Reading{Installed: run.Installed(), Notes: notes(run), Trials: trials(run, p), Change: describeChange(run, p)}
	if run.Drift != nil {
		reading.Spared = run.Drift.Spared
	}
	asked, reading.Spared.Unaffected = needed(asked, run), run.Unaffected()
	for _, check := range All {
		if !slices.Contains(asked, check.Name) || check.Run == nil {
			continue
		}
		if check.ran(run) {
			reading.Checks = append(reading.Checks, check.Name)
		}
		reading.Skips = append(reading.Skips, check.skips(run)...)
	}
	for _, check := range All {
		for _, r := range check.rules {
			if !r.applies(run) {
				continue
			}
			reading.Rules = append(reading.Rules, r.Name)
			for _, f := range r.find(run) {
				if f.reportedBy(asked, check.Name) || explainsSkip(r.Name, f, reading.Skips) {
					reading.Findings = append(reading.Findings, p.raise(run, r.Rule, f))
				}
			}
		}
	}
	for i := range reading.Skips {
		reading.Skips[i].Reason = p.Secrets.Scrub(reading.Skips[i].Reason)
	}
	waivers, invalid := annotatedWaivers(run)
	reading.Waivers, reading.Notes = waivers, append(reading.Notes, invalid...)
	reading.maskNames(p.Secrets)
	return reading
}

// skips returns what the check could not judge.
func (c Check) skips(run *record.Run) []result.Skip {
	upgradedAnyway := c.Name == Upgrade && run.Upgrade != nil
	if run.Install != nil && !run.Installed() && !upgradedAnyway {
		return notInstalled(run, c.Name)
	}
	var skips []result.Skip
	if c.Name == Upgrade && run.Upgrade != nil && !run.Upgrade.Attempted() {
		skips = append(skips, result.Skip{Cause: result.BaseBroken, Reason: "the base does not install: " + run.Upgrade.BaseFailure.Summary()})
	}
	for _, r := range c.rules {
		if r.skip != nil && r.applies(run) {
			skips = append(skips, r.skip(run)...)
		}
	}
	for i := range skips {
		skips[i].Check = c.Name
	}
	return skips
}

func explainsSkip(rule string, f finding, skips []result.Skip) bool {
	return slices.ContainsFunc(skips, func(s result.Skip) bool {
		return s.Rule == rule && (s.Object == "" || s.Object == f.ref.String() && s.Namespace == f.ref.Namespace)
	})
}
