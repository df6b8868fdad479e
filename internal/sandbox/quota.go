package sandbox

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/resourcequota"
	evaluators "k8s.io/kubernetes/pkg/quota/v1/evaluator/core"
	"k8s.io/utils/clock"
)

// quotasIn returns a namespace's quotas with the status that their controller gives them while nothing is used.
// The API server enforces only a status, which comes late on a stock cluster and never on the embedded one.
func (box *Sandbox) quotasIn(ctx context.Context, namespace string) ([]corev1.ResourceQuota, error) {
	found, err := box.List(ctx, schema.GroupKind{Kind: "ResourceQuota"}, namespace, "")
	if err != nil {
		return nil, err
	}
	quotas := make([]corev1.ResourceQuota, len(found))
	for i, item := range found {
		quota := &quotas[i]
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, quota); err != nil {
			return nil, err
		}
		quota.Status = corev1.ResourceQuotaStatus{Hard: quota.Spec.Hard, Used: corev1.ResourceList{}}
		for name := range quota.Spec.Hard {
			quota.Status.Used[name] = resource.Quantity{}
		}
	}
	return quotas, nil
}

// mostReplicas bounds the pods of one workload that are counted against a quota.
const mostReplicas = 1000

// overQuota runs the API server's own quota check on each replica of an admitted pod, and returns its first refusal.
func overQuota(admitted *unstructured.Unstructured, replicas int64, read func() ([]corev1.ResourceQuota, error)) (string, error) {
	quotas, err := read()
	if len(quotas) == 0 {
		return "", err
	}
	typed := &corev1.Pod{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(admitted.Object, typed); err != nil {
		return "", err
	}
	request := admission.NewAttributesRecord(typed, nil, admitted.GroupVersionKind(), typed.Namespace, typed.Name,
		corev1.SchemeGroupVersion.WithResource("pods"), "", admission.Create, nil, true, nil)
	evaluator := evaluators.NewPodEvaluator(nil, clock.RealClock{})
	quotas = slices.Clone(quotas)
	for range min(replicas, mostReplicas) {
		quotas, err = resourcequota.CheckRequest(quotas, request, evaluator, nil)
		if isRefusal(err) {
			return err.Error(), nil
		}
		if err != nil {
			return "", err
		}
	}
	return "", nil
}
