// Package embedded starts the control plane that is linked into the binary, as a child process.
// The control plane itself is in the subpackage, which only the binary's entry point imports.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/driftgate/driftgate/internal/child"
	"github.com/driftgate/driftgate/internal/cluster"
)

// Version is that of the linked k8s.io/kubernetes, which does not know its own when built as a dependency.
const Version = "v1.37.2"

const startLimit = 2 * time.Minute

// Greeting is the child's one reply: a way in, or why it could not start.
type Greeting struct {
	Kubeconfig []byte
	Error      string
}

type controlPlane struct {
	process *child.Process
	dir     string
	access  cluster.Access
}

// Starter starts control planes with their data under tempDir. Their logs go to log, unless it is nil.
func Starter(tempDir string, log io.Writer) cluster.Starter {
	return func(ctx context.Context) (cluster.Cluster, error) {
		c, err := start(ctx, tempDir, log)
		if err != nil {
			return nil, fmt.Errorf("the embedded cluster did not start: %w", err)
		}
		return c, nil
	}
}

func start(ctx context.Context, tempDir string, log io.Writer) (*controlPlane, error) {
	dir, err := os.MkdirTemp(tempDir, "cluster-")
	if err != nil {
		return nil, err
	}
	process, err := child.Start(child.ControlPlane, dir, log)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	c := &controlPlane{process: process, dir: dir}
	ctx, cancel := context.WithTimeoutCause(ctx, startLimit, fmt.Errorf("it was not ready within %s", startLimit))
	defer cancel()
	defer context.AfterFunc(ctx, process.Kill)()

	var greeting Greeting
	err = process.Send(log != nil)
	if err == nil {
		err = process.Receive(&greeting)
	}
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case greeting.Error != "":
		err = errors.New(greeting.Error)
	}
	if err != nil {
		return nil, errors.Join(err, c.remove())
	}
	c.access = cluster.Access{Kubeconfig: greeting.Kubeconfig, Disposable: true, Own: true}
	return c, nil
}

func (c *controlPlane) Access() cluster.Access { return c.access }

// Close fails too if the control plane has died: those who used it saw only a refused connection.
func (c *controlPlane) Close() error {
	if failure := c.process.Failure(); failure != nil {
		return errors.Join(fmt.Errorf("the control plane failed: %w", failure), c.remove())
	}
	return c.remove()
}

func (c *controlPlane) remove() error {
	c.process.Stop()
	return os.RemoveAll(c.dir)
}
