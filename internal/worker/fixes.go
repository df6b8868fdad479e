package worker

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/fix"
	"github.com/driftgate/driftgate/internal/report"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/source/coverage"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/unit"
)

// FixRequest is the targets that the same files decide, with their findings to fix.
type FixRequest struct {
	Subjects []FixSubject
	// Deployer is nil unless they are third-party charts.
	Deployer *fix.Deployer
}

// FixSubject is a target under its own values, or under a variant.
type FixSubject struct {
	Target   unit.Target
	Variant  Variant
	Findings []result.Finding
}

// proposeFixes only renders. Another job tries what it proposes.
func (e *examination) proposeFixes(ctx context.Context, request FixRequest) (*fix.Plan, error) {
	secrets := &e.site.Sandbox.Secrets
	options := fix.Options{Deployer: request.Deployer, MayShow: func(text string) bool {
		// A patch that was masked or escaped would not apply.
		return secrets.Scrub(text) == text && report.Plain(text) == strings.ReplaceAll(text, "\r\n", "\n")
	}}
	for _, s := range request.Subjects {
		subject, err := e.fixSubject(ctx, s)
		if err != nil {
			return nil, err
		}
		options.Subjects = append(options.Subjects, subject)
	}
	defer limitTime(e.parent, searchLimit).Stop()
	plan, err := fix.Propose(ctx, options)
	for i, proposal := range plan.Proposals {
		plan.Proposals[i].Summary = secrets.ScrubProse(proposal.Summary)
	}
	for i, refusal := range plan.Refusals {
		plan.Refusals[i].Reason = secrets.ScrubProse(refusal.Reason)
	}
	return &plan, err
}

func (e *examination) fixSubject(ctx context.Context, s FixSubject) (fix.Subject, error) {
	loaded, err := e.load(ctx, s.Target)
	if err != nil {
		return fix.Subject{}, err
	}
	release := s.Variant.Values.On(loaded.head).Named(cmp.Or(s.Variant.ReleaseName, loaded.head.Name))
	// This tells the sandbox of the Secrets that templates spell out. The search says so if the chart does not render.
	_, _ = e.site.Render(ctx, render.Input{Release: release})
	kubeVersion, apiVersions, err := e.site.Sandbox.Capabilities()
	if err != nil {
		return fix.Subject{}, err
	}
	if len(release.Argo.APIVersions) > 0 {
		apiVersions = release.Argo.APIVersions
	}
	capabilities, err := coverage.Capabilities(cmp.Or(release.Argo.KubeVersion, kubeVersion), slices.Concat(apiVersions, s.Variant.Values.APIVersions))
	return fix.Subject{Target: s.Target.Name, Release: release, Capabilities: capabilities, Findings: s.Findings}, err
}
