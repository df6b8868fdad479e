package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/driftgate/driftgate/internal/cluster"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/worker"
)

const (
	// leaseLimit ends a job that no other limit has, such as a template that loops only with a cluster to look at.
	leaseLimit = time.Hour
	// leasesPerCluster keeps memory flat: a disposable cluster's etcd never compacts.
	leasesPerCluster = 12
	// cancelledWipe leaves time to write the report within five seconds of a signal.
	cancelledWipe = 3 * time.Second
)

var errNoCluster = errors.New("there was no cluster to run on")

// pool is the clusters of a run.
type pool struct {
	Options
	queue chan *job

	mu     sync.Mutex
	errors []string
}

func (p *pool) fail(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.errors = append(p.errors, err.Error())
}

// suspectDisk names a likely cause after a cluster has failed.
func (p *pool) suspectDisk() {
	if err := shortOfDisk(p.TempDir, diskPerLease); err != nil {
		p.fail(err)
	}
}

// slot is one cluster, leased to one job after another.
type slot struct {
	*pool
	// started delivers the cluster that is on its way; nil if none is.
	started chan cluster.Cluster
	cluster cluster.Cluster
	leases  int
	// claims are what the last sandbox left.
	claims []sandbox.Item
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
		j.result, j.err = s.run(startCtx, j)
	}
	if s.started != nil {
		callOff()
		s.cluster = <-s.started
	}
	if s.cluster != nil && p.Borrowed {
		if err := s.wipe(ctx); err != nil {
			p.fail(fmt.Errorf("the cluster was not left as it was found: %w", err))
		}
	}
	s.close()
}

func (s *slot) start(ctx context.Context) {
	started := make(chan cluster.Cluster, 1)
	s.started, s.leases = started, 0
	go func() {
		begun := time.Now()
		c, err := s.Start(ctx)
		if err != nil {
			if c = nil; ctx.Err() == nil {
				s.fail(err)
				s.suspectDisk()
			}
		}
		s.logf("cluster: start %.2f s", time.Since(begun).Seconds())
		started <- c
	}()
}

func (s *slot) close() {
	if s.cluster != nil {
		if err := s.cluster.Close(); err != nil {
			s.fail(fmt.Errorf("the cluster did not end cleanly: %w", err))
		}
	}
	s.cluster, s.claims = nil, nil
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
	if s.broken = !s.ready(ctx); s.broken {
		return worker.Result{}, errNoCluster
	}
	request := worker.Request{Job: j.Job, Sandbox: s.leaseOptions()}
	if bytes.Contains(request.Sandbox.Access.Kubeconfig, []byte(" exec:")) {
		request.Environment = os.Environ()
	}
	ctx, cancel := context.WithTimeoutCause(ctx, leaseLimit, fmt.Errorf("it took more than %s", leaseLimit))
	defer cancel()
	found, claims, err := w.Run(ctx, request, func(check string) { s.progress(label + ": " + check) })
	s.claims, s.leases = claims, s.leases+1
	if err != nil || found.Faulty {
		s.leases = leasesPerCluster // Requests of a killed worker may still be under way.
	}
	if found.Faulty {
		s.suspectDisk()
	}
	for _, phase := range found.Phases {
		s.logf("%s: %s %.2f s", label, phase.Name, phase.Seconds)
	}
	return found, err
}

// ready makes the slot's cluster clean, by a verified wipe or by replacing it, and reports whether it could.
func (s *slot) ready(ctx context.Context) bool {
	if s.cluster != nil {
		disposable := s.cluster.Access().Disposable
		if disposable && s.leases >= leasesPerCluster {
			s.close()
		} else if err := s.wipe(ctx); err != nil && disposable {
			s.close()
		} else if err != nil {
			s.fail(fmt.Errorf("the cluster could not be wiped for the next target: %w", err))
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

func (s *slot) wipe(ctx context.Context) error {
	box, err := sandbox.Open(s.leaseOptions())
	if err != nil {
		return err
	}
	begun := time.Now()
	if err = box.Cleanup(ctx, s.claims); ctx.Err() != nil && s.Borrowed {
		hurry, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelledWipe)
		defer cancel()
		err = box.StartCleanup(hurry, s.claims)
	}
	if err == nil {
		s.claims = nil
	}
	s.logf("cluster: wipe %.2f s", time.Since(begun).Seconds())
	return err
}

func (s *slot) leaseOptions() sandbox.Options {
	return sandbox.Options{Access: s.cluster.Access(), Pods: s.Pods, KubeVersion: s.Config.KubeVersion, APIVersions: s.Config.APIVersions}
}

func (p *pool) progress(text string) {
	if p.Progress != nil {
		p.Progress(text)
	}
}

func (p *pool) logf(format string, args ...any) {
	if p.Log != nil {
		p.Log(fmt.Sprintf(format, args...))
	}
}
