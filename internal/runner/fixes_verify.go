package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/internal/fix"
	"github.com/driftgate/driftgate/internal/fix/patch"
	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/unit"
	"github.com/driftgate/driftgate/internal/worker"
)

// retrial is a job that runs again with fixes.
type retrial struct {
	*job
	// name is the target's.
	name string
	// solved are the findings that must be gone, and known all that it may find besides.
	solved []result.Finding
	known  []result.Raised
}

const stillThere = "it is still there with the edit that was tried"

var errOverridden = errors.New("another file overrides the edit to its HelmRelease or Application")

// verify tries each repair's proposals together, and one by one if that fails. Repairs take their turns side by side.
func (o Options) verify(ctx context.Context, repairs []*repair, p *pool) {
	for {
		repairs = slices.DeleteFunc(slices.Clone(repairs), func(rep *repair) bool { return len(rep.untried) == 0 })
		if len(repairs) == 0 {
			return
		}
		retrials, failures := make([][]retrial, len(repairs)), make([]error, len(repairs))
		for i, rep := range repairs {
			retrials[i], failures[i] = o.retrials(ctx, rep, slices.Concat(rep.verified, rep.untried[0]))
			for _, t := range retrials[i] {
				p.submit(t.job)
			}
		}
		p.pending.Wait()
		for i, rep := range repairs {
			o.conclude(rep, retrials[i], failures[i], p)
		}
	}
}

// conclude ends a repair's turn.
func (o Options) conclude(rep *repair, retrials []retrial, failure error, p *pool) {
	tried := rep.untried[0]
	rep.untried = rep.untried[1:]
	objection := ""
	if errors.Is(failure, errOverridden) {
		objection, failure = failure.Error(), nil
	}
	var staying []fix.Problem
	for _, t := range retrials {
		failure, objection = cmp.Or(failure, t.failure()), cmp.Or(objection, t.brings(o.Config.Rules))
		staying = append(staying, t.staying()...)
	}
	held, allHold := holding(slices.Concat(rep.verified, tried), staying)
	switch {
	case failure != nil:
		o.giveUp(rep, solvedBy(tried), failure, p)
	case objection == "" && allHold:
		rep.verified = held
		rep.refuse(staying, stillThere)
	case len(tried) > 1:
		rep.untried = slices.Collect(slices.Chunk(tried, 1))
	default:
		rep.refuse(solvedBy(tried), cmp.Or(objection, stillThere))
	}
}

// holding takes the findings that stay off the proposals, and reports whether each is still worth making. An edit to
// a template is if it helps under some reconcilers. An override has parts for each finding, so all must be gone.
func holding(proposals []fix.Proposal, staying []fix.Problem) ([]fix.Proposal, bool) {
	var held []fix.Proposal
	for _, proposal := range proposals {
		gone := slices.DeleteFunc(slices.Clone(proposal.Solves), func(problem fix.Problem) bool { return slices.Contains(staying, problem) })
		if len(gone) == 0 || proposal.Override != nil && len(gone) < len(proposal.Solves) {
			return nil, false
		}
		proposal.Solves = gone
		held = append(held, proposal)
	}
	return held, true
}

func solvedBy(proposals []fix.Proposal) []fix.Problem {
	var problems []fix.Problem
	for _, proposal := range proposals {
		problems = append(problems, proposal.Solves...)
	}
	return problems
}

// retrials returns the jobs that show whether the proposals hold.
func (o Options) retrials(ctx context.Context, rep *repair, proposals []fix.Proposal) ([]retrial, error) {
	var edits []result.TextEdit
	for _, proposal := range proposals {
		edits, _ = patch.Join(edits, proposal.Edits) // Those of one plan are apart.
	}
	overridden, err := o.overriddenReleases(ctx, rep, proposals, edits)
	if err != nil {
		return nil, err
	}
	var retrials []retrial
	for _, e := range rep.entries {
		for _, own := range e.jobs {
			for _, v := range e.variants() {
				t := retrial{job: &job{Job: own.Job}, name: e.name, known: e.found(own.Spec.Text)}
				t.solved = slices.DeleteFunc(rep.findingsOf(solvedBy(proposals), e, v.Flags), func(f result.Finding) bool { return f.Reconciler != own.Spec.Text })
				t.Trying = edits
				if release, isOverridden := overridden[e.name]; isOverridden {
					t.Target.Release = o.withIgnoreRules(release)
				}
				if v.Flags != "" {
					t.Variants = []worker.Variant{v}
				}
				if o.Fixing.Take == nil {
					t.Checks = checksFor(t.solved, own.Checks)
				}
				if len(t.solved) > 0 || o.Fixing.Take != nil && v.Flags == "" {
					retrials = append(retrials, t)
				}
			}
		}
	}
	return retrials, nil
}

// overriddenReleases reads third-party releases from the edited files, through whatever overlays lead to them.
func (o Options) overriddenReleases(ctx context.Context, rep *repair, proposals []fix.Proposal, edits []result.TextEdit) (map[string]unit.Release, error) {
	if proposals[0].Override == nil {
		return nil, nil
	}
	files, err := patch.Read(edits)
	if err != nil {
		return nil, err
	}
	plans, err := o.Fixing.Rediscover(ctx, files)
	if err != nil {
		return nil, err
	}
	releases := map[string]unit.Release{}
	for _, e := range rep.entries {
		var override fix.Override
		for _, proposal := range proposals {
			if slices.Contains(proposal.Override.Targets, e.name) {
				override = *proposal.Override
			}
		}
		i := slices.IndexFunc(plans, func(plan unit.Plan) bool { return plan.Name == e.name })
		if i < 0 {
			return nil, errOverridden
		}
		edited, err := plans[i].Load(ctx)
		if err != nil {
			return nil, fmt.Errorf("with the edit: %w", err)
		}
		if !override.Gives(e.target.Release, edited.Release) {
			return nil, errOverridden
		}
		releases[e.name] = edited.Release
	}
	return releases, nil
}

// checksFor returns those of the asked checks that show the findings, and the two that any edit can break.
func checksFor(findings []result.Finding, asked []string) []string {
	needed := []string{checks.Install, checks.Upgrade}
	for _, f := range findings {
		_, check, _ := checks.Lookup(f.Rule)
		needed = append(needed, check.Name)
	}
	return slices.DeleteFunc(slices.Clone(asked), func(name string) bool { return !slices.Contains(needed, name) })
}

// found returns all that the target's jobs raised under a reconciler.
func (e *entry) found(reconciler string) []result.Raised {
	var found []result.Raised
	for _, j := range slices.Concat(e.jobs, e.further) {
		for _, c := range j.result.Comparisons {
			if c.Reconciler == reconciler {
				found = append(found, c.Head.Findings...)
			}
		}
	}
	return found
}

// failure is what kept a job from its end.
func (j *job) failure() error {
	for _, c := range j.result.Comparisons {
		for _, skip := range c.Head.Skips {
			if skip.Cause == result.ExperimentFailed || skip.Cause == result.ClusterDiffers {
				return errors.New(skip.Reason)
			}
		}
	}
	return j.err
}

// brings names a finding that the fixes bring, if there is one.
func (t retrial) brings(severities map[string]result.Severity) string {
	for _, c := range t.result.Comparisons {
		for _, f := range c.Head.Findings {
			if !gate.Repeats(f, t.known) && severities[f.Rule] != result.Off {
				return "the edit that was tried brings " + f.Rule + " on " + f.Object + " under " + t.Spec.Text
			}
		}
	}
	return ""
}

// staying returns the findings that were not seen to be gone.
func (t retrial) staying() []fix.Problem {
	var found []result.Raised
	var judged []string
	for _, c := range t.result.Comparisons {
		found = append(found, c.Head.Findings...)
		if c.Head.Installed || slices.Contains(c.Head.Checks, checks.Upgrade) {
			judged = append(judged, c.Head.Rules...)
		}
	}
	var staying []fix.Problem
	for _, old := range t.solved {
		stays := slices.ContainsFunc(found, func(f result.Raised) bool {
			return f.Rule == old.Rule && f.Object == old.Object && f.Group == old.Group && f.Namespace == old.Namespace
		})
		if stays || !slices.Contains(judged, old.Rule) {
			staying = append(staying, fix.Problem{Target: t.name, ID: old.ID})
		}
	}
	return staying
}
