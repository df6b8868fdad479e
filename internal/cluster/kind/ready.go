package kind

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/driftgate/driftgate/internal/cluster"
)

const (
	readyTimeout  = 5 * time.Minute
	readyInterval = 250 * time.Millisecond
)

// awaitReady asks the API server, because kind's own wait skips workers and succeeds when it times out.
func awaitReady(ctx context.Context, kubeconfig []byte, pods cluster.Pods) error {
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if err != nil {
		return err
	}
	client, err := corev1.NewForConfig(config)
	if err != nil {
		return err
	}
	var lacking error
	err = wait.PollUntilContextTimeout(ctx, readyInterval, readyTimeout, true, func(ctx context.Context) (bool, error) {
		err := ready(ctx, client, pods)
		if ctx.Err() == nil {
			lacking = err
		}
		return err == nil, nil
	})
	if err != nil {
		return fmt.Errorf("it did not become ready: %w", errors.Join(err, lacking))
	}
	return nil
}

func ready(ctx context.Context, client corev1.CoreV1Interface, pods cluster.Pods) error {
	// The controller manager makes this account, so it shows that both are up.
	if _, err := client.ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{}); err != nil {
		return err
	}
	if pods != cluster.PodsReal {
		return nil
	}
	nodes, err := client.Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	if len(nodes.Items) == 0 {
		return errors.New("no node has registered")
	}
	for _, node := range nodes.Items {
		if !slices.ContainsFunc(node.Status.Conditions, func(c v1.NodeCondition) bool {
			return c.Type == v1.NodeReady && c.Status == v1.ConditionTrue
		}) {
			return fmt.Errorf("node %s is not ready", node.Name)
		}
	}
	return nil
}
