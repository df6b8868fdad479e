package sandbox

import (
	"context"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/driftgate/driftgate/internal/object"
)

func (box *Sandbox) mapping(obj *unstructured.Unstructured) (*meta.RESTMapping, error) {
	kind := obj.GroupVersionKind()
	return box.mapper.RESTMapping(kind.GroupKind(), kind.Version)
}

// Place gives a namespaced object without a namespace this one, and takes a cluster-scoped object's away.
// It leaves an object of an unknown kind in the namespace.
func (box *Sandbox) Place(obj *unstructured.Unstructured, namespace string) {
	if mapping, err := box.mapping(obj); err == nil && mapping.Scope.Name() == meta.RESTScopeNameRoot {
		obj.SetNamespace("")
	} else if obj.GetNamespace() == "" {
		obj.SetNamespace(namespace)
	}
}

// PlaceAll is Place for objects that may bring their own CRDs, and with those the scope of their kinds.
func (box *Sandbox) PlaceAll(manifests []object.Manifest, namespace string) {
	clusterScoped := map[schema.GroupKind]bool{}
	for _, crd := range manifests {
		if crd.Ref().GroupKind == object.CRDKind && object.Text(crd.Object, "spec", "scope") == "Cluster" {
			clusterScoped[object.DefinedKind(crd.Unstructured)] = true
		}
	}
	for _, manifest := range manifests {
		box.Place(manifest.Unstructured, namespace)
		if kind := manifest.Ref().GroupKind; Custom(kind) && clusterScoped[kind] {
			manifest.SetNamespace("")
		}
	}
}

// NeedsNamespace reports whether a placed object is known to be of a namespaced kind. A stub's scope is a guess.
func (box *Sandbox) NeedsNamespace(manifest object.Manifest) bool {
	return manifest.GetNamespace() != "" && !box.IsStub(manifest.Ref().GroupKind)
}

// Client returns a client for the object's kind and namespace.
func (box *Sandbox) Client(obj *unstructured.Unstructured) (dynamic.ResourceInterface, error) {
	mapping, err := box.mapping(obj)
	if err != nil {
		return nil, err
	}
	return box.dynamic.Resource(mapping.Resource).Namespace(obj.GetNamespace()), nil
}

// Info wraps a copy of the object as Helm and kubectl take it.
func (box *Sandbox) Info(obj *unstructured.Unstructured, agent string) (*resource.Info, error) {
	mapping, err := box.mapping(obj)
	if err != nil {
		return nil, err
	}
	version := mapping.GroupVersionKind.GroupVersion()
	key := agent + " " + version.String()
	client, cached := box.clients.Load(key)
	if !cached {
		config := box.Config(agent)
		config.ContentConfig = resource.UnstructuredPlusDefaultContentConfig()
		config.GroupVersion, config.APIPath = &version, dynamic.LegacyAPIPathResolverFunc(mapping.GroupVersionKind)
		client, err = rest.RESTClientFor(config)
		if err != nil {
			return nil, err
		}
		box.clients.Store(key, client)
	}
	return &resource.Info{
		Client: client.(*rest.RESTClient), Mapping: mapping,
		Namespace: obj.GetNamespace(), Name: obj.GetName(), Object: obj.DeepCopy(),
	}, nil
}

// Get returns the live form of an object, or nil if there is none.
func (box *Sandbox) Get(ctx context.Context, like *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	mapping, err := box.mapping(like)
	if meta.IsNoMatchError(err) || like.GetName() == "" {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return box.read(ctx, Item{GroupVersionResource: mapping.Resource, Namespace: like.GetNamespace(), Name: like.GetName()})
}

func (box *Sandbox) read(ctx context.Context, item Item) (*unstructured.Unstructured, error) {
	live, err := box.clientFor(item).Get(ctx, item.Name, metav1.GetOptions{})
	if isAbsent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if !IsReleaseRecord(live) {
		box.Secrets.Learn(live)
	}
	return live, nil
}

const releaseRecordType = "helm.sh/release.v1"

// IsReleaseRecord reports whether the object is a Secret in which Helm keeps a revision.
func IsReleaseRecord(obj *unstructured.Unstructured) bool {
	return obj.Object["type"] == releaseRecordType
}

// isAbsent also covers a name that no object can have, which client-go refuses before it asks.
func isAbsent(err error) bool {
	return apierrors.IsNotFound(err) || err != nil && (strings.HasPrefix(err.Error(), "invalid resource name") || strings.HasPrefix(err.Error(), "invalid namespace"))
}

func (box *Sandbox) clientFor(item Item) dynamic.ResourceInterface {
	client := box.dynamic
	if isPodBan(item) {
		client = box.direct // The guard lets nobody touch it.
	}
	return client.Resource(item.GroupVersionResource).Namespace(item.Namespace)
}

// List returns the objects of a kind that match a label selector; none if the kind is not served.
// An empty namespace means all.
func (box *Sandbox) List(ctx context.Context, kind schema.GroupKind, namespace, selector string) ([]unstructured.Unstructured, error) {
	mapping, err := box.mapper.RESTMapping(kind)
	if meta.IsNoMatchError(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	list, err := box.dynamic.Resource(mapping.Resource).Namespace(namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// Snapshot returns the live forms of those manifests that exist, once controllers are done with them.
func (box *Sandbox) Snapshot(ctx context.Context, manifests []object.Manifest) (object.Set, error) {
	set := object.Set{}
	var mu sync.Mutex
	err := Each(manifests, func(manifest object.Manifest) error {
		live, err := box.Settled(ctx, manifest.Unstructured)
		if live == nil {
			return err
		}
		hideControllers(live, manifest.Unstructured)
		mu.Lock()
		set[manifest.Ref()] = live
		mu.Unlock()
		if manifest.Ref().GroupKind == object.StatefulSetKind && !box.inventory.ownsNamespace(live.GetNamespace()) {
			_, err = box.ClaimsOf(ctx, live)
		}
		return err
	})
	return set, err
}
