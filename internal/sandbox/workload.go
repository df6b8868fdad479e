package sandbox

import (
	"cmp"
	"regexp"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/storage/names"

	"github.com/driftgate/driftgate/internal/object"
)

// workload is an object that a controller may make pods for.
type workload struct {
	kind, namespace string
	// generateName counts only if there is no name.
	name, generateName string
}

// workloadKinds are Kubernetes' own, by the resource that a request names.
var workloadKinds = map[schema.GroupResource]string{
	{Resource: "replicationcontrollers"}:      "ReplicationController",
	{Group: "apps", Resource: "deployments"}:  "Deployment",
	{Group: "apps", Resource: "replicasets"}:  "ReplicaSet",
	{Group: "apps", Resource: "statefulsets"}: "StatefulSet",
	{Group: "apps", Resource: "daemonsets"}:   "DaemonSet",
	{Group: "batch", Resource: "jobs"}:        "Job",
	{Group: "batch", Resource: "cronjobs"}:    "CronJob",
}

// workloadAt returns the workload that a write could store. Any custom resource may be one, to its operator.
func workloadAt(subject Item, body []byte) (_ workload, ok bool) {
	kind := workloadKinds[subject.GroupResource()]
	if subject.Namespace == "" || kind == "" && !Custom(schema.GroupKind{Group: subject.Group}) {
		return workload{}, false
	}
	written := headerIn(body)
	// Only a patch has no kind, and it cannot make an object.
	kind = cmp.Or(kind, written.Kind)
	return workload{kind, subject.Namespace, subject.Name, written.Metadata.GenerateName}, kind != ""
}

func workloadsIn(manifests []object.Manifest) []workload {
	var found []workload
	for _, manifest := range manifests {
		kind := manifest.GroupVersionKind()
		plural, _ := meta.UnsafeGuessKindToResource(kind)
		if manifest.GetNamespace() != "" && (workloadKinds[plural.GroupResource()] != "" || Custom(kind.GroupKind())) {
			found = append(found, workload{kind.Kind, manifest.GetNamespace(), manifest.GetName(), manifest.GetGenerateName()})
		}
	}
	return found
}

// ownerPattern matches namespace/Kind/name of each owner that the workload's pods can have.
func (w workload) ownerPattern() string {
	const (
		suffix = "[a-z0-9]+"
		// A longer name may be cut to make room for a hash.
		longestKept = 240
	)
	name := regexp.QuoteMeta(w.name)
	switch {
	case w.name == "":
		name = regexp.QuoteMeta(w.generateName[:min(len(w.generateName), names.MaxGeneratedNameLength)]) + suffix
	case len(w.name) > longestKept:
		name = regexp.QuoteMeta(w.name[:longestKept]) + ".*"
	}
	owner := regexp.QuoteMeta(w.kind) + "/" + name
	switch w.kind {
	case "Deployment", "Rollout":
		owner = "ReplicaSet/" + name + "-" + suffix
	case "CronJob":
		owner = "Job/" + name + "-" + suffix
	}
	return "^" + regexp.QuoteMeta(w.namespace) + "/" + owner + "$"
}
