// Package cluster is what the rest of driftgate knows of a Kubernetes cluster.
// Its subpackages embedded, kind and existing provide one.
package cluster

import "context"

// Cluster is a running API server.
type Cluster interface {
	Access() Access
	// Close removes whatever was started. It does its work even after the run was cancelled.
	Close() error
}

// Starter brings up a cluster. On failure or cancellation it leaves nothing behind.
type Starter func(context.Context) (Cluster, error)

// Access is how a worker reaches a cluster.
type Access struct {
	// Kubeconfig is whole: it names no file.
	Kubeconfig []byte
	// Disposable says that the cluster runs no pods, calls no webhooks, and is cheap to replace.
	Disposable bool
	// Own says that this run started the cluster, and so may change its settings to fit a chart.
	Own bool
}

// Pods says whether the chart's containers run.
type Pods string

// The values of --pods.
const (
	PodsSimulated Pods = "simulated"
	PodsReal      Pods = "real"
)
