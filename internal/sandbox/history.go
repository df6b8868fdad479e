package sandbox

import (
	"context"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"

	"github.com/driftgate/driftgate/internal/object"
)

// History is the objects of some kinds from one moment on.
type History []kindHistory

type kindHistory struct {
	client dynamic.ResourceInterface
	start  *unstructured.UnstructuredList
}

// Follow starts the history of these kinds, in all namespaces. It leaves out a kind that is not served.
func (box *Sandbox) Follow(ctx context.Context, kinds ...schema.GroupKind) (History, error) {
	var history History
	for _, kind := range kinds {
		mapping, err := box.mapper.RESTMapping(kind)
		if meta.IsNoMatchError(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		client := box.dynamic.Resource(mapping.Resource)
		start, err := client.List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		history = append(history, kindHistory{client, start})
	}
	return history, nil
}

// States returns every state so far of each object that was there at the start, and still is.
func (h History) States(ctx context.Context) (map[object.Ref][]*unstructured.Unstructured, error) {
	states := map[object.Ref][]*unstructured.Unstructured{}
	for _, kind := range h {
		found, err := kind.states(ctx)
		if err != nil {
			return nil, err
		}
		maps.Copy(states, found)
	}
	return states, nil
}

func (h kindHistory) states(ctx context.Context) (map[object.Ref][]*unstructured.Unstructured, error) {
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
