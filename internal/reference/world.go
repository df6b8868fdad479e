package reference

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/pod"
)

// world is all that a reference can lead to.
type world struct {
	release, objects object.Set
	pods             []futurePod
	// labelsPods says that the release has the right to change its pods' labels while they run.
	labelsPods bool
}

// futurePod is a pod that one of the objects will give rise to.
type futurePod struct {
	namespace string
	labels    labels.Set
	// own says that it comes from a workload of the release.
	own bool
	// brief says that it runs to completion. Jobs and hooks often share the labels of the pods that serve.
	brief bool
	// ports are the named ones. With morePorts, an injector or an operator adds some that cannot be known.
	ports     []string
	morePorts bool
}

// mostOrdinals bounds the pods of one StatefulSet that a selector can tell apart.
const mostOrdinals = 256

func newWorld(release, around object.Set) *world {
	w := &world{release: release, objects: object.Set{}, labelsPods: pod.MayWrite(release, "pods")}
	maps.Copy(w.objects, around)
	maps.Copy(w.objects, release)
	for ref, obj := range w.objects {
		count := int64(1)
		if ref.GroupKind == object.StatefulSetKind {
			count = min(max(pod.Count(obj), 1), mostOrdinals)
		}
		for n := range count {
			if made := pod.Nth(obj, n); made != nil {
				p := foresee(made, !slices.Contains(pod.Kinds, ref.GroupKind))
				p.own, p.brief = release[ref] != nil, ref.Group == object.JobKind.Group || object.IsHook(obj)
				w.pods = append(w.pods, p)
			}
		}
		if strings.Contains(ref.Group, ".") && !strings.HasSuffix(ref.Group, ".k8s.io") {
			for _, set := range handedOn(obj.Object["spec"]) {
				w.pods = append(w.pods, futurePod{namespace: ref.Namespace, labels: set, morePorts: true})
			}
		}
	}
	return w
}

func foresee(made *unstructured.Unstructured, byOperator bool) futurePod {
	p := futurePod{namespace: made.GetNamespace(), labels: labelsIn(object.Map(made.Object, "metadata", "labels")), morePorts: byOperator}
	sidecars := slices.DeleteFunc(object.Items(made.Object, "spec", "initContainers"), func(c map[string]any) bool { return c["restartPolicy"] != "Always" })
	for _, container := range append(object.Items(made.Object, "spec", "containers"), sidecars...) {
		for _, port := range object.Items(container, "ports") {
			if name := object.Text(port, "name"); name != "" {
				p.ports = append(p.ports, containerPortName(name, protocolOf(port)))
			}
		}
	}
	for _, section := range []string{"labels", "annotations"} {
		for key, value := range object.Map(made.Object, "metadata", section) {
			asksForSidecar := strings.Contains(key, "inject") || key == "dapr.io/enabled"
			p.morePorts = p.morePorts || asksForSidecar && value != "false" && value != "disabled"
		}
	}
	return p
}

// containerPortName has the protocol, since a Service finds a named port only under its own.
func containerPortName(name, protocol string) string {
	if protocol == "TCP" {
		return name
	}
	return name + "/" + protocol
}

// handedOn returns the sets of labels within a custom resource's spec, which its operator may put on pods.
func handedOn(value any) []labels.Set {
	var sets []labels.Set
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			sets = append(sets, handedOn(item)...)
		}
	case map[string]any:
		for key, field := range value {
			if key == "labels" || key == "podLabels" {
				sets = append(sets, labelsIn(object.Map(value, key)))
			}
			sets = append(sets, handedOn(field)...)
		}
	}
	return sets
}

func labelsIn(fields map[string]any) labels.Set {
	set := labels.Set{}
	for key, value := range fields {
		set[key] = scalar(value)
	}
	return set
}
