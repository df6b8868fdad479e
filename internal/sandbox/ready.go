package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
)

// NotReadyError is a workload whose real pods did not become ready.
type NotReadyError struct {
	Ref    object.Ref
	Reason string
}

func (e *NotReadyError) Error() string { return fmt.Sprintf("%s is not ready: %s", e.Ref, e.Reason) }

// progress is how far a workload or a hook has come.
type progress struct {
	done, failed bool
	message      string
}

// laggard is a workload or a hook that is not done.
type laggard struct {
	ref object.Ref
	progress
	diagnosis
}

// AwaitReady waits for the workloads among the objects, if pods are real. Each that fails is a *NotReadyError.
func (box *Sandbox) AwaitReady(ctx context.Context, objects []*unstructured.Unstructured) error {
	if !box.RealPods() {
		return nil
	}
	workloads := slices.DeleteFunc(slices.Clone(objects), func(obj *unstructured.Unstructured) bool {
		return object.PodTemplatePath(obj) == nil && object.RefOf(obj).GroupKind != object.PodKind
	})
	laggards, err := box.awaitPods(ctx, workloads, readiness)
	if err != nil {
		return err
	}
	var failures []error
	for _, l := range laggards {
		failures = append(failures, &NotReadyError{l.ref, box.Shorten(l.explain(l.message))})
	}
	return errors.Join(failures...)
}

func readiness(live *unstructured.Unstructured) (progress, error) {
	if live == nil {
		return progress{message: "it does not exist"}, nil
	}
	state, err := status.Compute(live)
	if err != nil {
		return progress{}, err
	}
	return progress{state.Status == status.CurrentStatus, state.Status == status.FailedStatus, state.Message}, nil
}

func (box *Sandbox) awaitRealHook(ctx context.Context, hook *unstructured.Unstructured) error {
	laggards, err := box.awaitPods(ctx, []*unstructured.Unstructured{hook}, completion)
	if len(laggards) == 0 {
		return err
	}
	l, outcome := laggards[0], fmt.Sprint("did not finish within ", box.podTimeout())
	if l.failed {
		outcome = "failed"
	} else if l.definite {
		outcome = "cannot start"
	}
	return errors.New(strings.TrimSuffix(fmt.Sprintf("hook %s %s: %s", l.ref, outcome, l.explain("")), ": "))
}

func completion(live *unstructured.Unstructured) (progress, error) {
	if live == nil {
		return progress{done: true}, nil
	}
	phase := corev1.PodPhase(object.Text(live.Object, "status", "phase"))
	return progress{
		done:   phase == corev1.PodSucceeded || hasCondition(live, "Complete"),
		failed: phase == corev1.PodFailed || hasCondition(live, "Failed"),
	}, nil
}

// awaitPods waits until all are done, and otherwise returns those to blame. It stops early once one has failed, or
// has had a definite error for a while: an error of the first seconds often goes once the next object is made.
func (box *Sandbox) awaitPods(ctx context.Context, workloads []*unstructured.Unstructured, judge func(*unstructured.Unstructured) (progress, error)) ([]laggard, error) {
	grace := min(box.podTimeout()/20, 15*time.Second)
	hopeful := map[object.Ref]time.Time{}
	var laggards []laggard
	early, err := Poll(ctx, box.podTimeout(), func() (stop bool, err error) {
		laggards, err = box.laggards(ctx, workloads, judge)
		for _, l := range laggards {
			if !l.definite || hopeful[l.ref].IsZero() {
				hopeful[l.ref] = time.Now()
			}
			stop = stop || l.failed || l.definite && time.Since(hopeful[l.ref]) > grace
		}
		return stop || len(laggards) == 0, err
	})
	if err != nil {
		return nil, err
	}
	for _, l := range laggards {
		if err := strayBan(strings.Join(l.events, "\n")); err != nil {
			box.journal.fail(err)
			return nil, err
		}
	}
	// The others have not had their time.
	return slices.DeleteFunc(laggards, func(l laggard) bool { return early && !l.failed && !l.definite }), nil
}

func (box *Sandbox) laggards(ctx context.Context, workloads []*unstructured.Unstructured, judge func(*unstructured.Unstructured) (progress, error)) ([]laggard, error) {
	var laggards []laggard
	views := map[string]*namespaceView{}
	for _, workload := range workloads {
		live, err := box.Get(ctx, workload)
		if err != nil {
			return nil, err
		}
		state, err := judge(live)
		if err != nil {
			return nil, err
		}
		if state.done {
			continue
		}
		l := laggard{ref: object.RefOf(workload), progress: state}
		if live != nil {
			namespace := live.GetNamespace()
			if views[namespace] == nil {
				if views[namespace], err = box.viewOf(ctx, namespace); err != nil {
					return nil, err
				}
			}
			l.diagnosis = views[namespace].diagnose(live)
		}
		laggards = append(laggards, l)
	}
	return laggards, nil
}
