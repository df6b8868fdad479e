package helm

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/driftgate/driftgate/internal/sandbox"
)

// The helm program's defaults. The sandbox's own time limits come before this one.
const (
	timeout    = 5 * time.Minute
	maxHistory = 10
)

// waiter stands in for Helm's, which would wait for pods that never run, and poll by the second.
// List is either SDK's kube.ResourceList.
type waiter[List ~[]*resource.Info] struct {
	ctx     context.Context
	sandbox *sandbox.Sandbox
	// ready makes it wait for workloads, as Flux does before the hooks that follow.
	ready bool
}

func objectsOf(infos []*resource.Info) []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for _, info := range infos {
		if obj, ok := info.Object.(*unstructured.Unstructured); ok {
			objects = append(objects, obj)
		}
	}
	return objects
}

func (w waiter[List]) Wait(resources List, _ time.Duration) error {
	if err := w.sandbox.AwaitCRDs(w.ctx, objectsOf(resources)); err != nil || !w.ready {
		return err
	}
	return w.sandbox.AwaitHealthy(w.ctx, objectsOf(resources))
}

func (w waiter[List]) WaitWithJobs(resources List, limit time.Duration) error {
	return w.Wait(resources, limit)
}

func (w waiter[List]) WatchUntilReady(hooks List, _ time.Duration) error {
	for _, hook := range objectsOf(hooks) {
		if err := w.sandbox.AwaitHook(w.ctx, hook); err != nil {
			return err
		}
	}
	return w.sandbox.AwaitCRDs(w.ctx, objectsOf(hooks))
}

// WaitForDelete leaves what stays to the next create, or to the uninstall check, to report.
func (w waiter[List]) WaitForDelete(resources List, _ time.Duration) error {
	_, err := w.sandbox.AwaitGone(w.ctx, objectsOf(resources))
	return err
}
