// Package runner schedules targets and reconcilers onto clusters, and gathers one result.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/internal/cluster"
	"github.com/driftgate/driftgate/internal/config"
	"github.com/driftgate/driftgate/internal/edit"
	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/unit"
	"github.com/driftgate/driftgate/internal/worker"
)

// Options are a run's settings.
type Options struct {
	// Config is the config file, with the flags laid over it.
	Config config.Config
	// Reconcilers, from flags, come before a target's own, which come before the config's.
	Reconcilers []string
	// ChecksByFlag says that Config.Checks came from the command line.
	ChecksByFlag bool
	InstalledBy  *spec.Spec
	Edits        []edit.Edit
	// HasBase says that a base was asked for, even if a target turns out to have none.
	HasBase bool
	// All says that what did not change is checked too.
	All bool
	// Partial says that these are only some of the repository's targets, so a waiver may be for another.
	Partial bool
	// Skipped are the units that discovery found, and could not make plans of.
	Skipped []gate.SkippedUnit
	// Faults are those that discovery saw.
	Faults []gate.Fault
	// ReplayFlags are those that a finding needs, besides its target's, to show again.
	ReplayFlags []string
	Fixing      Fixing

	Start cluster.Starter
	Pods  cluster.Pods
	// Clusters is how many may run at once.
	Clusters int
	// PodTimeout is how long real pods get.
	PodTimeout time.Duration
	// Borrowed says that the cluster outlives the run, so the last sandbox must be cleaned up too.
	Borrowed bool

	TempDir string
	// Progress hears what is being done, and Log gets the time of each check. Either may be nil.
	Progress func(string)
	Log      func(string)
}

// entry is one target on its way through a run.
type entry struct {
	name           string
	target         unit.Target
	loadErr        error
	specs          []spec.Spec
	allReconcilers bool
	// jobs has one for each reconciler, and further those that find and try variants.
	jobs, further []*job
	coverage      *gate.Coverage
}

type job struct {
	worker.Job
	result worker.Result
	err    error
}

// Run checks the plans. It fails only if there is one, and that is bad input; any other trouble makes the result incomplete.
func Run(ctx context.Context, plans []unit.Plan, o Options) (result.Result, error) {
	// The pool gets its own context, so that bad input can call off a cluster that is starting.
	poolCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	p := &pool{Options: o, queue: make(chan *job)}
	var slots sync.WaitGroup
	if len(plans) > 0 && o.policy().NeedsCluster() {
		for range min(o.Clusters, o.expectedJobs(plans)) {
			p.healthy.Add(1)
			slots.Go(func() { p.serve(poolCtx) })
		}
	}
	entries, err := o.feed(ctx, plans, p)
	if err != nil {
		cancel()
	}
	o.tryVariants(entries, p)
	p.pending.Wait()
	r := o.judge(entries)
	if ctx.Err() == nil {
		o.addFixes(ctx, &r, entries, p)
	}
	close(p.queue)
	slots.Wait()
	if err != nil {
		return result.Result{}, err
	}
	if err := p.savePhases(); err != nil {
		p.fail(err)
	}
	r.Errors = append(r.Errors, p.errors...)
	if ctx.Err() != nil {
		r.Errors = append(r.Errors, "The run was cut short: "+context.Cause(ctx).Error()+".")
	}
	return r, nil
}

// expectedJobs is known before any plan is loaded, so that clusters can start meanwhile.
func (o Options) expectedJobs(plans []unit.Plan) (jobs int) {
	for _, plan := range plans {
		jobs += cmp.Or(len(o.Reconcilers), len(plan.Reconcilers), len(o.Config.Reconcilers), len(spec.Defaults))
	}
	return jobs
}

// feed loads each plan while the jobs of those before it run.
func (o Options) feed(ctx context.Context, plans []unit.Plan, p *pool) ([]*entry, error) {
	var entries []*entry
	for _, plan := range plans {
		e := &entry{name: plan.Name, loadErr: context.Cause(ctx)}
		entries = append(entries, e)
		if e.loadErr == nil {
			e.target, e.loadErr = plan.Load(ctx)
		}
		if e.loadErr == nil {
			e.specs, e.loadErr = o.specsFor(e.target)
		}
		if e.target.Bump == unit.BumpAdvised && !slices.ContainsFunc(e.specs, goesByVersion) {
			e.target.Bump = unit.BumpNeedless
		}
		if e.loadErr == nil && o.policy().NeedsCluster() {
			e.loadErr = o.planJobs(e, entries[:len(entries)-1])
		}
		if e.loadErr != nil && len(plans) == 1 && !errors.Is(e.loadErr, unit.ErrUnavailable) && ctx.Err() == nil {
			return nil, e.loadErr
		}
		for _, j := range e.jobs {
			p.submit(j)
		}
	}
	return entries, nil
}

func goesByVersion(s spec.Spec) bool { return !s.Source.TracksRevisions() }

// specsFor returns the reconcilers to check a target under, each once.
func (o Options) specsFor(t unit.Target) ([]spec.Spec, error) {
	texts := spec.Defaults
	for _, named := range [][]string{o.Config.Reconcilers, t.Reconcilers, o.Reconcilers} {
		if len(named) > 0 {
			texts = named
		}
	}
	if t.Release.Manifests != nil || t.Base != nil && t.Base.Manifests != nil {
		texts = t.Reconcilers // No other reconciler could apply them, or be the one to remove them.
	}
	var specs []spec.Spec
	for i, text := range texts {
		s, err := spec.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.Path, err)
		}
		if slices.Index(texts, text) == i {
			specs = append(specs, s)
		}
	}
	return specs, nil
}

func (o Options) planJobs(e *entry, earlier []*entry) error {
	e.allReconcilers = len(o.Config.Reconcilers)+len(e.target.Reconcilers)+len(o.Reconcilers) == 0
	t := e.target
	t.Release = o.withIgnoreRules(t.Release)
	var baseSpec *spec.Spec
	if t.Base != nil {
		t.Base = new(o.withIgnoreRules(*t.Base))
		if earlier := t.Base.Reconciler; earlier != "" && earlier != t.Release.Reconciler {
			parsed, err := spec.Parse(earlier)
			if err != nil {
				return fmt.Errorf("%s in the base: %w", t.Path, err)
			}
			baseSpec = &parsed
		}
	}
	for _, s := range e.specs {
		j := &job{Job: worker.Job{
			Target: t, Spec: s, InstalledBy: o.InstalledBy, Checks: o.policy().ChecksFor(t), Edits: o.Edits, ExtraEdits: o.Config.Edits,
			Thorough: o.All || len(o.Edits) > 0 || o.policy().DriftGates(),
		}}
		// A fix is tried with every check, and must then bring nothing that was not found before.
		j.Further = !j.Thorough && o.Fixing.Take == nil && !t.Deployed && slices.Contains(j.Checks, checks.Upgrade) &&
			slices.ContainsFunc(earlier, func(other *entry) bool { return other.hasEveryCheck(t.Path, s) })
		if s.Text == t.Release.Reconciler {
			j.BaseSpec = baseSpec
		}
		e.jobs = append(e.jobs, j)
	}
	return nil
}

// hasEveryCheck reports whether the entry is the chart in this folder, checked in full under the reconciler.
func (e *entry) hasEveryCheck(path string, s spec.Spec) bool {
	return e.target.Path == path && !e.target.UpgradeOnly && slices.ContainsFunc(e.jobs, func(j *job) bool { return j.Spec.Text == s.Text })
}

// withIgnoreRules gives a release the config's ignore rules, unless a HelmRelease or an Application says what its own are.
func (o Options) withIgnoreRules(release unit.Release) unit.Release {
	if release.Flux.Name == "" && release.Argo.Name == "" && release.Kustomization == nil {
		release.Flux.Ignore, release.Argo.IgnoreDifferences = o.Config.Flux.Ignore, o.Config.ArgoCD.IgnoreDifferences
	}
	return release
}
