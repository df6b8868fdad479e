package object

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ConfigUse is one way in which a workload's pods read a ConfigMap or a Secret.
type ConfigUse struct {
	Config Ref
	// Key is empty when they read all keys.
	Key string
	// AtStart says that a running pod never sees a change. A plain mount is updated in place.
	AtStart bool
}

// Changes returns how the data that is used differs between two states.
func (u ConfigUse) Changes(before, after Set) Changes {
	if before[u.Config] == nil || after[u.Config] == nil {
		return nil
	}
	return Diff(before[u.Config], after[u.Config]).Where(func(c Change) bool {
		return (c.Path[0].Key == "data" || c.Path[0].Key == "binaryData") && (u.Key == "" || c.Path.Last() == u.Key)
	})
}

// ConfigUses returns the ways in which a workload reads ConfigMaps and Secrets.
func ConfigUses(workload *unstructured.Unstructured) []ConfigUse {
	var uses []ConfigUse
	add := func(kind schema.GroupKind, name, key string, atStart bool) {
		if name != "" {
			uses = append(uses, ConfigUse{Ref{GroupKind: kind, Namespace: workload.GetNamespace(), Name: name}, key, atStart})
		}
	}
	pod := PodSpec(workload)
	inits := len(Items(pod, "initContainers"))
	for i, container := range Containers(workload) {
		for _, env := range Items(container, "env") {
			from := Map(env, "valueFrom")
			add(ConfigMapKind, Text(from, "configMapKeyRef", "name"), Text(from, "configMapKeyRef", "key"), true)
			add(SecretKind, Text(from, "secretKeyRef", "name"), Text(from, "secretKeyRef", "key"), true)
		}
		for _, from := range Items(container, "envFrom") {
			add(ConfigMapKind, Text(from, "configMapRef", "name"), "", true)
			add(SecretKind, Text(from, "secretRef", "name"), "", true)
		}
		runsOnce := i < inits && container["restartPolicy"] != "Always"
		for _, mount := range Items(container, "volumeMounts") {
			subPath := Text(mount, "subPath")
			for _, source := range volumeSources(pod, Text(mount, "name")) {
				for kind, fields := range map[schema.GroupKind]map[string]any{ConfigMapKind: Map(source, "configMap"), SecretKind: Map(source, "secret")} {
					for _, key := range mountedKeys(fields, subPath) {
						add(kind, Text(fields, "name")+Text(fields, "secretName"), key, runsOnce || subPath != "")
					}
				}
			}
		}
	}
	return uses
}

func volumeSources(pod map[string]any, name string) []map[string]any {
	for _, volume := range Items(pod, "volumes") {
		if volume["name"] == name {
			return append(Items(volume, "projected", "sources"), volume)
		}
	}
	return nil
}

// mountedKeys returns the keys that a mount shows; an empty one stands for all.
func mountedKeys(source map[string]any, subPath string) []string {
	items := Items(source, "items")
	if len(items) == 0 {
		return []string{subPath}
	}
	var keys []string
	for _, item := range items {
		if subPath == "" || item["path"] == subPath {
			keys = append(keys, Text(item, "key"))
		}
	}
	return keys
}
