package sandbox

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"

	"github.com/driftgate/driftgate/internal/object"
)

// History is the objects of a kind from one moment on.
type History struct {
	client dynamic.NamespaceableResourceInterface
	start  *unstructured.UnstructuredList
}

// Follow starts the history of a kind, in all namespaces. That of a kind which is not served is empty.
func (box *Sandbox) Follow(ctx context.Context, kind schema.GroupKind) (History, error) {
	mapping, err := box.mapper.RESTMapping(kind)
	if meta.IsNoMatchError(err) {
		return History{}, nil
	}
	if err != nil {
		return History{}, err
	}
	client := box.dynamic.Resource(mapping.Resource)
	start, err := client.List(ctx, metav1.ListOptions{})
	return History{client, start}, err
}

// States returns every state so far of each object that was there at the start, and still is. Two looks would
// miss what a controller has put right in between.
func (h History) States(ctx context.Context) (map[object.Ref][]*unstructured.Unstructured, error) {
	if h.start == nil {
		return nil, nil
	}
	end, err := h.client.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	last := map[types.UID]string{}
	for _, obj := range end.Items {
		last[obj.GetUID()] = obj.GetResourceVersion()
	}
	states := map[object.Ref][]*unstructured.Unstructured{}
	awaited := sets.New[types.UID]()
	add := func(obj *unstructured.Unstructured) {
		states[object.RefOf(obj)] = append(states[object.RefOf(obj)], obj)
		if obj.GetResourceVersion() == last[obj.GetUID()] {
			awaited.Delete(obj.GetUID())
		}
	}
	for _, obj := range h.start.Items {
		if _, stays := last[obj.GetUID()]; stays {
			awaited.Insert(obj.GetUID())
			add(&obj)
		}
	}
	if len(awaited) == 0 {
		return states, nil
	}
	changes, err := h.client.Watch(ctx, metav1.ListOptions{ResourceVersion: h.start.GetResourceVersion()})
	if err != nil {
		return nil, err
	}
	defer changes.Stop()
	for len(awaited) > 0 {
		// The watch ends with the request's time limit at the latest.
		change := <-changes.ResultChan()
		obj, isObject := change.Object.(*unstructured.Unstructured)
		if !isObject {
			return nil, fmt.Errorf("the cluster broke off a watch of %s: %v", h.start.GetKind(), change.Object)
		}
		if awaited.Has(obj.GetUID()) {
			add(obj)
		}
	}
	return states, nil
}
