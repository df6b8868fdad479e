// Package controlplane is etcd, kube-apiserver and the controllers that verdicts depend on, in one process.
package controlplane

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"

	"github.com/driftgate/driftgate/internal/child"
	"github.com/driftgate/driftgate/internal/cluster/embedded"
)

// Main is the child process. It keeps its data in the working directory, and serves until its parent goes.
func Main() int {
	child.CollectLazily(300)
	var logs bool
	if err := json.NewDecoder(os.Stdin).Decode(&logs); err != nil {
		return child.Fatal(fmt.Errorf("read the request: %w", err))
	}
	if !logs {
		klog.SetLogger(logr.Discard())
	}
	go func() {
		var greeting embedded.Greeting
		var err error
		greeting.Kubeconfig, err = start(context.Background(), logs)
		if err != nil {
			greeting.Error = err.Error()
		}
		_ = json.NewEncoder(os.Stdout).Encode(greeting) // If the parent is gone, so is this process.
	}()
	child.AwaitParent()
	// Only a killed parent lets it come to this, and it can no longer clean up.
	_ = os.RemoveAll(etcdData)
	return 0
}

func start(ctx context.Context, logs bool) ([]byte, error) {
	store, err := startEtcd(logs)
	if err != nil {
		return nil, fmt.Errorf("etcd: %w", err)
	}
	owners := newOwnerWatch()
	config, err := startAPIServer(ctx, store, owners)
	if err != nil {
		return nil, fmt.Errorf("kube-apiserver: %w", err)
	}
	if err := startControllers(ctx, config, owners); err != nil {
		return nil, fmt.Errorf("controllers: %w", err)
	}
	return kubeconfig(config)
}

func kubeconfig(config *rest.Config) ([]byte, error) {
	const name = "driftgate"
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
}
