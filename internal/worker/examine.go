package worker

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/internal/lab"
	"github.com/driftgate/driftgate/internal/reconcile"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/reconcile/tools"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/source/sensitive"
)

// examination runs the checks on a release, and then on its base to tell old findings from new.
type examination struct {
	Result
	parent *parent
}

func examine(ctx context.Context, request Request, p *parent) Result {
	e := &examination{parent: p}
	head := &lab.Session{Job: request.Job}
	if err := e.run(ctx, head, request.Sandbox); err != nil {
		reason := err.Error()
		if head.Sandbox != nil {
			reason, e.Faulty = head.Sandbox.Shorten(reason), head.Sandbox.ClusterErr() != nil
		}
		head.Skip(result.NotChecked{Blocking: true, Reason: reason})
	}
	e.Head = head.Finish()
	return e.Result
}

func (e *examination) run(ctx context.Context, head *lab.Session, options sandbox.Options) (err error) {
	if head.Sandbox, err = sandbox.Open(options); err != nil {
		return err
	}
	head.NewReconciler = func(s spec.Spec) (reconcile.Reconciler, error) { return tools.New(head.Sandbox, s) }
	head.Render = limitedRender(head.Sandbox, e.parent)
	if e.ServerVersion, err = head.Sandbox.ServerVersion(); err != nil {
		return err
	}
	if head.Release, err = render.Load(head.Target.Release); err != nil {
		return err
	}
	if head.Target.Base != nil {
		if head.Base, err = render.Load(*head.Target.Base); err != nil {
			return fmt.Errorf("the base: %w", err)
		}
	}
	sensitive.Learn(&head.Sandbox.Secrets, head.Release, head.Base)
	base := *head
	if err := head.InstallPrerequisites(ctx); err != nil {
		return err
	}
	err = e.runChecks(ctx, head, "")
	if head.Base == nil {
		return err
	}
	if err == nil && (len(head.Findings) > 0 || head.Installed) {
		err = e.runBase(ctx, &base, head)
	}
	if err != nil {
		head.Findings = nil // Without the base's, they would all be blamed on the change.
	}
	return err
}

// runBase finds which of the head's faults the base has too.
func (e *examination) runBase(ctx context.Context, base, head *lab.Session) error {
	base.Release, base.Base, base.Compared = head.Base, nil, &head.Report
	if head.BaseSpec != nil {
		base.Spec = *head.BaseSpec
		base.Spec.Text = head.Spec.Text // Findings are matched by it.
	}
	if err := e.runChecks(ctx, base, "base "); err != nil {
		return err
	}
	e.Base = base.Finish()
	if head.BaseSpec != nil {
		e.Base.Trials = nil // A verdict that other settings make worse is no regression of the chart.
	}
	if !head.Installed {
		// What the head never got to is not fixed.
		e.Base.Findings = slices.DeleteFunc(e.Base.Findings, func(f result.Finding) bool { return f.Rule != result.InstallFails })
	}
	return nil
}

func (e *examination) runChecks(ctx context.Context, s *lab.Session, label string) error {
	for i, check := range checks.All {
		wanted := s.Wants(check.Name) && (s.Compared == nil || slices.Contains(s.Compared.Checks, check.Name))
		switch {
		case i > 0 && (!wanted || check.Run == nil || check.NeedsBase && s.Base == nil):
			continue
		case i > 0 && !s.Installed:
			if len(s.Findings) > 0 {
				s.Skip(result.NotChecked{Check: check.Name, Reason: "the chart does not install"})
			}
			continue
		}
		e.parent.send(reply{Progress: label + check.Name})
		started, findings, trials := time.Now(), len(s.Findings), len(s.Trials)
		err := check.Run(ctx, s)
		e.Phases = append(e.Phases, Phase{label + check.Name, time.Since(started).Seconds()})
		if fault := s.Sandbox.ClusterErr(); fault != nil {
			err = fault
		}
		if err != nil {
			// What a check saw of a failing cluster is no verdict.
			s.Findings, s.Trials = s.Findings[:findings], s.Trials[:trials]
			return fmt.Errorf("the %s%s check could not finish: %w", label, check.Name, err)
		}
		if wanted {
			s.Checks = append(s.Checks, check.Name)
		}
	}
	return nil
}
