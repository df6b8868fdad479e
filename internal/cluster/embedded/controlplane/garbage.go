package controlplane

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/restmapper"
	"k8s.io/controller-manager/pkg/informerfactory"
	"k8s.io/kubernetes/pkg/controller/garbagecollector"
)

const (
	collectorPeriod = 25 * time.Millisecond
	// rediscovery is how soon the collector drops a kind whose CRD has gone.
	rediscovery = 2 * time.Second
)

// collectGarbage runs the garbage collector on the kinds that have had work for it.
// Watching all kinds from the start would slow the start, and then every write.
func collectGarbage(ctx context.Context, client kubernetes.Interface, metadataClient metadata.Interface, owners *ownerWatch) error {
	factory := informerfactory.NewInformerFactory(
		informers.NewSharedInformerFactory(client, 0), metadatainformer.NewSharedInformerFactory(metadataClient, 0))
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(client.Discovery()))
	started := make(chan struct{})
	close(started)
	collector, err := garbagecollector.NewGarbageCollector(ctx, client, metadataClient, mapper, garbagecollector.DefaultIgnoredResources(), factory, started)
	if err != nil {
		return err
	}
	go func() {
		<-owners.needed
		go collector.Run(ctx, 4*workers, time.Minute)
		collector.Sync(ctx, &ownedResources{ServerResourcesInterface: client.Discovery(), owners: owners}, collectorPeriod)
	}()
	return nil
}

// ownerWatch is an admission plugin that refuses nothing. It notes each kind that owns or is owned,
// or is deleted in a way that only the collector can finish.
type ownerWatch struct {
	needed chan struct{}
	mu     sync.Mutex
	kinds  []schema.GroupKind
}

func newOwnerWatch() *ownerWatch { return &ownerWatch{needed: make(chan struct{})} }

func (*ownerWatch) Handles(admission.Operation) bool { return true }

func (w *ownerWatch) Validate(_ context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	kind := request.GetKind().GroupKind()
	if options, ok := request.GetOperationOptions().(*metav1.DeleteOptions); ok {
		if policy := options.PropagationPolicy; policy != nil && *policy != metav1.DeletePropagationBackground {
			w.note(kind)
		}
	}
	if obj, err := meta.Accessor(request.GetObject()); err == nil {
		for _, owner := range obj.GetOwnerReferences() {
			w.note(kind)
			w.note(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind())
		}
		if slices.Contains(obj.GetFinalizers(), metav1.FinalizerDeleteDependents) || slices.Contains(obj.GetFinalizers(), metav1.FinalizerOrphanDependents) {
			w.note(kind)
		}
	}
	return nil
}

func (w *ownerWatch) note(kind schema.GroupKind) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.kinds) == 0 {
		close(w.needed)
	}
	if !slices.Contains(w.kinds, kind) {
		w.kinds = append(w.kinds, kind)
	}
}

func (w *ownerWatch) noted() []schema.GroupKind {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.kinds
}

// ownedResources is discovery, narrowed to the noted kinds.
type ownedResources struct {
	discovery.ServerResourcesInterface
	owners *ownerWatch

	lists  []*metav1.APIResourceList
	kinds  int
	readAt time.Time
}

func (o *ownedResources) ServerPreferredResources() ([]*metav1.APIResourceList, error) {
	kinds := o.owners.noted()
	if len(kinds) == o.kinds && time.Since(o.readAt) < rediscovery {
		return o.lists, nil
	}
	all, err := o.ServerResourcesInterface.ServerPreferredResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return o.lists, err
	}
	o.kinds, o.readAt = len(kinds), time.Now()
	o.lists = discovery.FilteredBy(discovery.ResourcePredicateFunc(func(groupVersion string, resource *metav1.APIResource) bool {
		return slices.Contains(kinds, schema.FromAPIVersionAndKind(groupVersion, resource.Kind).GroupKind())
	}), all)
	return o.lists, nil
}
