package checks

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/object"
)

// configUse is one way in which a workload's pods read a ConfigMap or a Secret.
type configUse struct {
	config object.Ref
	// key is empty when they read all keys.
	key string
	// atStart says that a running pod never sees a change. A plain mount is updated in place.
	atStart bool
}

// changes returns how the data that is used differs between two states.
func (u configUse) changes(before, after object.Set) object.Changes {
	if before[u.config] == nil || after[u.config] == nil {
		return nil
	}
	return object.Diff(before[u.config], after[u.config]).Where(func(c object.Change) bool {
		return (c.Path[0].Key == "data" || c.Path[0].Key == "binaryData") && (u.key == "" || c.Path.Last() == u.key)
	})
}

func configUses(workload *unstructured.Unstructured) []configUse {
	var uses []configUse
	add := func(kind schema.GroupKind, name, key string, atStart bool) {
		if name != "" {
			uses = append(uses, configUse{object.Ref{GroupKind: kind, Namespace: workload.GetNamespace(), Name: name}, key, atStart})
		}
	}
	pod := object.PodSpec(workload)
	inits := len(object.Items(pod, "initContainers"))
	for i, container := range object.Containers(workload) {
		for _, env := range object.Items(container, "env") {
			from := object.Map(env, "valueFrom")
			add(object.ConfigMapKind, object.Text(from, "configMapKeyRef", "name"), object.Text(from, "configMapKeyRef", "key"), true)
			add(object.SecretKind, object.Text(from, "secretKeyRef", "name"), object.Text(from, "secretKeyRef", "key"), true)
		}
		for _, from := range object.Items(container, "envFrom") {
			add(object.ConfigMapKind, object.Text(from, "configMapRef", "name"), "", true)
			add(object.SecretKind, object.Text(from, "secretRef", "name"), "", true)
		}
		runsOnce := i < inits && container["restartPolicy"] != "Always"
		for _, mount := range object.Items(container, "volumeMounts") {
			subPath := object.Text(mount, "subPath")
			for _, source := range volumeSources(pod, object.Text(mount, "name")) {
				for kind, fields := range map[schema.GroupKind]map[string]any{object.ConfigMapKind: object.Map(source, "configMap"), object.SecretKind: object.Map(source, "secret")} {
					for _, key := range mountedKeys(fields, subPath) {
						add(kind, object.Text(fields, "name")+object.Text(fields, "secretName"), key, runsOnce || subPath != "")
					}
				}
			}
		}
	}
	return uses
}

func volumeSources(pod map[string]any, name string) []map[string]any {
	for _, volume := range object.Items(pod, "volumes") {
		if volume["name"] == name {
			return append(object.Items(volume, "projected", "sources"), volume)
		}
	}
	return nil
}

// mountedKeys returns the keys that a mount shows; an empty one stands for all.
func mountedKeys(source map[string]any, subPath string) []string {
	items := object.Items(source, "items")
	if len(items) == 0 {
		return []string{subPath}
	}
	var keys []string
	for _, item := range items {
		if subPath == "" || item["path"] == subPath {
			keys = append(keys, object.Text(item, "key"))
		}
	}
	return keys
}
