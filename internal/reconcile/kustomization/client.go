package kustomization

import (
	"context"
	"fmt"
	"strings"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/cli-utils/pkg/kstatus/polling/clusterreader"
	"github.com/fluxcd/cli-utils/pkg/kstatus/polling/engine"
	"github.com/fluxcd/cli-utils/pkg/kstatus/polling/statusreaders"
	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"github.com/fluxcd/pkg/ssa"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/sandbox"
)

// applier takes one object at a time, so that the same error always comes first.
func (r *Reconciler) applier() *ssa.ResourceManager {
	poller := polling.NewStatusPoller(r.client, r.client.RESTMapper(), polling.Options{
		ClusterReaderFactory: engine.ClusterReaderFactoryFunc(clusterreader.NewDirectClusterReader),
		CustomStatusReaders:  []engine.StatusReader{statusreaders.NewGenericStatusReader(r.client.RESTMapper(), readiness)},
	})
	return ssa.NewResourceManager(recreating{r.client, r.sandbox}, poller, owner)
}

// readiness takes a custom class, such as a GatewayClass, as ready: its controller need not run here.
func readiness(live *unstructured.Unstructured) (*status.Result, error) {
	if sandbox.Custom(object.RefOf(live).GroupKind) {
		return &status.Result{Status: status.CurrentStatus}, nil
	}
	return status.Compute(live)
}

// uninterrupted finishes its requests. The library cancels them when a wait is over or a dry run has failed,
// which the sandbox would take for a failure of the cluster. This way every refused object is found, too.
type uninterrupted struct{ client.Client }

func (c uninterrupted) Get(ctx context.Context, key client.ObjectKey, obj client.Object, options ...client.GetOption) error {
	return c.Client.Get(context.WithoutCancel(ctx), key, obj, options...)
}

func (c uninterrupted) Patch(ctx context.Context, obj client.Object, patch client.Patch, options ...client.PatchOption) error {
	return c.Client.Patch(context.WithoutCancel(ctx), obj, patch, options...)
}

// recreating ends the wait for an object that force has deleted, to which the controller sets no limit.
type recreating struct {
	client.Client
	sandbox *sandbox.Sandbox
}

func (c recreating) Delete(ctx context.Context, obj client.Object, options ...client.DeleteOption) error {
	// After a failed dry run, the controller deletes nothing more.
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := c.Client.Delete(ctx, obj, options...); err != nil {
		return err
	}
	staying, err := c.sandbox.AwaitGone(ctx, []*unstructured.Unstructured{obj.(*unstructured.Unstructured)})
	if err != nil || len(staying) == 0 {
		return err
	}
	return fmt.Errorf("it stays in Terminating: nothing removes the finalizer %s", strings.Join(staying[0].GetFinalizers(), ", "))
}
