package checks

import (
	"regexp"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

const versionBreaksUpgradeName = "version-breaks-upgrade"

var versionBreaksUpgrade = rule{applies: hasRepeat, find: findBrokenUpgrades, skip: skipBrokenUpgrades, Rule: Rule{
	Name: versionBreaksUpgradeName, Severity: result.Error, Blocks: true, Local: true,
	Title: "Only the chart's version changed, and the upgrade failed",
	Why:   "Whoever installs this version cannot upgrade to the next one.",
	Mend:  "Keep the chart's version out of selectors, volumeClaimTemplates, Job templates and other fields that cannot change.",
	More: "It also covers an upgrade that fails with nothing changed at all. " +
		"Under Flux the version is also given a suffix of + and 12 hex digits, as a Git or OCI source does, which no label may hold. " +
		"With no source in the SPEC, a finding that needs the suffix is a warning.",
}}

var invalidForPlus = regexp.MustCompile(`Invalid value: "[^"]*\+[0-9a-f]{12}`)

func findBrokenUpgrades(run *record.Run) []finding {
	var findings []finding
	always := run.Repeat.Failure()
	for _, ref := range always.Refs() {
		if reporterOf(run, ref, always.Reason(ref)) == versionBreaksUpgradeName {
			f := failed(ref, always, "The upgrade fails even with nothing changed at all.")
			f.fix, f.circumstance = alwaysFailsFix(run, ref, f.detail), result.EveryUpgradeFails
			findings = append(findings, f)
		}
	}
	if run.Rollout == nil {
		return findings
	}
	for _, step := range run.Rollout.Versions {
		for _, ref := range step.Failure.Refs() {
			if reporterOf(run, ref, step.Failure.Reason(ref)) == "" && !hasFinding(findings, ref) {
				findings = append(findings, brokenByVersion(run, step, ref))
			}
		}
	}
	return findings
}

func brokenByVersion(run *record.Run, step record.VersionStep, ref object.Ref) finding {
	f := failed(ref, step.Failure, "With nothing changed but the chart's version, the upgrade fails.")
	f.shown = refusedChanges(step.Step, ref, run.Repeat.Unstable())
	// A name with the version in it would make the finding a new one at every release.
	f.name = strings.ReplaceAll(ref.String(), step.Version, "*")
	if invalidForPlus.MatchString(f.detail) {
		f.fix = "Pass the version through `replace \"+\" \"_\"` wherever it goes in a label or a name."
	}
	if step.Supposed {
		f.circumstance = result.NeedsRevisionSuffix
	}
	return f
}

func alwaysFailsFix(run *record.Run, ref object.Ref, reason string) string {
	switch {
	case run.Install.Controls[ref].Aggregated:
		return leaveRulesOut
	case strings.Contains(reason, "already exists"):
		return "Add `before-hook-creation` to the hook's `helm.sh/hook-delete-policy`."
	case run.Under.Replace:
		return "This object cannot be replaced whole: upgrade without force."
	}
	return changeWhatIsNamed
}

func skipBrokenUpgrades(run *record.Run) []result.Skip {
	skips := skipSameAsRepeat(run, run.Repeat.Failure())
	return slices.DeleteFunc(skips, func(s result.Skip) bool { return s.Rule == versionBreaksUpgradeName })
}

// reporterOf names the rule that reports an object's failed upgrade, if one with nothing changed fails in the same way.
func reporterOf(run *record.Run, ref object.Ref, reason string) string {
	always := run.Repeat.Failure().Reason(ref)
	if !sameCause(reason, always) {
		return ""
	}
	step, control := run.Repeat.Second, run.Install.Controls[ref]
	switch {
	case len(object.Diff(step.Before.Rendered[ref], step.After.Rendered[ref])) > 0:
		return unstableRenderName
	case run.Under.Compares() && !control.InSync() && sameCause(always, control.Reason):
		return neverInSyncName
	}
	return versionBreaksUpgradeName
}

// skipSameAsRepeat lists the objects of a failure that fail with nothing changed too.
func skipSameAsRepeat(run *record.Run, failure *record.Failure) []result.Skip {
	var skips []result.Skip
	for _, ref := range failure.Refs() {
		reporter := reporterOf(run, ref, failure.Reason(ref))
		if reporter != "" {
			skips = append(skips, explainedBy(reporter, ref, "its upgrade fails in the same way with nothing changed"))
		}
	}
	return skips
}
