// Package kind provides a cluster of containers, made by the kind library.
//
// No call into that library takes a context, so each runs in a goroutine that a cancelled run can walk away from.
package kind

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	kindcluster "sigs.k8s.io/kind/pkg/cluster"

	"github.com/driftgate/driftgate/internal/cluster"
)

// A cancelled run must end within five seconds.
const (
	// createGrace is how long a cancelled start waits for kind to stop adding nodes.
	createGrace = 1500 * time.Millisecond
	// removeGrace is how long a cancelled run waits for the whole removal.
	removeGrace = 4 * time.Second
)

// Starter makes a new kind cluster. It touches no kubeconfig of the user's.
// The context must be the whole run's: once it is done, Close waits only briefly for the container runtime.
func Starter(options Options) cluster.Starter {
	return func(ctx context.Context) (cluster.Cluster, error) {
		config, err := options.config()
		if err != nil {
			return nil, err
		}
		c := &containers{
			options:   options,
			name:      cmp.Or(options.Name, "driftgate-"+strings.ToLower(rand.Text()[:10])),
			log:       &logger{out: options.Log},
			cancelled: ctx.Done(),
		}
		if err := c.start(ctx, config); err != nil {
			return nil, errors.Join(err, c.Close())
		}
		return c, nil
	}
}

type containers struct {
	options    Options
	name       string
	log        *logger
	cancelled  <-chan struct{}
	provider   *kindcluster.Provider
	kubeconfig []byte
	// dir is private, and holds the kubeconfig that kind insists on writing.
	dir string
	// creation is nil while no node can be ours.
	creation *call[struct{}]
}

func (c *containers) Access() cluster.Access {
	return cluster.Access{Kubeconfig: c.kubeconfig, Own: true}
}

func (c *containers) kubeconfigPath() string { return filepath.Join(c.dir, "kubeconfig") }

func (c *containers) start(ctx context.Context, config []byte) (err error) {
	c.provider, err = begin(func() (*kindcluster.Provider, error) { return freeProvider(c.name, c.log) }).await(ctx)
	if err != nil {
		return err
	}
	c.dir, err = os.MkdirTemp("", "driftgate-kind-")
	if err != nil {
		return err
	}
	err = c.create(ctx, config)
	switch {
	case err == nil || ctx.Err() != nil:
		return err
	case !c.options.FullLogs:
		return fmt.Errorf("kind cluster %s: %w\n--cluster-logs shows the whole output, and the nodes' logs", c.name, withCause(err))
	}
	c.log.Info(outputOf(err))
	c.showNodeLogs(ctx)
	return fmt.Errorf("kind cluster %s: %w", c.name, withCause(err))
}

func (c *containers) create(ctx context.Context, config []byte) error {
	c.creation = begin(func() (struct{}, error) {
		return struct{}{}, c.provider.Create(c.name,
			kindcluster.CreateWithRawConfig(config),
			kindcluster.CreateWithNodeImage(c.options.NodeImage),
			kindcluster.CreateWithKubeconfigPath(c.kubeconfigPath()),
			kindcluster.CreateWithRetain(true))
	})
	if _, err := c.creation.await(ctx); err != nil {
		// Someone took the name since it was found free. kind has no typed error for that.
		if strings.Contains(err.Error(), "already exist for a cluster") {
			c.creation = nil
		}
		return err
	}
	kubeconfig, err := begin(func() (string, error) { return c.provider.KubeConfig(c.name, false) }).await(ctx)
	if err != nil {
		return err
	}
	c.kubeconfig = []byte(kubeconfig)
	return awaitReady(ctx, c.kubeconfig, c.options.Pods)
}

// showNodeLogs does what it can: the error that the user must see is that of the start.
func (c *containers) showNodeLogs(ctx context.Context) {
	if c.options.Log == nil || c.creation == nil {
		return
	}
	_, _ = begin(func() (struct{}, error) { return struct{}{}, c.provider.CollectLogs(c.name, c.dir) }).await(ctx)
	for _, name := range []string{"serial.log", "kubelet.log"} {
		files, _ := filepath.Glob(filepath.Join(c.dir, "*", name))
		for _, file := range files {
			if output, _ := os.ReadFile(file); len(output) > 0 {
				c.log.Infof("End of %s on %s:\n%s", name, filepath.Base(filepath.Dir(file)), tail(strings.Split(strings.TrimSpace(string(output)), "\n"), logLines))
			}
		}
	}
}
