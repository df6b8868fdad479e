package object

import (
	"encoding/base64"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// LastApplied is where kubectl's client-side apply keeps a copy of the object.
const LastApplied = "kubectl.kubernetes.io/last-applied-configuration"

var (
	// ServerMetadata are the fields of metadata that the server keeps for itself.
	ServerMetadata = []string{"creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp", "generation", "resourceVersion", "uid"}
	// ControllerAnnotations count a workload's revisions.
	ControllerAnnotations = []string{"deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation"}
)

// Content is an object without status and bookkeeping, and with a Secret's stringData folded
// into data. It shares the rest with obj, so it must not be changed.
func Content(obj *unstructured.Unstructured) map[string]any {
	if obj == nil {
		return nil
	}
	content := without(obj.Object, "status")
	metadata := without(without(Map(content, "metadata"), ServerMetadata...), "managedFields")
	metadata["annotations"] = without(without(Map(metadata, "annotations"), ControllerAnnotations...), LastApplied)
	for _, section := range []string{"annotations", "labels"} {
		if len(Map(metadata, section)) == 0 {
			delete(metadata, section)
		}
	}
	content["metadata"] = metadata
	if RefOf(obj).GroupKind == SecretKind {
		FoldStringData(content)
	}
	return content
}

// FoldStringData moves a Secret's stringData into data, as the server does. It replaces the two
// entries of secret and changes nothing below them.
func FoldStringData(secret map[string]any) {
	plain := Map(secret, "stringData")
	delete(secret, "stringData")
	if len(plain) == 0 {
		return
	}
	data := without(Map(secret, "data"))
	for key, value := range plain {
		if text, ok := value.(string); ok {
			value = base64.StdEncoding.EncodeToString([]byte(text))
		}
		data[key] = value
	}
	secret["data"] = data
}

func without(fields map[string]any, keys ...string) map[string]any {
	rest := make(map[string]any, len(fields))
	maps.Copy(rest, fields)
	for _, key := range keys {
		delete(rest, key)
	}
	return rest
}

// Headless is the clusterIP of a Service that has none.
const Headless = "None"

// Allocated reports whether a change is to an address or port that the server chose for a Service,
// which is so unless the manifest states it.
func Allocated(manifest *unstructured.Unstructured, change Change) bool {
	if RefOf(manifest).GroupKind != ServiceKind || !change.Path.Has("clusterIP", "clusterIPs", "nodePort", "healthCheckNodePort") {
		return false
	}
	stated := change.Path.In(manifest.Object)
	return change.New != Headless && (stated == nil || stated == "" || stated == int64(0))
}

// WithoutAllocated returns a live object without the addresses and ports that the server chose, which differ from run to run.
// It copies only a Service.
func WithoutAllocated(manifest, live *unstructured.Unstructured) *unstructured.Unstructured {
	if live == nil || RefOf(live).GroupKind != ServiceKind {
		return live
	}
	stated := &unstructured.Unstructured{}
	if manifest != nil {
		stated = manifest
	}
	rest := live.DeepCopy()
	spec := Map(rest.Object, "spec")
	for _, field := range []string{"clusterIP", "clusterIPs", "healthCheckNodePort"} {
		if spec["clusterIP"] != Headless && !reflect.DeepEqual(spec[field], Map(stated.Object, "spec")[field]) {
			delete(spec, field)
		}
	}
	for _, port := range Items(spec, "ports") {
		if !slices.ContainsFunc(Items(stated.Object, "spec", "ports"), func(own map[string]any) bool { return own["nodePort"] == port["nodePort"] }) {
			delete(port, "nodePort")
		}
	}
	return rest
}

var tracking = []string{
	"app.kubernetes.io/managed-by", "meta.helm.sh/release-name", "meta.helm.sh/release-namespace",
	"helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace", "argocd.argoproj.io/tracking-id",
	"kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace",
}

// Tracking reports whether a change is to a label or annotation by which a reconciler marks its objects.
func Tracking(change Change) bool {
	return len(change.Path) == 3 && change.Path[0].Key == "metadata" && slices.Contains(tracking, change.Path.Last())
}

// Untrack removes those marks.
func Untrack(obj *unstructured.Unstructured) {
	for _, key := range tracking {
		unstructured.RemoveNestedField(obj.Object, "metadata", "labels", key)
		unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", key)
	}
}

// MarkForHelm adds the label and annotations by which Helm knows a release's objects.
func MarkForHelm(obj *unstructured.Unstructured, release, namespace string) {
	SetMetadata(obj, "labels", "app.kubernetes.io/managed-by", "Helm")
	SetMetadata(obj, "annotations", "meta.helm.sh/release-name", release)
	SetMetadata(obj, "annotations", "meta.helm.sh/release-namespace", namespace)
}
