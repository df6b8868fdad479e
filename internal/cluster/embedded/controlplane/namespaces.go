package controlplane

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/kubernetes/pkg/controller/namespace/deletion"
)

// deleteNamespaces runs the namespace controller's deleter without that controller's fixed
// five-second pause, which exists for clusters with several API servers.
func deleteNamespaces(ctx context.Context, client kubernetes.Interface, metadataClient metadata.Interface, namespaces cache.SharedIndexInformer) error {
	discover := func() ([]*metav1.APIResourceList, error) {
		resources, err := client.Discovery().ServerPreferredNamespacedResources()
		if discovery.IsGroupDiscoveryFailedError(err) {
			err = nil // An aggregated API that nothing serves holds no objects.
		}
		return resources, err
	}
	deleter := sync.OnceValue(func() deletion.NamespacedResourcesDeleterInterface {
		return deletion.NewNamespacedResourcesDeleter(ctx, client.CoreV1().Namespaces(), metadataClient, client.CoreV1(), discover, corev1.FinalizerKubernetes)
	})
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](10*time.Millisecond, time.Second))
	enqueue := func(obj any) {
		if namespace, ok := obj.(*corev1.Namespace); ok && namespace.DeletionTimestamp != nil {
			queue.Add(namespace.Name)
		}
	}
	_, err := namespaces.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, obj any) { enqueue(obj) }})
	go func() {
		for name, stopped := queue.Get(); !stopped; name, stopped = queue.Get() {
			if deleter().Delete(ctx, name) != nil {
				queue.AddRateLimited(name)
			} else {
				queue.Forget(name)
			}
			queue.Done(name)
		}
	}()
	return err
}
