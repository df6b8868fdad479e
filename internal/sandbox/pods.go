package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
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
	finished, err := Poll(ctx, box.timeout(), func() (bool, error) {
		live, err := box.Get(ctx, hook)
		if live == nil {
			return true, err
		}
		phase := object.Text(live.Object, "status", "phase")
		if phase == "Failed" || hasCondition(live, "Failed") {
			return false, fmt.Errorf("hook %s failed%s", ref, box.warnings(ctx, live))
		}
		return phase == "Succeeded" || hasCondition(live, "Complete"), nil
	})
	if err == nil && !finished {
		err = fmt.Errorf("hook %s did not finish within %s%s", ref, box.timeout(), box.warnings(ctx, hook))
	}
	return err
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
	if _, err = client.UpdateStatus(ctx, live, metav1.UpdateOptions{}); apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func hasCondition(obj *unstructured.Unstructured, name string) bool {
	return slices.ContainsFunc(object.Items(obj.Object, "status", "conditions"), func(condition map[string]any) bool {
		return condition["type"] == name && condition["status"] == "True"
	})
}

// NotReadyError is a workload whose real pods did not become ready.
type NotReadyError struct {
	Ref    object.Ref
	Reason string
}

func (e *NotReadyError) Error() string { return fmt.Sprintf("%s is not ready: %s", e.Ref, e.Reason) }

// AwaitReady waits for the workloads among the objects, if pods are real. Each that fails is a *NotReadyError.
func (box *Sandbox) AwaitReady(ctx context.Context, objects []*unstructured.Unstructured) error {
	if !box.RealPods() {
		return nil
	}
	deadline := time.Now().Add(box.timeout())
	var failures []error
	for _, workload := range objects {
		if object.PodTemplatePath(workload) == nil && workload.GetKind() != object.PodKind.Kind {
			continue
		}
		state := &status.Result{Status: status.NotFoundStatus, Message: "it does not exist"}
		_, err := Poll(ctx, time.Until(deadline), func() (bool, error) {
			live, err := box.Get(ctx, workload)
			if live != nil {
				state, err = status.Compute(live)
			}
			return err != nil || state.Status == status.CurrentStatus || state.Status == status.FailedStatus, err
		})
		if err != nil {
			return err
		}
		if state.Status != status.CurrentStatus {
			failures = append(failures, &NotReadyError{object.RefOf(workload), box.Shorten(state.Message + box.warnings(ctx, workload))})
		}
	}
	return errors.Join(failures...)
}

// warnings returns the last warning events of a workload and of its pods, whose names start with its own.
func (box *Sandbox) warnings(ctx context.Context, workload *unstructured.Unstructured) string {
	const shown = 3
	events, _ := box.List(ctx, schema.GroupKind{Kind: "Event"}, workload.GetNamespace(), "") // They only add to an error.
	var texts []string
	for _, event := range events {
		text := object.Text(event.Object, "reason") + ": " + object.Text(event.Object, "message")
		if event.Object["type"] == "Warning" && !slices.Contains(texts, text) &&
			strings.HasPrefix(object.Text(event.Object, "involvedObject", "name"), workload.GetName()) {
			texts = append(texts, text)
		}
	}
	if len(texts) == 0 {
		return ""
	}
	return "; events: " + strings.Join(texts[max(0, len(texts)-shown):], "; ")
}
