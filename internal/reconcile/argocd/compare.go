package argocd

import (
	"context"
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile"
)

// prediction is what a sync would make of a live object, in the form in which the two are compared.
type prediction struct{ live, synced map[string]any }

// compare is Argo CD's diff, by the first of its three strategies that the options choose.
func (r *Reconciler) compare(ctx context.Context, desired, live *unstructured.Unstructured, o options) reconcile.Round {
	if live == nil {
		return reconcile.Round{Drift: true, Seen: reconcile.Seen(nil, desired)}
	}
	predict := r.predictClientSide
	switch {
	case o.ServerSideDiff:
		predict = r.predictOnServer
	case o.ServerSideApply || hasOption(desired, "ServerSideApply=true"):
		predict = r.predictStructured
	}
	p, err := predict(ctx, desired, live)
	if err != nil {
		return reconcile.Round{Err: fmt.Errorf("ComparisonError: %w", err)}
	}
	if reflect.DeepEqual(p.live, p.synced) {
		return reconcile.Round{}
	}
	return reconcile.Round{Drift: true, Seen: reconcile.Seen(&unstructured.Unstructured{Object: p.live}, &unstructured.Unstructured{Object: p.synced})}
}

// predictStructured simulates a forced server-side apply, without the server's validation.
func (r *Reconciler) predictStructured(ctx context.Context, desired, live *unstructured.Unstructured) (prediction, error) {
	desired, live = r.withoutIgnored(ctx, normalize(desired), normalize(live))
	kind := desired.GroupVersionKind()
	converter, err := r.converter(ctx, kind)
	if err != nil {
		return prediction{}, err
	}
	fields, err := managedfields.NewDefaultCRDFieldManager(converter, asIs{}, asIs{}, asIs{}, kind, kind.GroupVersion(), "", nil)
	if err != nil {
		return prediction{}, err
	}
	applied, err := fields.Apply(live.DeepCopy(), desired, manager, true)
	if err != nil {
		return prediction{}, err
	}
	return defaulted(kind, prediction{withEmptyMetadata(live), withEmptyMetadata(applied.(*unstructured.Unstructured))})
}

// withEmptyMetadata is the object's content, with any "labels: {}" or "annotations: {}". The server drops those,
// and Argo CD drops them only from the kinds whose Go type it has, which a CRD's is not.
func withEmptyMetadata(obj *unstructured.Unstructured) map[string]any {
	content := object.Content(obj)
	metadata := object.Map(content, "metadata")
	for _, section := range []string{"labels", "annotations"} {
		if metadata[section] == nil && object.Map(obj.Object, "metadata", section) != nil {
			metadata[section] = map[string]any{}
		}
	}
	return content
}

// predictOnServer asks the server, and then disregards what it did to fields that Argo CD does not own.
func (r *Reconciler) predictOnServer(ctx context.Context, desired, live *unstructured.Unstructured) (prediction, error) {
	client, err := r.sandbox.Client(desired)
	if err != nil {
		return prediction{}, err
	}
	synced, err := client.Apply(ctx, desired.GetName(), normalize(desired),
		metav1.ApplyOptions{FieldManager: manager, Force: true, DryRun: []string{metav1.DryRunAll}})
	if err != nil {
		return prediction{}, err
	}
	owned, err := ownedBy(synced, manager)
	if err != nil {
		return prediction{}, err
	}
	synced, live = r.withoutIgnored(ctx, normalize(synced), normalize(live))
	p := prediction{object.Content(live), object.Content(synced)}
	comparison, _, err := r.compareTyped(ctx, &unstructured.Unstructured{Object: p.live}, &unstructured.Unstructured{Object: p.synced})
	if err != nil {
		return prediction{}, err
	}
	if comparison.Removed.Empty() && comparison.Added.Union(comparison.Modified).Intersection(owned).Empty() {
		return prediction{}, nil
	}
	return p, nil
}

func ownedBy(obj *unstructured.Unstructured, managers ...string) (*fieldpath.Set, error) {
	owned := fieldpath.NewSet()
	for _, entry := range obj.GetManagedFields() {
		for _, name := range managers {
			if entry.Manager != name || entry.FieldsV1 == nil {
				continue
			}
			fields := fieldpath.NewSet()
			if err := fields.FromJSON(entry.FieldsV1.GetRawReader()); err != nil {
				return nil, err
			}
			owned = owned.Union(fields)
		}
	}
	return owned, nil
}

// asIs lets the field manager work on unstructured objects of one version.
type asIs struct{ runtime.ObjectConvertor }

func (asIs) ConvertToVersion(in runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return in, nil
}

func (asIs) Default(runtime.Object) {}

func (asIs) New(kind schema.GroupVersionKind) (runtime.Object, error) {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(kind)
	return obj, nil
}
