package runner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/driftgate/driftgate/internal/fix"
	"github.com/driftgate/driftgate/internal/fix/patch"
	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/unit"
	"github.com/driftgate/driftgate/internal/worker"
)

// Fixing says how a run looks for fixes.
type Fixing struct {
	// Rediscover finds the plans again, as if files had other contents.
	Rediscover func(context.Context, []patch.File) ([]unit.Plan, error)
	// Take, if set, gets each verified fix, to apply it. Fixes are then looked for for every new finding,
	// and tried with every target, reconciler and check of the run.
	Take func(fix.Proposal)
}

// repair is the targets that the same files decide, on their way to verified fixes.
type repair struct {
	entries []*entry
	// findings are those to fix, within the run's result.
	findings map[fix.Problem]*result.Finding
	// verified were tried together. Each of untried is tried with them, in turn.
	verified []fix.Proposal
	untried  [][]fix.Proposal
}

// addFixes gives findings the fixes that hold when their experiments run again. With nothing to fix, it runs nothing.
func (o Options) addFixes(ctx context.Context, r *result.Result, entries []*entry, p *pool) {
	repairs := o.repairs(r, entries)
	proposing := make([]*job, len(repairs))
	for i, rep := range repairs {
		proposing[i] = &job{Job: rep.entries[0].jobs[0].Job}
		proposing[i].FixFor, proposing[i].err = rep.request()
		if proposing[i].err == nil {
			p.submit(proposing[i])
		}
	}
	p.pending.Wait()
	for i, rep := range repairs {
		if err := proposing[i].failure(); err != nil {
			o.giveUp(rep, rep.problems(), err, p)
			continue
		}
		rep.take(*proposing[i].result.Fixes)
	}
	o.verify(ctx, repairs, p)
	for _, rep := range repairs {
		for _, proposal := range rep.verified {
			if err := o.offer(rep, proposal); err != nil {
				o.giveUp(rep, proposal.Solves, err, p)
			}
		}
	}
}

// repairs groups the targets by their chart's folder or, for a third-party chart, by the file that deploys it.
func (o Options) repairs(r *result.Result, entries []*entry) []*repair {
	var repairs []*repair
	byPath := map[string]*repair{}
	for _, e := range entries {
		path := e.target.Release.Chart.Source
		if e.target.ThirdParty {
			path = e.target.Path
		}
		if path == "" || len(e.jobs) == 0 || e.target.Release.Manifests != nil {
			continue
		}
		if byPath[path] == nil {
			byPath[path] = &repair{findings: map[fix.Problem]*result.Finding{}}
			repairs = append(repairs, byPath[path])
		}
		rep := byPath[path]
		rep.entries = append(rep.entries, e)
		findings := r.Targets[slices.IndexFunc(r.Targets, func(t result.Target) bool { return t.Name == e.name })].Findings
		for i, f := range findings {
			matters := o.Fixing.Take != nil || f.Severity == result.Error || gate.Fails(r.FailOn, f)
			if f.State == result.New && matters && fix.Covers(f.Rule) {
				rep.findings[fix.Problem{Target: e.name, ID: f.ID}] = &findings[i]
			}
		}
	}
	return slices.DeleteFunc(repairs, func(rep *repair) bool { return len(rep.findings) == 0 })
}

func (rep *repair) problems() []fix.Problem {
	return slices.SortedFunc(maps.Keys(rep.findings), func(a, b fix.Problem) int {
		return cmp.Or(cmp.Compare(a.Target, b.Target), cmp.Compare(rep.findings[a].Object, rep.findings[b].Object), cmp.Compare(a.ID, b.ID))
	})
}

// findingsOf returns those of the problems that are a target's, under one variant's flags or none.
func (rep *repair) findingsOf(problems []fix.Problem, e *entry, variant string) []result.Finding {
	var findings []result.Finding
	for _, problem := range problems {
		if problem.Target == e.name && rep.findings[problem].Variant == variant {
			findings = append(findings, *rep.findings[problem])
		}
	}
	return findings
}

// variants returns the zero variant, for the target's own values, and those that were tried.
func (e *entry) variants() []worker.Variant {
	variants := []worker.Variant{{}}
	for _, j := range e.further {
		for _, v := range j.Variants {
			if !slices.ContainsFunc(variants, func(other worker.Variant) bool { return other.Flags == v.Flags }) {
				variants = append(variants, v)
			}
		}
	}
	return variants
}

func (rep *repair) request() (*worker.FixRequest, error) {
	request := &worker.FixRequest{}
	for _, e := range rep.entries {
		for _, v := range e.variants() {
			subject := worker.FixSubject{Target: e.jobs[0].Target, Variant: v, Findings: rep.findingsOf(rep.problems(), e, v.Flags)}
			subject.Target.Name, subject.Target.Base = e.name, nil
			request.Subjects = append(request.Subjects, subject)
		}
	}
	first := rep.entries[0].target
	if !first.ThirdParty {
		return request, nil
	}
	text, err := os.ReadFile(first.Path)
	request.Deployer = &fix.Deployer{File: first.Path, Text: string(text)}
	return request, err
}

// take queues all the proposals that fit the user's files for one trial, which is enough as a rule.
func (rep *repair) take(plan fix.Plan) {
	for _, refusal := range plan.Refusals {
		rep.findings[refusal.Problem].NoFix = refusal.Reason
	}
	var fitting []fix.Proposal
	for _, proposal := range plan.Proposals {
		if _, err := patch.Read(proposal.Edits); err != nil {
			rep.refuse(proposal.Solves, "the file to edit is not in the checkout as it was checked: "+err.Error())
			continue
		}
		fitting = append(fitting, proposal)
	}
	if len(fitting) > 0 {
		rep.untried = [][]fix.Proposal{fitting}
	}
}

func (rep *repair) refuse(problems []fix.Problem, reason string) {
	for _, problem := range problems {
		rep.findings[problem].NoFix = reason
	}
}

// giveUp leaves a run's verdict alone, unless fixing is what it was asked to do.
func (o Options) giveUp(rep *repair, problems []fix.Problem, cause error, p *pool) {
	rep.refuse(problems, "no fix could be tried: "+cause.Error())
	if o.Fixing.Take != nil {
		p.fail(fmt.Errorf("no fix could be tried for %s: %w", rep.entries[0].name, cause))
	}
}

func (o Options) offer(rep *repair, proposal fix.Proposal) error {
	files, err := patch.Read(proposal.Edits)
	if err != nil {
		return err
	}
	shown, diff := result.Fix{Summary: proposal.Summary}, ""
	if proposal.Context != fix.Withheld {
		shown = proposal.Fix
		diff, err = patch.Unified(files, proposal.Context)
	}
	if err != nil {
		return err
	}
	for _, problem := range proposal.Solves {
		rep.findings[problem].Fix, rep.findings[problem].Patch = &shown, diff
	}
	if o.Fixing.Take != nil {
		o.Fixing.Take(proposal)
	}
	return nil
}
