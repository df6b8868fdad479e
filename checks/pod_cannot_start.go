package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/pod"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

var podCannotStart = rule{applies: simulatedPods, find: findStuckPods, Rule: Rule{
	Name: "pod-cannot-start", Severity: result.Error, Blocks: true, AnyCheck: true,
	Title: "The API server refuses a workload's or a hook's pod, or the kubelet would not start it",
	Why:   "Every object applies, and then the pod never runs. If the reconciler waits for it, the release times out.",
	Mend:  "Make what the pod needs before the pod, or change the pod.",
	More: "A dry run covers accounts, Pod Security, LimitRange, quota, priority and runtime classes, and admission policies. " +
		"ConfigMaps, Secrets, their keys and PersistentVolumeClaims are read at the moment that the pod would start. " +
		"What no version of the release makes is assumed to be there, and a note names it.",
}}

func simulatedPods(run *record.Run) bool { return run.Install != nil && !run.RealPods }

// occasion is one action of the reconciler, with what its pods met.
type occasion struct {
	// action completes "In ...".
	action string
	// checks are those that run it.
	checks       []string
	circumstance result.Circumstance
	starts       []pod.Start
}

func occasions(run *record.Run) []occasion {
	all := []occasion{{"a fresh install", []string{Install}, "", run.Install.Pods}}
	if run.Repeat != nil {
		starts := run.Repeat.First.After.Pods
		if run.Repeat.Second != nil {
			starts = slices.Concat(starts, run.Repeat.Second.After.Pods)
		}
		all = append(all, occasion{"an upgrade with nothing changed", []string{Rollout, Upgrade}, result.EveryUpgradeFails, starts})
	}
	if run.Upgrade.Attempted() {
		all = append(all, occasion{"the upgrade from " + run.Upgrade.From.Label(), []string{Upgrade}, result.OnlyFromBase, run.Upgrade.After.Pods})
	}
	if run.Uninstall != nil {
		all = append(all, occasion{"the removal of the release", []string{Uninstall}, "", run.Uninstall.Pods})
	}
	return all
}

// moments has first what holds when all is over, since that does not depend on who waited for it.
var moments = []pod.Moment{pod.Afterwards, pod.WhileAwaited, pod.AsHook}

// findStuckPods tells each cause once, for the first occasion that shows it.
func findStuckPods(run *record.Run) []finding {
	var findings []finding
	installed := run.Install.Objects()
	for _, o := range occasions(run) {
		starts := slices.Clone(o.starts)
		slices.SortStableFunc(starts, func(a, b pod.Start) int { return slices.Index(moments, a.Moment) - slices.Index(moments, b.Moment) })
		for _, start := range starts {
			told := func(cause string) bool {
				i := slices.IndexFunc(findings, func(f finding) bool {
					renamed := installed[start.Workload] == nil && f.ref.GroupKind == start.Workload.GroupKind
					return (f.ref == start.Workload || renamed) && slices.Contains(f.causes, cause)
				})
				if i >= 0 {
					findings[i].seenBy = slices.Concat(findings[i].seenBy, o.checks)
				}
				return i >= 0
			}
			start.Missing = slices.DeleteFunc(start.Faults(), func(m pod.Missing) bool { return told(m.String()) })
			if start.Refusal != "" && told(letters(start.Refusal)) {
				start.Refusal = ""
			}
			if start.Fails() {
				findings = append(findings, stuckPod(o, start))
			}
		}
	}
	return findings
}

func stuckPod(o occasion, start pod.Start) finding {
	f := finding{ref: start.Workload, detail: start.Refusal, seenBy: o.checks, circumstance: o.circumstance, ownCauses: true}
	var reasons []string
	for _, missing := range start.Missing {
		reasons = append(reasons, fmt.Sprintf(whyMissing[missing.Cause], missing))
		f.fields, f.causes = append(f.fields, object.Change{Path: missing.Field}), append(f.causes, missing.String())
	}
	if start.Refusal != "" {
		reasons, f.causes = append(reasons, "the API server refuses it"), append(f.causes, letters(start.Refusal))
	}
	f.message = fmt.Sprintf(whenStuck[start.Moment], o.action, some(reasons))
	f.fix = stuckPodFix(start)
	return f
}

var (
	whenStuck = map[pod.Moment]string{
		pod.AsHook:       "In %s, the hook never finishes. Its pod cannot start: %s.",
		pod.WhileAwaited: "In %s, the reconciler waits for it for ever. Its pods cannot start: %s.",
		pod.Afterwards:   "After %s, its pods cannot start: %s.",
	}
	whyMissing = map[pod.Cause]string{
		pod.OutOfOrder: "%s is not there at that moment",
		pod.Dropped:    "the change takes away %s",
		pod.NoSuchKey:  "there is no %s",
	}
)

func stuckPodFix(start pod.Start) string {
	switch {
	case len(start.Missing) == 0:
		return "Change the pod template so that it is admitted."
	case start.Missing[0].Cause != pod.OutOfOrder:
		return "Point the pod at what is made now, make it again, or mark the reference optional."
	case start.Moment == pod.AsHook:
		return "Give the hook its own copy of what it needs, as a hook of the same events with a lower weight or wave. Or run it when the release's objects are there."
	case start.Moment == pod.WhileAwaited:
		return "Make what it needs in the same wave or an earlier one, and not in a post hook."
	}
	return "Make what it needs an ordinary object of the release, and not a hook that is deleted or does not run. " +
		"If installs already have the hook's object, use a new name: Helm does not adopt it."
}

// assumedNote names what the pods of a fresh install need and others must supply; empty if there is nothing.
func assumedNote(run *record.Run) string {
	var names []string
	for _, start := range run.Install.Pods {
		for _, missing := range start.Missing {
			if missing.Cause == pod.Elsewhere {
				names = append(names, missing.Object.String())
			}
		}
	}
	if len(names) == 0 {
		return ""
	}
	slices.Sort(names)
	return "Its pods need what the user, an operator or a hook must supply, which was assumed to be there: " + strings.Join(slices.Compact(names), ", ") + "."
}
