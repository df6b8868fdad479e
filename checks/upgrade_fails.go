package checks

import (
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

var upgradeFails = rule{applies: triedUpgrade, find: findFailedUpgrades, skip: skipFailedUpgrades, Rule: Rule{
	Name: "upgrade-fails", Severity: result.Error, Blocks: true,
	Title: "The upgrade from the base to this version fails",
	Why:   "Everyone who runs the base is stopped, perhaps half way.",
	Mend:  "Keep the field as it was, or give the object a new name so that it is replaced. A break that is meant belongs in a major version, with the manual step documented.",
	More: "The finding says what was left half applied, whether a rollback recovers, and whether the failure needs server-side apply. " +
		"In the chart's own repository, a major version bump makes all upgrade rules warn.",
}}

func findFailedUpgrades(run *record.Run) []finding {
	var findings []finding
	upgrade := run.Upgrade
	for _, ref := range upgrade.Failure.Refs() {
		if reporterOf(run, ref, upgrade.Failure.Reason(ref)) != "" {
			continue
		}
		f := failed(ref, upgrade.Failure, describeFailure(upgrade))
		f.shown, f.fix = refusedChanges(upgrade.Step, ref, run.Repeat.Unstable()), upgradeFix(run, ref)
		f.circumstance = renderCircumstance(run, ref, upgrade.Failure)
		findings = append(findings, f)
	}
	return findings
}

func skipFailedUpgrades(run *record.Run) []result.Skip {
	return append(skipSameAsRepeat(run, run.Upgrade.Failure), skipUnfollowedUnits(run)...)
}

func upgradeFix(run *record.Run, ref object.Ref) string {
	refusesValues := renderCircumstance(run, ref, run.Upgrade.Failure) == result.RefusesValues
	switch {
	case refusesValues && !run.Deployed:
		return "Users keep their values when they upgrade, so go on accepting those that the base took. If the break is meant, raise the major version and document the new values."
	case ref == run.Ref():
		return changeWhatIsNamed
	case run.Upgrade.Removal != "":
		return "Keep the release's name, its namespaces and its chart's name as they were, or delete the object before this merges."
	case run.Plain() && object.DataIn(ref.GroupKind) != "":
		return "Keep the field as it was, or add an object with a new name and move the data to it."
	case run.Plain():
		return "Keep the field as it was, or give the object a new name. To have it deleted and created again, annotate it with " + replaceAnnotation(run) + "."
	case run.Deployed:
		return "Keep the field as it was, with a value or a post-render patch, or stay on the earlier version. " +
			"Otherwise follow the chart's upgrade notes, or delete the object before this merges, so that it is created anew."
	}
	return ""
}

func replaceAnnotation(run *record.Run) string {
	if run.Under.Name == spec.ArgoCD {
		return "`argocd.argoproj.io/sync-options: Force=true,Replace=true`"
	}
	return "`kustomize.toolkit.fluxcd.io/force: enabled`"
}

func describeFailure(upgrade *record.Upgrade) string {
	if upgrade.Removal != "" {
		return upgrade.Removal + " That fails."
	}
	sentences := []string{"The upgrade from " + upgrade.From.Label() + " fails."}
	var applied []string
	for _, ref := range object.Sorted(record.Differences(upgrade.Before.Live, upgrade.After.Live)) {
		applied = append(applied, ref.String())
	}
	if len(applied) == 0 {
		sentences = append(sentences, "It changes no object.")
	} else {
		sentences = append(sentences, "It is left half applied: "+some(applied)+" changed.", describeRollback(upgrade))
	}
	if upgrade.WorksClientSide && !upgrade.From.Plain() {
		sentences = append(sentences, "It fails only under server-side apply, which a release first made by Helm 3 does not use.")
	}
	return strings.Join(sentences, " ")
}

func describeRollback(upgrade *record.Upgrade) string {
	switch {
	case upgrade.Rollback == nil:
		return "No rollback was tried across reconcilers."
	case upgrade.Rollback.Failure != nil:
		return "A rollback fails too."
	}
	for _, manifest := range upgrade.Before.Manifests {
		ref, stated := manifest.Ref(), object.Content(manifest.Unstructured)
		changes := object.Diff(upgrade.Before.Live[ref], upgrade.Rollback.Live[ref]).Unordered()
		if !manifest.FromCRDFolder() && slices.ContainsFunc(changes, func(c object.Change) bool { return c.Path.In(stated) != nil }) {
			return "A rollback succeeds, but does not restore " + ref.String() + "."
		}
	}
	return "A rollback recovers."
}
