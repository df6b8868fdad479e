package checks

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/result"
)

var missedRollout = Rule{
	Name: "missed-rollout", Severity: result.Warning,
	Title: "Config that pods read at start changed, and they were not replaced",
	Why:   "Running pods keep the old config, until some unrelated restart brings in the new one.",
	Mend:  "Put a checksum of the config's data in an annotation on the pod template.",
	More: "It covers env, envFrom, subPath mounts and init containers. A plain mount is updated in place and does not count, " +
		"nor does a workload with an annotation for Reloader or Wave.",
}

var replicasReset = Rule{
	Name: "replicas-reset", Severity: result.Warning,
	Title: "The upgrade dropped replicas, and the workload fell to one pod",
	Why:   "One pod takes all the load, until an autoscaler or a person scales the workload up again.",
	Mend:  "Keep replicas in this release, and drop it once the autoscaler has scaled the workload and owns the field. Or upgrade at a quiet time.",
}

func (p *passage) findMissedRollouts() {
	for _, ref := range object.Sorted(p.after.Rendered) {
		before, workload := p.before.Live[ref], p.after.Live[ref]
		if before == nil || workload == nil || !object.Rolls(workload) || len(object.RestartCauses(before, workload)) > 0 {
			continue
		}
		var configs, diffs []string
		for _, use := range configUses(workload) {
			changes := use.changes(p.before.Live, p.after.Live).Except(p.Unstable[use.config])
			if use.atStart && len(changes) > 0 && !reloads(workload, use.config) {
				configs, diffs = append(configs, use.config.String()), append(diffs, p.Excerpt(use.config, changes))
			}
		}
		if len(configs) > 0 {
			slices.Sort(configs)
			f := missedRollout.finding(fmt.Sprintf("The upgrade changes %s, which its pods read only at start, and does not replace them.", some(slices.Compact(configs))))
			f.Diff = slices.Min(diffs)
			p.Find(ref, object.Changes{{Path: object.PathOf(append(object.PodTemplatePath(workload), "metadata")...)}}, f)
		}
	}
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

func (p *passage) findResetReplicas() {
	for _, ref := range object.Sorted(p.after.Rendered) {
		if p.before.Live[ref] == nil || p.after.Live[ref] == nil {
			continue
		}
		was, _ := object.Replicas(p.before.Live[ref])
		is, _ := object.Replicas(p.after.Live[ref])
		if _, stated := object.Replicas(p.after.Rendered[ref]); !stated && was > 1 && is == 1 {
			f := replicasReset.finding(fmt.Sprintf("The template no longer states replicas, so the upgrade takes it from %d pods to one.", was))
			f.Diff = p.Excerpt(ref, object.Changes{{Path: replicasField[0].Path, Old: was, New: is}})
			p.Find(ref, replicasField, f)
		}
	}
}
