package experiment

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/pod"
	"github.com/driftgate/driftgate/internal/reconcile"
	"github.com/driftgate/driftgate/internal/reconcile/tools"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/reference"
	"github.com/driftgate/driftgate/internal/source/render"
)

// made returns the objects that a reconciler makes of a render, hooks included.
func made(reconciler reconcile.Reconciler, in render.Input, output render.Output) object.Set {
	manifests := output.Manifests
	if patcher, patches := reconciler.(reconcile.PostRenderer); patches {
		manifests = patcher.PostRender(in, manifests)
	}
	return object.SetOf(slices.Concat(output.Hooks, manifests))
}

// madeByBase returns what the base makes, its crds/ included, and what other units no longer do for it; nil if there is none, or it does not render without a cluster.
// It comes before the revision's stub CRDs, which could switch on more of the base.
func (s *Series) madeByBase(ctx context.Context) (object.Set, error) {
	if s.Base == nil {
		return nil, nil
	}
	reconciler, err := tools.New(s.Sandbox, s.Base.Under)
	if err != nil {
		return nil, err
	}
	if err := s.Sandbox.Reset(ctx); err != nil {
		return nil, err
	}
	in := s.Base.input()
	output, renderErr := s.Render(ctx, in)
	crds, crdErr := in.CRDs()
	if renderErr != nil || crdErr != nil {
		return nil, s.Sandbox.ClusterErr() // The base's own install says what is wrong with it.
	}
	objects := made(reconciler, in, output)
	maps.Copy(objects, object.SetOf(crds))
	for _, ref := range s.Revision.Withdrawn {
		gone := &unstructured.Unstructured{}
		gone.SetGroupVersionKind(ref.WithVersion("v1"))
		gone.SetNamespace(ref.Namespace)
		gone.SetName(ref.Name)
		objects[ref] = gone
	}
	return objects, nil
}

// earlier returns what the base makes, and what the last action made.
func (r *release) earlier() object.Set {
	earlier := object.Set{}
	maps.Copy(earlier, r.revision.earlier)
	maps.Copy(earlier, r.state.Rendered)
	return r.revision.withoutNeighbours(earlier)
}

func (r *release) judgePods(now, earlier object.Set) {
	if !r.podsUnjudged {
		r.Sandbox.JudgePods(&pod.Release{Now: now, Earlier: earlier})
	}
}

// around returns the objects from outside the release that its unresolved references could lead to.
func (s Site) around(ctx context.Context, install *record.Install) (object.Set, error) {
	if s.Sandbox.Access.Disposable && !s.HasPrerequisites {
		return nil, nil
	}
	type shelf struct {
		kind      schema.GroupKind
		namespace string
	}
	own, around, listed := install.Objects(), object.Set{}, map[shelf]bool{}
	for _, link := range reference.Follow(own, nil) {
		if link.Outcome != reference.Nowhere && (link.Outcome != reference.Outside || !s.HasPrerequisites) {
			continue
		}
		for _, kind := range link.To.Kinds() {
			at := shelf{kind, link.To.Object.Namespace}
			if listed[at] {
				continue
			}
			listed[at] = true
			found, err := s.Sandbox.List(ctx, kind, at.namespace, "")
			if err != nil {
				return nil, err
			}
			for _, obj := range found {
				// What a controller has made so far is a matter of timing, and its owner stands for it.
				ref := object.RefOf(&obj)
				if own[ref] == nil && (link.To.Selector == "" || len(obj.GetOwnerReferences()) == 0) {
					around[ref] = &obj
				}
			}
		}
	}
	return around, nil
}
