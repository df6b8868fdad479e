package checks

import (
	"regexp"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

var versionRollout = rule{applies: hasRollout, find: findVersionRollouts, Rule: Rule{
	Name: "version-rollout", Severity: result.Error,
	Title: "Only the chart's version changed, and a workload replaced its pods",
	Why:   "Every release of the chart redeploys this workload, even one that changes nothing in it.",
	Mend:  "Keep the chart's version out of the pod template; it does no harm on the workload's own metadata." + restartsOnce,
	More: "The usual causes are the helm.sh/chart label, which helm create puts on pods, and a checksum over a whole ConfigMap, labels included. " +
		"Under Flux with a Git or OCI source, each commit or digest gives the chart a new version.",
}}

func findVersionRollouts(run *record.Run) []finding {
	var findings []finding
	unstable, unstableFindings := run.Repeat.Unstable(), findUnstableRenders(run)
	for _, step := range run.Rollout.Versions {
		for _, ref := range object.Sorted(step.After.Live) {
			var f finding
			causes := object.RestartCauses(step.Before.Live[ref], step.After.Live[ref]).Except(unstable[ref])
			switch {
			case len(causes) > 0 && !hasFinding(findings, ref):
				f = restarted(run, ref, causes)
			case takesAnothersPlace(step.Step, ref) && !nameIsTold(ref, findings, unstableFindings):
				f = finding{
					ref: ref, name: versionless(ref), fix: "Keep the chart's version out of the workload's name." + restartsOnce,
					message: "A new chart version alone gives it another name, so it is deleted and created anew.",
				}
			default:
				continue
			}
			if step.Supposed {
				f.circumstance = result.NeedsRevisionSuffix
			}
			findings = append(findings, f)
		}
	}
	return findings
}

var checksum = regexp.MustCompile(`^[0-9a-f]{8,}$`)

func restarted(run *record.Run, ref object.Ref, causes object.Changes) finding {
	f := finding{ref: ref, fields: causes, shown: causes, message: "A new chart version alone replaces its pods, because it changes " + fieldsOf(causes) + "."}
	if run.Under.Source.TracksRevisions() {
		f.message += " Flux gives the chart a new version for each commit or digest, so one changed image tag rolls everything that carries the version."
	}
	first := causes[0]
	value, _ := first.New.(string)
	switch {
	case checksum.MatchString(value):
		f.fix = "Hash the objects without their metadata, whose labels hold the version." + restartsOnce
	case first.Path.Last() == "image":
		f.fix = "Take the image tag from .Chart.AppVersion or from a value, not from .Chart.Version."
	}
	return f
}

// takesAnothersPlace reports whether a step made a workload, and dropped another of its kind.
func takesAnothersPlace(step record.Step, ref object.Ref) bool {
	return step.Before.Rendered[ref] == nil && object.Rolls(step.After.Live[ref]) &&
		slices.ContainsFunc(object.Sorted(step.Before.Live), func(old object.Ref) bool {
			return old.GroupKind == ref.GroupKind && step.After.Rendered[old] == nil
		})
}

// nameIsTold reports whether a finding already says that the workload's name changes.
func nameIsTold(ref object.Ref, own, unstable []finding) bool {
	return slices.ContainsFunc(own, func(f finding) bool { return f.name == versionless(ref) }) ||
		slices.ContainsFunc(unstable, func(f finding) bool {
			return f.name != "" && strings.HasPrefix(ref.String(), strings.TrimSuffix(f.name, "*"))
		})
}

var versionInName = regexp.MustCompile(`v?\d+[-.]\d+[-.]\d+.*|[^-]*$`)

// versionless is the part of a name that the next version will have too: what comes before a version, or else before the last word.
func versionless(ref object.Ref) string {
	return ref.Kind + "/" + ref.Name[:versionInName.FindStringIndex(ref.Name)[0]] + "*"
}
