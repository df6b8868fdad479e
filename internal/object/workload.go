package object

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// PodTemplatePath returns where an object keeps its pod template, or nil if it has none.
// Custom workloads, such as an Argo Rollout, count when they keep it where a Deployment does.
func PodTemplatePath(obj *unstructured.Unstructured) []string {
	for _, path := range [][]string{{"spec", "template"}, {"spec", "jobTemplate", "spec", "template"}} {
		if _, found, _ := unstructured.NestedFieldNoCopy(obj.Object, append(slices.Clip(path), "spec", "containers")...); found {
			return path
		}
	}
	return nil
}

// PodSpec returns the spec in an object's pod template; nil if it has none.
func PodSpec(obj *unstructured.Unstructured) map[string]any {
	path := PodTemplatePath(obj)
	if path == nil {
		return nil
	}
	return Map(obj.Object, append(path, "spec")...)
}

// Containers returns the init containers and containers of an object's pod template.
func Containers(obj *unstructured.Unstructured) []map[string]any {
	spec := PodSpec(obj)
	return append(Items(spec, "initContainers"), Items(spec, "containers")...)
}

// Replicas returns spec.replicas, and whether it is set.
func Replicas(obj *unstructured.Unstructured) (int64, bool) {
	replicas, found, _ := unstructured.NestedInt64(obj.Object, "spec", "replicas")
	return replicas, found
}

// Rolls reports whether the object replaces running pods when its pod template changes.
// A Job, a CronJob and a ReplicaSet do not, nor does a workload that is paused, empty or OnDelete.
func Rolls(obj *unstructured.Unstructured) bool {
	switch obj.GetKind() {
	case "Deployment", "StatefulSet", "DaemonSet", "Rollout", "DeploymentConfig", "CloneSet":
	default:
		return false
	}
	replicas, scales := Replicas(obj)
	partition, _, _ := unstructured.NestedInt64(obj.Object, "spec", "updateStrategy", "rollingUpdate", "partition")
	paused, _, _ := unstructured.NestedBool(obj.Object, "spec", "paused")
	return PodTemplatePath(obj) != nil && !paused && (!scales || replicas > partition) &&
		Text(obj.Object, "spec", "updateStrategy", "type") != "OnDelete"
}

// RestartCauses returns the changes between two states of an object that replace its pods.
func RestartCauses(before, after *unstructured.Unstructured) Changes {
	if before == nil || after == nil || !Rolls(after) {
		return nil
	}
	template := PathOf(PodTemplatePath(after)...)
	return Diff(before, after).Where(func(c Change) bool { return c.Path.Within(template) })
}
