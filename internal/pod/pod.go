// Package pod says which pod a workload's controller would make, and what that pod needs in order to start.
// It does no I/O.
package pod

import (
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/driftgate/driftgate/internal/object"
)

// Kinds are those whose pods this package can foresee.
var Kinds = []schema.GroupKind{
	object.DeploymentKind, object.StatefulSetKind, {Group: "apps", Kind: "DaemonSet"}, {Group: "apps", Kind: "ReplicaSet"},
	{Kind: "ReplicationController"}, object.JobKind, object.CronJobKind, object.PodKind,
}

// ownerUID is in the owner reference of each pod that this package makes, and of no real pod.
const ownerUID types.UID = "driftgate-dry-run"

// These stand for what controllers make up. They have the usual length, since a label that holds one can get too long.
const (
	revisionHash = "bcdfghjklm"
	scheduledAt  = "29000000"
	randomSuffix = "bcdfg"
)

// Count returns how many pods of the workload run at once: none if it is scaled to zero, paused,
// suspended or not of a known kind. A DaemonSet counts as one.
func Count(workload *unstructured.Unstructured) int64 {
	spec := object.Map(workload.Object, "spec")
	if !slices.Contains(Kinds, object.RefOf(workload).GroupKind) || specOf(workload) == nil || spec["paused"] == true || spec["suspend"] == true {
		return 0
	}
	if replicas, stated := object.Replicas(workload); stated {
		return replicas
	}
	return 1
}

// Awaited reports whether a reconciler that waits for the workload's health waits for a pod.
func Awaited(workload *unstructured.Unstructured) bool {
	return Count(workload) > 0 && object.RefOf(workload).GroupKind != object.CronJobKind
}

// Of returns the first pod that the workload's controller would make; nil if it has no pod template.
func Of(workload *unstructured.Unstructured) *unstructured.Unstructured { return Nth(workload, 0) }

// Nth is Of for a later pod. Only a StatefulSet's pods differ from each other.
func Nth(workload *unstructured.Unstructured, n int64) *unstructured.Unstructured {
	ref := object.RefOf(workload)
	if ref.GroupKind == object.PodKind {
		return workload.DeepCopy()
	}
	path := object.PodTemplatePath(workload)
	if path == nil {
		return nil
	}
	template := runtime.DeepCopyJSON(object.Map(workload.Object, path...))
	metadata := map[string]any{}
	for _, field := range []string{"labels", "annotations", "finalizers"} {
		if value := object.Map(template, "metadata")[field]; value != nil {
			metadata[field] = value
		}
	}
	pod := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}}
	pod.SetNamespace(ref.Namespace)

	owner := metav1.OwnerReference{APIVersion: workload.GetAPIVersion(), Kind: ref.Kind, Name: ref.Name, UID: ownerUID, Controller: new(true)}
	switch ref.GroupKind {
	case object.DeploymentKind:
		owner.Kind, owner.Name = "ReplicaSet", ref.Name+"-"+revisionHash
		object.SetMetadata(pod, "labels", appsv1.DefaultDeploymentUniqueLabelKey, revisionHash)
	case object.CronJobKind:
		owner.Kind, owner.Name = object.JobKind.Kind, ref.Name+"-"+scheduledAt
	}
	if owner.Kind == object.JobKind.Kind && object.Map(workload.Object, "spec")["manualSelector"] != true {
		object.SetMetadata(pod, "labels", batchv1.JobNameLabel, owner.Name)
		object.SetMetadata(pod, "labels", "job-name", owner.Name)
	}
	pod.SetOwnerReferences([]metav1.OwnerReference{owner})
	pod.SetName(generatedName(owner.Name + "-"))
	if ref.GroupKind == object.StatefulSetKind {
		giveIdentity(pod, workload, n)
	}
	return pod
}

// generatedName cuts the prefix as the API server does.
func generatedName(prefix string) string {
	const longest = 63 - len(randomSuffix)
	return prefix[:min(len(prefix), longest)] + randomSuffix
}

// giveIdentity adds the name, labels and volumes that a StatefulSet gives its nth pod.
func giveIdentity(pod, set *unstructured.Unstructured, n int64) {
	first, _, _ := unstructured.NestedInt64(set.Object, "spec", "ordinals", "start")
	ordinal := strconv.FormatInt(first+n, 10)
	name := set.GetName() + "-" + ordinal
	pod.SetName(name)
	object.SetMetadata(pod, "labels", appsv1.StatefulSetPodNameLabel, name)
	object.SetMetadata(pod, "labels", appsv1.PodIndexLabel, ordinal)
	object.SetMetadata(pod, "labels", appsv1.StatefulSetRevisionLabel, set.GetName()+"-"+revisionHash)

	spec := object.Map(pod.Object, "spec")
	spec["hostname"], spec["subdomain"] = name, object.Text(set.Object, "spec", "serviceName")
	var volumes []any
	templates := claimTemplates(set)
	for _, template := range templates {
		volumes = append(volumes, map[string]any{"name": template, "persistentVolumeClaim": map[string]any{"claimName": template + "-" + name}})
	}
	for _, volume := range object.Items(spec, "volumes") {
		if !slices.Contains(templates, object.Text(volume, "name")) {
			volumes = append(volumes, volume)
		}
	}
	spec["volumes"] = volumes
}

// claimTemplates returns the names of a StatefulSet's volumeClaimTemplates, each once.
func claimTemplates(workload *unstructured.Unstructured) []string {
	var names []string
	for _, template := range object.Items(workload.Object, "spec", "volumeClaimTemplates") {
		names = append(names, object.Text(template, "metadata", "name"))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// specPath returns where a workload or a bare Pod keeps its pod's spec; nil if it has none.
func specPath(workload *unstructured.Unstructured) []string {
	if object.RefOf(workload).GroupKind == object.PodKind {
		return []string{"spec"}
	}
	if path := object.PodTemplatePath(workload); path != nil {
		return append(path, "spec")
	}
	return nil
}

func specOf(workload *unstructured.Unstructured) map[string]any {
	path := specPath(workload)
	if path == nil {
		return nil
	}
	return object.Map(workload.Object, path...)
}
