// Package existing provides the cluster of a kubeconfig file that the user named.
package existing

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/driftgate/driftgate/internal/cluster"
)

const probeTimeout = 20 * time.Second

// Validate says what is wrong with the kubeconfig file, without contacting its server.
func Validate(kubeconfigPath string) error {
	_, err := load(kubeconfigPath)
	return err
}

// Starter provides the cluster of the file's current context. It reads no other kubeconfig.
func Starter(kubeconfigPath string) cluster.Starter {
	return func(ctx context.Context) (cluster.Cluster, error) {
		kubeconfig, err := load(kubeconfigPath)
		if err != nil {
			return nil, err
		}
		if err := probe(ctx, kubeconfig); err != nil {
			return nil, fmt.Errorf("kubeconfig %s: %w", kubeconfigPath, err)
		}
		return borrowed{kubeconfig}, nil
	}
}

// borrowed is a cluster that was there before the run and stays after it.
type borrowed struct{ kubeconfig []byte }

func (b borrowed) Access() cluster.Access { return cluster.Access{Kubeconfig: b.kubeconfig} }

func (borrowed) Close() error { return nil }

func load(path string) ([]byte, error) {
	if path == "" {
		return nil, errors.New("--cluster existing needs --kubeconfig FILE; $KUBECONFIG and ~/.kube/config are never used unasked")
	}
	config, err := clientcmd.LoadFromFile(path)
	if err == nil {
		err = makeWhole(config)
	}
	if err != nil {
		return nil, fmt.Errorf("kubeconfig %s: %w", path, err)
	}
	return clientcmd.Write(*config)
}

// makeWhole cuts the config down to its current context, and takes in the files that this names.
func makeWhole(config *clientcmdapi.Config) error {
	if config.CurrentContext == "" {
		return errors.New("it has no current context: choose one with kubectl config use-context NAME --kubeconfig FILE")
	}
	if err := clientcmd.ResolveLocalPaths(config); err != nil {
		return err
	}
	if err := clientcmdapi.MinifyConfig(config); err != nil {
		return err
	}
	if err := clientcmdapi.FlattenConfig(config); err != nil {
		return err
	}
	for _, user := range config.AuthInfos {
		if user.TokenFile == "" {
			continue
		}
		token, err := os.ReadFile(user.TokenFile)
		if err != nil {
			return err
		}
		user.Token, user.TokenFile = strings.TrimSpace(string(token)), ""
	}
	return clientcmd.ConfirmUsable(*config, config.CurrentContext)
}

// probe lists namespaces, since /version answers even to credentials that may do nothing.
func probe(ctx context.Context, kubeconfig []byte) error {
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if err != nil {
		return err
	}
	config.Timeout = probeTimeout
	client, err := corev1.NewForConfig(config)
	if err != nil {
		return err
	}
	if _, err := client.Namespaces().List(ctx, metav1.ListOptions{Limit: 1}); err != nil {
		return fmt.Errorf("cannot list namespaces at %s; the cluster must be up, and the user an administrator of it: %w", config.Host, err)
	}
	return nil
}
