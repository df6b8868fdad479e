package checks

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/pod"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

var missedRollout = rule{applies: upgraded, find: findMissedRollouts, Rule: Rule{
	Name: "missed-rollout", Severity: result.Warning,
	Title: "Config that pods read at start changed, and they were not replaced",
	Why:   "Running pods keep the old config, until some unrelated restart brings in the new one.",
	Mend:  "Put a checksum of the config's data in an annotation on the pod template.",
	More: "It covers env, envFrom, subPath mounts and init containers. A plain mount is updated in place and does not count, " +
		"nor does a workload with an annotation for Reloader or Wave.",
}}

func findMissedRollouts(run *record.Run) []finding {
	var findings []finding
	before, after, unstable := run.Upgrade.Before.Live, run.Upgrade.After.Live, run.Repeat.Unstable()
	for _, ref := range object.Sorted(run.Upgrade.After.Rendered) {
		workload := after[ref]
		if before[ref] == nil || workload == nil || !object.Rolls(workload) || len(object.RestartCauses(before[ref], workload)) > 0 {
			continue
		}
		missed := record.Fields{}
		for _, use := range pod.Reads(workload) {
			changes := use.Changes(before, after).Except(unstable[use.Config]).Except(missed[use.Config])
			if use.AtStart && !lacksKey(workload, use, after) && len(changes) > 0 && !reloads(workload, use.Config) {
				missed[use.Config] = append(missed[use.Config], changes...)
			}
		}
		if len(missed) == 0 {
			continue
		}
		configs := object.Sorted(missed)
		var names []string
		for _, config := range configs {
			names = append(names, config.String())
		}
		findings = append(findings, finding{
			ref: ref, fields: object.Changes{{Path: object.PathOf(append(object.PodTemplatePath(workload), "metadata")...)}},
			shown: missed[configs[0]], shownOf: configs[0],
			message: "The upgrade changes " + some(names) + ", which its pods read only at start, and does not replace them.",
		})
	}
	return findings
}

// lacksKey reports whether a key that the pods cannot do without is gone. Replacing them would make that worse.
func lacksKey(workload *unstructured.Unstructured, read pod.Read, live object.Set) bool {
	return slices.ContainsFunc(pod.Needs(workload), func(need pod.Need) bool {
		return need.Object == read.Config && need.Key == read.Key && !need.MetBy(live[need.Object])
	})
}

// reloads reports whether Reloader or Wave is told to restart the workload when this config changes.
func reloads(workload *unstructured.Unstructured, config object.Ref) bool {
	prefix := strings.ToLower(config.Kind) + ".reloader.stakater.com/"
	for _, path := range [][]string{nil, object.PodTemplatePath(workload)} {
		annotations := object.Map(workload.Object, append(path, "metadata", "annotations")...)
		for _, key := range []string{"reloader.stakater.com/auto", "reloader.stakater.com/search", prefix + "auto", "wave.pusher.com/update-on-config-change"} {
			if annotations[key] == "true" {
				return true
			}
		}
		if slices.Contains(strings.Split(strings.ReplaceAll(object.Text(annotations, prefix+"reload"), " ", ""), ","), config.Name) {
			return true
		}
	}
	return false
}
