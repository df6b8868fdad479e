package pod

import (
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/object"
)

// source is one place where a container takes in a ConfigMap or a Secret.
type source struct {
	config   object.Ref
	field    object.Path
	optional bool
	// items are the keys that it names. With none, it takes all.
	items []item
	// subPath is set if the container mounts only that file.
	subPath string
	// atStart says that a running pod never sees a change. A plain mount is updated in place.
	atStart bool
}

type item struct{ key, path string }

// configFields are the names under which each kind appears in a pod's spec.
var configFields = []struct {
	kind                 schema.GroupKind
	env, envFrom, volume string
}{
	{object.ConfigMapKind, "configMapKeyRef", "configMapRef", "configMap"},
	{object.SecretKind, "secretKeyRef", "secretRef", "secret"},
}

// sources leaves out the volumes that no container mounts, as the kubelet does.
func sources(workload *unstructured.Unstructured) []source {
	spec, root := specOf(workload), object.PathOf(specPath(workload)...)
	var found []source
	add := func(kind schema.GroupKind, fields map[string]any, s source) {
		name := object.Text(fields, "name") + object.Text(fields, "secretName")
		if name == "" {
			return
		}
		s.config = object.Ref{GroupKind: kind, Namespace: workload.GetNamespace(), Name: name}
		s.optional = fields["optional"] == true
		for _, entry := range append(object.Items(fields, "items"), fields) {
			if key := object.Text(entry, "key"); key != "" {
				s.items = append(s.items, item{key, object.Text(entry, "path")})
			}
		}
		found = append(found, s)
	}
	for _, list := range []string{"initContainers", "containers"} {
		for _, container := range object.Items(spec, list) {
			at := itemPath(root, list, object.Text(container, "name"))
			runsOnce := list == "initContainers" && container["restartPolicy"] != "Always"
			for _, names := range configFields {
				for _, env := range object.Items(container, "env") {
					add(names.kind, object.Map(env, "valueFrom", names.env), source{field: itemPath(at, "env", object.Text(env, "name")), atStart: true})
				}
				for i, from := range object.Items(container, "envFrom") {
					add(names.kind, object.Map(from, names.envFrom), source{field: itemPath(at, "envFrom", strconv.Itoa(i)), atStart: true})
				}
				for _, mount := range object.Items(container, "volumeMounts") {
					volume, subPath := object.Text(mount, "name"), object.Text(mount, "subPath")
					for _, part := range volumeParts(workload, volume) {
						add(names.kind, object.Map(part, names.volume), source{field: itemPath(root, "volumes", volume), subPath: subPath, atStart: runsOnce || subPath != ""})
					}
				}
			}
		}
	}
	return found
}

// volumes returns those of the pod template that no volumeClaimTemplate replaces.
func volumes(workload *unstructured.Unstructured) []map[string]any {
	replaced := claimTemplates(workload)
	return slices.DeleteFunc(object.Items(specOf(workload), "volumes"), func(volume map[string]any) bool {
		return slices.Contains(replaced, object.Text(volume, "name"))
	})
}

// volumeParts returns a volume and the sources that are projected into it.
func volumeParts(workload *unstructured.Unstructured, name string) []map[string]any {
	for _, volume := range volumes(workload) {
		if volume["name"] == name {
			return append(object.Items(volume, "projected", "sources"), volume)
		}
	}
	return nil
}

func itemPath(parent object.Path, list, key string) object.Path {
	return slices.Concat(parent, object.Path{{Key: list}, {Key: key, Item: true}})
}

// Read is data of a ConfigMap or a Secret that a workload's containers see.
type Read struct {
	Config object.Ref
	// Key is empty when they see all keys.
	Key string
	// AtStart says that a running pod never sees a change. A plain mount is updated in place.
	AtStart bool
}

// Changes returns how the data that is read differs between two states.
func (r Read) Changes(before, after object.Set) object.Changes {
	if before[r.Config] == nil || after[r.Config] == nil {
		return nil
	}
	return object.Diff(before[r.Config], after[r.Config]).Where(func(c object.Change) bool {
		return (c.Path[0].Key == "data" || c.Path[0].Key == "binaryData") && (r.Key == "" || c.Path.Last() == r.Key)
	})
}

// Reads returns what the containers of any object with a pod template see.
func Reads(workload *unstructured.Unstructured) []Read {
	var reads []Read
	for _, s := range sources(workload) {
		if len(s.items) == 0 {
			reads = append(reads, Read{s.config, s.subPath, s.atStart})
		}
		for _, item := range s.items {
			if s.subPath == "" || item.path == s.subPath {
				reads = append(reads, Read{s.config, item.key, s.atStart})
			}
		}
	}
	return reads
}
