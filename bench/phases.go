package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/driftgate/driftgate/internal/cluster/embedded"
	"github.com/driftgate/driftgate/internal/runner"
	"github.com/driftgate/driftgate/internal/worker"
)

// printPhases sums each phase over the jobs, which may have run side by side. Its floor is what its requests would cost if each were the cheapest.
func printPhases(profiles string, request time.Duration) error {
	text, err := os.ReadFile(filepath.Join(profiles, runner.PhasesFile))
	if err != nil {
		return err
	}
	var phases, sums []worker.Phase
	if err := json.Unmarshal(text, &phases); err != nil {
		return err
	}
	for _, phase := range phases {
		i := slices.IndexFunc(sums, func(sum worker.Phase) bool { return sum.Name == phase.Name })
		if i < 0 {
			i, sums = len(sums), append(sums, worker.Phase{Name: phase.Name})
		}
		sums[i].Seconds += phase.Seconds
		sums[i].Requests += phase.Requests
	}
	for _, sum := range sums {
		fmt.Printf("    %-15s %6.2f s; floor %5.2f s for %5d requests\n", sum.Name, sum.Seconds, request.Seconds()*float64(sum.Requests), sum.Requests)
	}
	return nil
}

// requestCost is that of the cheapest: reading a Namespace, on an idle embedded cluster.
func requestCost() (_ time.Duration, err error) {
	const reads = 2000
	dir, err := os.MkdirTemp("", "driftgate-bench-")
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	ctx := context.Background()
	c, err := embedded.Starter(dir, nil)(ctx)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	config, err := clientcmd.RESTConfigFromKubeConfig(c.Access().Kubeconfig)
	if err != nil {
		return 0, err
	}
	config.QPS = -1
	core, err := corev1.NewForConfig(config)
	if err != nil {
		return 0, err
	}
	started := time.Now()
	for range reads {
		if _, err := core.Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{}); err != nil {
			return 0, err
		}
	}
	return time.Since(started) / reads, nil
}
