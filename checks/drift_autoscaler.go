package checks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/edit"
	"github.com/driftgate/driftgate/internal/lab"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/trial"
)

var autoscalerFight = Rule{
	Name: "autoscaler-fight", Severity: result.Error,
	Title: "An autoscaler scaled a workload, and the reconciler scaled it back or failed",
	Why:   "Pods are taken away under load, or releases stop, whenever the autoscaler has acted.",
	Mend:  "Leave replicas out of the template while autoscaling is on.",
	More: "It covers a HorizontalPodAutoscaler and a KEDA ScaledObject in the same release. Where an ignore rule keeps drift " +
		"correction away and only the next upgrade scales back, it is a warning.",
}

var replicasField = object.Changes{{Path: object.PathOf("spec", "replicas")}}

type autoscaler struct {
	ref         object.Ref
	least, most int64
}

// autoscalers returns the release's autoscalers by the workloads that they scale.
func autoscalers(state lab.State) map[object.Ref]autoscaler {
	found := map[object.Ref]autoscaler{}
	for _, manifest := range state.Manifests {
		bound := func(field string, fallback int64) int64 {
			if value, set, _ := unstructured.NestedInt64(manifest.Object, "spec", field); set {
				return value
			}
			return fallback
		}
		scaler := autoscaler{ref: manifest.Ref()}
		switch scaler.ref.GroupKind {
		case schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}:
			scaler.least, scaler.most = bound("minReplicas", 1), bound("maxReplicas", 1)
		case schema.GroupKind{Group: "keda.sh", Kind: "ScaledObject"}:
			scaler.least, scaler.most = bound("minReplicaCount", 0), bound("maxReplicaCount", 100)
		default:
			continue
		}
		target := object.Map(manifest.Object, "spec", "scaleTargetRef")
		kind := schema.FromAPIVersionAndKind(cmp.Or(object.Text(target, "apiVersion"), "apps/v1"), cmp.Or(object.Text(target, "kind"), "Deployment"))
		found[object.Ref{GroupKind: kind.GroupKind(), Namespace: scaler.ref.Namespace, Name: object.Text(target, "name")}] = scaler
	}
	return found
}

// next is a count near the current one that the autoscaler could choose. It is the same if there is none.
func (a autoscaler) next(current int64) int64 {
	if up := min(max(current+1, a.least), a.most); up != current {
		return up
	}
	return max(current-1, a.least)
}

func tryAutoscalers(ctx context.Context, s *lab.Session) error {
	scalers := autoscalers(s.Fresh)
	for _, subject := range s.Subjects {
		if scaler, found := scalers[subject.Ref()]; found {
			err := tryAutoscaler(ctx, s, subject, scaler)
			if _, refused := errors.AsType[*trial.RefusedError](err); err != nil && !refused {
				return err
			}
			if err := subject.Restore(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func tryAutoscaler(ctx context.Context, s *lab.Session, subject *trial.Subject, scaler autoscaler) error {
	current, _ := object.Replicas(subject.Installed)
	wanted := scaler.next(current)
	scaling := edit.Edit{Manager: "kube-controller-manager", Patch: []edit.Operation{{Op: "add", Path: "/spec/replicas", Value: strconv.AppendInt(nil, wanted, 10)}}}
	if !s.Sandbox.IsStub(subject.Ref().GroupKind) {
		scaling.Subresource = "scale"
	}
	outcome, err := subject.Try(ctx, scaling, false)
	if err != nil {
		return err
	}
	f := autoscalerFight.finding("")
	when := "the reconciler"
	if f.Detail = outcome.Reason; outcome.Verdict != result.Stuck && hasReplicas(subject, wanted) {
		when, f.Severity, f.SeverityReason = "the next upgrade", result.Warning, "only an upgrade does it"
		if err := subject.Resend(ctx); err != nil {
			f.Detail = s.Sandbox.Reason(subject.Ref(), err)
		}
	}
	_, stated := object.Replicas(subject.Desired)
	switch {
	case f.Detail == "" && hasReplicas(subject, wanted):
	case !stated && s.Spec.Replace:
		s.Note(fmt.Sprintf("%s replaces whole objects, which resets the replicas of an autoscaled workload; the chart cannot help that.", s.Spec.Text))
	case f.Detail != "":
		f.Message = fmt.Sprintf("Once %s has scaled it from %d to %d, %s fails.", scaler.ref, current, wanted, when)
		s.Find(subject.Ref(), replicasField, f)
	default:
		f.Message = fmt.Sprintf("Once %s has scaled it from %d to %d, %s scales it back.", scaler.ref, current, wanted, when)
		s.Find(subject.Ref(), replicasField, f)
	}
	return s.Sandbox.ClusterErr()
}

func hasReplicas(subject *trial.Subject, wanted int64) bool {
	if subject.Live == nil {
		return false
	}
	replicas, _ := object.Replicas(subject.Live)
	return replicas == wanted
}
