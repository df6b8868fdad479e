package checks

import (
	"regexp"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

var installFails = rule{applies: hasInstall, find: findInstallFailures, Rule: Rule{
	Name: result.InstallFails, Severity: result.Error, Blocks: true, Local: true,
	Title: "It does not render, or the reconciler cannot install it",
	Why:   "Nobody who uses this reconciler can install it.",
	Mend:  changeWhatIsNamed,
	More: "Server-side apply (Helm 4, Flux, and Argo CD with ServerSideApply=true) refuses unknown fields and repeated list keys, " +
		"which Helm 3 lets through. A chart that requires values and was given none gets placeholders; if those do not do, the run exits 3. " +
		"It also covers an object of Flux's or Argo CD's own that the API server or its controller would refuse.",
}}

func findInstallFailures(run *record.Run) []finding {
	failure := run.Install.Failure
	if lacksValues(run) != nil {
		return nil
	}
	var findings []finding
	for _, ref := range failure.Refs() {
		f := failed(ref, failure, "The install fails.")
		f.circumstance = renderCircumstance(run, ref, failure)
		findings = append(findings, f)
	}
	return findings
}

// renderCircumstance tells a chart that refuses its values from one that breaks on them.
func renderCircumstance(run *record.Run, ref object.Ref, failure *record.Failure) result.Circumstance {
	switch {
	case ref != run.Ref():
		return ""
	case demandsValues.MatchString(failure.Text):
		return result.RefusesValues
	case failure.Unrendered:
		return result.DoesNotRender
	}
	return ""
}

// notInstalled says why a check has no release to work on.
func notInstalled(run *record.Run, check string) []result.Skip {
	if skip := lacksValues(run); skip != nil {
		return []result.Skip{*skip}
	}
	if check == Install {
		return nil
	}
	return []result.Skip{{Cause: result.HasOwnFinding, Rule: result.InstallFails, Check: check, Reason: "it does not install"}}
}

// demandsValues matches the errors of required, fail and a values schema.
var demandsValues = regexp.MustCompile(`execution error at \(|values don't meet the specifications`)

const giveValues = "pass some with --values, or add ci/*-values.yaml to the chart"

// lacksValues returns a skip if the release was not installed for want of values, which is no fault of the chart.
func lacksValues(run *record.Run) *result.Skip {
	failure := run.Install.Failure
	switch {
	case run.Installed():
	case failure == nil && run.Plain():
	case failure == nil:
		return &result.Skip{Cause: result.NeedsValues, Reason: "the chart renders no objects with these values: " + giveValues}
	case len(run.Guessed) > 0 && !slices.ContainsFunc(failure.Refs(), func(ref object.Ref) bool { return !run.Guesses(ref) }):
		return &result.Skip{Cause: result.ValuesUnknown, Reason: "it does not install with placeholders for its variables, which flux.variables replaces: " + failure.Summary()}
	case run.ValuesUnknown && !strings.Contains(failure.Text, "parse error at ("):
		return &result.Skip{Cause: result.ValuesUnknown, Reason: "the chart does not install without the values that cannot be read: " + failure.Summary()}
	case len(run.Placeholders) > 0 && (demandsValues.MatchString(failure.Text) || quotesAny(failure.Text, run.Placeholders)):
		return &result.Skip{Cause: result.NeedsValues, Reason: "the chart does not install with placeholders for the values that it requires: " + giveValues + " (" + failure.Summary() + ")"}
	case !run.HasValues && demandsValues.MatchString(failure.Text):
		return &result.Skip{Cause: result.NeedsValues, Reason: "the chart needs values and was given none: " + giveValues + " (" + failure.Reason(run.Ref()) + ")"}
	}
	return nil
}

func quotesAny(text string, values []string) bool {
	return slices.ContainsFunc(values, func(value string) bool { return strings.Contains(text, value) })
}
