// Package fix proposes edits to a chart's templates, or to the HelmRelease or Application of a third-party chart.
//
// A template is not YAML until it is rendered, so no edit is trusted for how it looks: each is rendered, and proposed only
// if the render differs in nothing but the intended fields. It needs no cluster. Its caller runs the experiments again.
package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/driftgate/driftgate/internal/fix/patch"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/source/render"
)

// Subject is one way in which a chart is rendered: a target, or a variant of one.
type Subject struct {
	// Target is the target's name.
	Target       string
	Release      *render.Release
	Capabilities *common.Capabilities
	// Findings are those to fix. A subject without any is there so that no edit does it harm.
	Findings []result.Finding
}

// Problem names a finding within a run.
type Problem struct{ Target, ID string }

// Proposal is the edits for all the causes of a finding. Other findings may have the same ones.
type Proposal struct {
	result.Fix
	Solves []Problem
	// Override is what the edits should amount to, if they are to a HelmRelease or an Application.
	Override *Override
	// Context is how many lines around the edits can be shown, or Withheld.
	Context int
}

// Withheld is the Context of edits that cannot be shown at all.
const Withheld = -1

// Refusal says why a finding has no proposal.
type Refusal struct {
	Problem
	Reason string
}

// Plan is plain data that travels as JSON. Its proposals can all be applied together.
type Plan struct {
	Proposals []Proposal
	Refusals  []Refusal
}

// Options say what to propose for.
type Options struct {
	// Subjects are all of one chart in the checkout, or all deployed by Deployer.
	Subjects []Subject
	// Deployer is nil unless the charts are third-party charts.
	Deployer *Deployer
	// MayShow reports whether a text is fit for a report.
	MayShow func(string) bool
}

// Propose looks for edits for the subjects' findings. A finding of a kind that no edit is known for is not in the plan.
func Propose(ctx context.Context, o Options) (Plan, error) {
	p := planner{mayShow: o.MayShow}
	var controls []*control
	for _, subject := range o.Subjects {
		c, err := newControl(ctx, subject)
		if err != nil {
			// The error may quote values, and the install has told it already.
			p.refuse(problemsOf(subject.Target, subject.Findings), errors.New("the chart does not render without a cluster"))
			continue
		}
		controls = append(controls, c)
	}
	var err error
	switch {
	case len(controls) == 0:
	case o.Deployer != nil:
		err = p.editDeployer(ctx, *o.Deployer, controls)
	default:
		err = p.editChart(ctx, controls)
	}
	return p.Plan, errors.Join(err, ctx.Err())
}

// Edited returns a copy of a release whose chart has the edits.
func Edited(release *render.Release, edits []result.TextEdit) (*render.Release, error) {
	texts := map[string]string{}
	for _, file := range release.Files {
		name := release.Path(file.Name)
		if !slices.ContainsFunc(edits, func(e result.TextEdit) bool { return e.File == name }) {
			continue
		}
		text, err := patch.Apply(name, string(file.Data), edits)
		if err != nil {
			return nil, err
		}
		texts[file.Name] = text
	}
	return release.WithTexts(texts), nil
}

func problemsOf(target string, findings []result.Finding) []Problem {
	var problems []Problem
	for _, f := range findings {
		problems = append(problems, Problem{target, f.ID})
	}
	return problems
}

// planner keeps a plan's proposals apart from each other.
type planner struct {
	Plan
	mayShow func(string) bool
}

func (p *planner) refuse(problems []Problem, cause error) {
	for _, problem := range problems {
		p.Refusals = append(p.Refusals, Refusal{problem, cause.Error()})
	}
}

// add completes a proposal from its goals and its files.
func (p *planner) add(proposal Proposal, goals []goal, files []patch.File) error {
	for _, f := range files {
		proposal.Edits = append(proposal.Edits, patch.Between(f.Name, f.Before, f.After)...)
	}
	for i, other := range p.Proposals {
		if slices.Equal(other.Edits, proposal.Edits) {
			p.Proposals[i].Solves = append(other.Solves, proposal.Solves...)
			return nil
		}
		if _, apart := patch.Join(other.Edits, proposal.Edits); !apart {
			p.refuse(proposal.Solves, errors.New("another fix changes the same lines: take that one first"))
			return nil
		}
	}
	var sentences []string
	for _, g := range goals {
		if !slices.Contains(sentences, g.summary()) {
			sentences = append(sentences, g.summary())
		}
	}
	proposal.Summary = strings.Join(sentences, " ")
	for proposal.Context = 1; proposal.Context > Withheld; proposal.Context-- {
		diff, err := patch.Unified(files, proposal.Context)
		if err != nil {
			return fmt.Errorf("show a fix: %w", err)
		}
		if p.mayShow(diff) {
			break
		}
	}
	p.Proposals = append(p.Proposals, proposal)
	return nil
}
