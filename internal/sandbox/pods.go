package sandbox

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"

	"github.com/driftgate/driftgate/internal/object"
)

// AwaitHook returns when a hook Job or Pod has finished. Where pods are simulated, it marks it so if its pod
// could start. One that could not is noted and left unfinished, and the reconciler goes on, so that it hides no other fault.
func (box *Sandbox) AwaitHook(ctx context.Context, hook *unstructured.Unstructured) error {
	ref := object.RefOf(hook)
	if ref.GroupKind != object.JobKind && ref.GroupKind != object.PodKind {
		return nil
	}
	if !box.RealPods() {
		starts, err := box.hookStarts(ctx, hook)
		if !starts || err != nil {
			return err
		}
		return retry.RetryOnConflict(retry.DefaultBackoff, func() error { return box.markFinished(ctx, hook) })
	}
	return box.awaitRealHook(ctx, hook)
}

func (box *Sandbox) markFinished(ctx context.Context, hook *unstructured.Unstructured) error {
	live, err := box.Get(ctx, hook)
	if live == nil || hasCondition(live, "Complete") {
		return err
	}
	now := time.Now().UTC().Format(time.RFC3339)
	finished := map[string]any{"phase": "Succeeded", "qosClass": object.Text(live.Object, "status", "qosClass")}
	if live.GetKind() == object.JobKind.Kind {
		condition := func(name string) any {
			return map[string]any{"type": name, "status": "True", "lastTransitionTime": now}
		}
		finished = map[string]any{
			"startTime": now, "completionTime": now, "conditions": []any{condition("SuccessCriteriaMet"), condition("Complete")},
		}
		if started := object.Text(live.Object, "status", "startTime"); started != "" {
			finished["startTime"] = started
		}
	}
	live.Object["status"] = finished
	client, err := box.Client(live)
	if err != nil {
		return err
	}
	_, err = client.UpdateStatus(ctx, live, metav1.UpdateOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func hasCondition(obj *unstructured.Unstructured, name string) bool {
	return slices.ContainsFunc(object.Items(obj.Object, "status", "conditions"), func(condition map[string]any) bool {
		return condition["type"] == name && condition["status"] == "True"
	})
}
