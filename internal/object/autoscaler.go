package object

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ReplicasField stands for any change to spec.replicas.
var ReplicasField = Changes{{Path: PathOf("spec", "replicas")}}

// Autoscaler is a HorizontalPodAutoscaler or a KEDA ScaledObject.
type Autoscaler struct {
	Ref      Ref
	Min, Max int64
}

// Autoscalers returns those among the manifests, by the workloads that they scale.
func Autoscalers(manifests []Manifest) map[Ref]Autoscaler {
	found := map[Ref]Autoscaler{}
	for _, manifest := range manifests {
		bound := func(field string, fallback int64) int64 {
			value, set, _ := unstructured.NestedInt64(manifest.Object, "spec", field)
			if !set {
				return fallback
			}
			return value
		}
		scaler := Autoscaler{Ref: manifest.Ref()}
		switch scaler.Ref.GroupKind {
		case schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}:
			scaler.Min, scaler.Max = bound("minReplicas", 1), bound("maxReplicas", 1)
		case schema.GroupKind{Group: "keda.sh", Kind: "ScaledObject"}:
			scaler.Min, scaler.Max = bound("minReplicaCount", 0), bound("maxReplicaCount", 100)
		default:
			continue
		}
		target := Map(manifest.Object, "spec", "scaleTargetRef")
		kind := schema.FromAPIVersionAndKind(cmp.Or(Text(target, "apiVersion"), "apps/v1"), cmp.Or(Text(target, "kind"), "Deployment"))
		found[Ref{GroupKind: kind.GroupKind(), Namespace: scaler.Ref.Namespace, Name: Text(target, "name")}] = scaler
	}
	return found
}

// Next is a count near the current one that the autoscaler could choose. It is the same if there is none.
func (a Autoscaler) Next(current int64) int64 {
	up := min(max(current+1, a.Min), a.Max)
	if up != current {
		return up
	}
	return max(current-1, a.Min)
}
