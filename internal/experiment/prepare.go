package experiment

import (
	"context"
	"slices"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile"
	"github.com/driftgate/driftgate/internal/source/render"
)

// A stub CRD can switch on templates that need further ones, but not for long.
const stubRounds = 3

type moment int

const (
	beforeInstall moment = iota
	beforeUpgrade
)

// prepare gives the cluster what a release takes for granted: namespaces, and CRDs that nobody supplied.
// It returns the render that it went by. A chart that does not render without a cluster gets its namespace,
// and then another try with lookup. If that fails too, the reconciler's own render says what is wrong.
func (s Site) prepare(ctx context.Context, reconciler reconcile.Reconciler, in render.Input, when moment) (render.Output, error) {
	crds, _ := in.CRDs()
	var output render.Output
	var unrendered error
	for range stubRounds {
		output, unrendered = s.Render(ctx, in)
		made, err := s.Sandbox.SupplyCRDs(ctx, slices.Concat(crds, output.All()))
		if err != nil {
			return output, err
		}
		if !made {
			break
		}
	}
	if err := s.makeOwnNamespace(ctx, reconciler, in, output, when); err != nil {
		return output, err
	}
	namespaces := append([]string{in.Namespace}, reconciler.Namespaces(in, output)...)
	if err := s.Sandbox.Prepare(ctx, slices.Concat(crds, output.All()), namespaces...); err != nil {
		return output, err
	}
	if unrendered != nil && !in.Lookup {
		in.Lookup = true
		return s.prepare(ctx, reconciler, in, when)
	}
	return output, s.Sandbox.AwaitServiceAccounts(ctx, output.All())
}

// makeOwnNamespace makes the release's namespace if the chart renders it too. Helm needs it there
// beforehand, and adopts it only with its own marks, which is how such charts get installed.
func (s Site) makeOwnNamespace(ctx context.Context, reconciler reconcile.Reconciler, in render.Input, output render.Output, when moment) error {
	rendered := object.SetOf(output.Manifests)[object.Ref{GroupKind: object.NamespaceKind, Name: in.Namespace}]
	if rendered == nil {
		return nil
	}
	if when == beforeInstall && !s.HasPrerequisites {
		// The other version may not render it, and so have been given a plain one.
		if err := s.Sandbox.DropNamespace(ctx, in.Namespace); err != nil {
			return err
		}
	}
	namespace := rendered.DeepCopy()
	reconciler.Adopt(in, namespace)
	return s.Sandbox.EnsureNamespace(ctx, namespace, false)
}
