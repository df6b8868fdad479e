package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/driftgate/driftgate/internal/cluster"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/worker"
)

const (
	// jobLimit ends a job that no other limit has, such as a template that loops only with a cluster to look at.
	jobLimit = time.Hour
	// jobsPerCluster keeps memory flat: a disposable cluster's etcd never compacts.
	jobsPerCluster = 12
	// cancelledCleanup leaves time to write the report within five seconds of a signal.
	cancelledCleanup = 3 * time.Second
)

var errNoCluster = errors.New("there was no cluster to run on")

// slot is one cluster, used by one job after another.
type slot struct {
	*pool
	// started delivers the cluster that is on its way; nil if none is.
	started chan cluster.Cluster
	cluster cluster.Cluster
	jobs    int
	// items are what the last sandbox left.
	items  []sandbox.Item
	broken bool
}

// serve runs jobs until there are none. It starts its cluster while the first chart loads.
func (p *pool) serve(ctx context.Context) {
	// A cluster that no job has waited for is called off.
	startCtx, callOff := context.WithCancel(ctx)
	defer callOff()
	s := &slot{pool: p}
	s.start(startCtx)
	for j := range p.queue {
		wasBroken := s.broken
		j.result, j.err = s.run(startCtx, j)
		// A slot that breaks leaves its job to the others. The last one stays, to fail what is left.
		if s.broken && !wasBroken && p.healthy.Add(-1) > 0 {
			p.queue <- j
			break
		}
		p.pending.Done()
	}
	if s.started != nil {
		callOff()
		s.cluster = <-s.started
	}
	if s.cluster != nil && p.Borrowed {
		if err := s.cleanUp(ctx); err != nil {
			p.fail(fmt.Errorf("the cluster was not left as it was found: %w", err))
		}
	}
	s.close()
}

func (s *slot) start(ctx context.Context) {
	started := make(chan cluster.Cluster, 1)
	s.started, s.jobs = started, 0
	go func() {
		begun := time.Now()
		c, err := s.Start(ctx)
		if err != nil {
			c = nil
			if ctx.Err() == nil {
				s.fail(err)
				s.suspectDisk()
			}
		}
		s.timed("cluster", worker.Phase{Name: "start", Seconds: time.Since(begun).Seconds()})
		started <- c
	}()
}

func (s *slot) close() {
	if s.cluster != nil {
		if err := s.cluster.Close(); err != nil {
			s.fail(fmt.Errorf("the cluster did not end cleanly: %w", err))
		}
	}
	s.cluster, s.items = nil, nil
}

func (s *slot) run(ctx context.Context, j *job) (worker.Result, error) {
	if ctx.Err() != nil {
		return worker.Result{}, context.Cause(ctx)
	}
	if s.broken {
		return worker.Result{}, errNoCluster
	}
	label := j.Target.Name + " under " + j.Spec.Text
	w, err := worker.Start(s.TempDir)
	if err != nil {
		return worker.Result{}, err
	}
	defer w.Stop()
	s.progress(label + ": cluster")
	s.broken = !s.ready(ctx)
	if s.broken {
		return worker.Result{}, errNoCluster
	}
	request := worker.Request{Job: j.Job, Sandbox: s.sandboxOptions()}
	if bytes.Contains(request.Sandbox.Access.Kubeconfig, []byte(" exec:")) {
		request.Environment = os.Environ()
	}
	ctx, cancel := context.WithTimeoutCause(ctx, jobLimit, fmt.Errorf("it took more than %s", jobLimit))
	defer cancel()
	found, items, err := w.Run(ctx, request, func(check string) { s.progress(label + ": " + check) })
	s.items, s.jobs = items, s.jobs+1
	if err != nil || found.ClusterFailed {
		s.jobs = jobsPerCluster // Requests of a killed worker may still be under way.
	}
	if found.ClusterFailed {
		s.suspectDisk()
	}
	for _, phase := range found.Phases {
		s.timed(label, phase)
	}
	return found, err
}

// ready makes the slot's cluster clean, by a verified cleanup or by replacing it, and reports whether it could.
func (s *slot) ready(ctx context.Context) bool {
	if s.cluster != nil {
		disposable := s.cluster.Access().Disposable
		if disposable && s.jobs >= jobsPerCluster {
			s.close()
		} else if err := s.cleanUp(ctx); err != nil && disposable {
			s.close()
		} else if err != nil {
			s.fail(fmt.Errorf("the cluster could not be cleaned up for the next target: %w", err))
			return false
		}
	}
	if s.cluster == nil {
		if s.started == nil {
			s.start(ctx)
		}
		s.cluster, s.started = <-s.started, nil
	}
	return s.cluster != nil
}

func (s *slot) cleanUp(ctx context.Context) error {
	box, err := sandbox.Open(s.sandboxOptions())
	if err != nil {
		return err
	}
	begun := time.Now()
	err = box.Cleanup(ctx, s.items)
	if ctx.Err() != nil && s.Borrowed {
		hurry, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelledCleanup)
		defer cancel()
		err = box.StartCleanup(hurry, s.items)
	}
	if err == nil {
		s.items = nil
	}
	s.timed("cluster", worker.Phase{Name: "cleanup", Seconds: time.Since(begun).Seconds(), Requests: box.Requests()})
	return err
}

func (s *slot) sandboxOptions() sandbox.Options {
	return sandbox.Options{Access: s.cluster.Access(), Pods: s.Pods, PodTimeout: s.PodTimeout, KubeVersion: s.Config.KubeVersion, APIVersions: s.Config.APIVersions}
}
