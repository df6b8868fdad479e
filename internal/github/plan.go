package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/driftgate/driftgate/internal/gate"
	gitrunner "github.com/driftgate/driftgate/internal/git"
	"github.com/driftgate/driftgate/internal/result"
)

// plan is the flags that depend on the event as well as on the inputs.
type plan struct {
	base                  string
	failOn                result.FailOn
	all, requirePublished bool
	notes                 []string
}

func (r *Run) plan(ctx context.Context) (plan, error) {
	all, err := r.inputBool("all", false)
	if err != nil {
		return plan{}, err
	}
	requirePublished, err := r.inputBool("require-published", false)
	if err != nil {
		return plan{}, err
	}
	base, failOn := r.input("base"), result.FailOn(r.input("fail-on"))
	switch {
	case r.mode() != modeRelease && requirePublished:
		return plan{}, errors.New("the input require-published is for mode: release: set the input repo, or drop it")
	case r.mode() != modeRelease:
		return r.planCheck(ctx, plan{base: base, failOn: failOn, all: all})
	case base != "" && base != "none":
		return plan{}, errors.New("a release is checked against the last published version: remove the input base, or the input repo")
	}
	// Neither a label nor a new workflow opens the release gate.
	return plan{failOn: failOn, requirePublished: requirePublished}, nil
}

// planCheck completes what the inputs ask for. A change to the config is for the check command to notice.
func (r *Run) planCheck(ctx context.Context, p plan) (plan, error) {
	base, commit, whyNone, err := r.baseOf(ctx, p.base)
	if err != nil {
		return plan{}, err
	}
	var change workflowChange
	if commit != "" {
		change, err = r.event.workflowChange(ctx, commit)
	}
	if err != nil {
		return plan{}, fmt.Errorf("see whether the workflow changed: %w", err)
	}
	// A base of the user's choice may be older than the pull request, and so than the workflow.
	if p.base != "" {
		change.first = ""
	}
	whyAll := ""
	if len(change.files) > 0 {
		p.all, whyAll = true, fmt.Sprintf("%s changed, so what did not change is checked too.", change.files[0])
	}
	level, whyOpen := gate.Level(gate.PullRequest{FailOn: p.failOn, FirstWorkflow: change.first, AcceptLabel: r.acceptedBy(ctx)})
	p.base, p.failOn = base, level
	p.notes = slices.DeleteFunc([]string{whyNone, whyAll, whyOpen}, func(note string) bool { return note == "" })
	return p, nil
}

// baseOf gives the value of --base for the input of that name, and the commit that it stands for, if any.
func (r *Run) baseOf(ctx context.Context, input string) (base, commit, whyNone string, err error) {
	switch input {
	case "none":
		return "", "", "", nil
	case "":
		commit, whyNone, err = r.event.base(ctx)
		return commit, commit, whyNone, err
	}
	if _, err := os.Stat(input); err == nil {
		return input, "", "", nil
	}
	// What is no commit here may be a chart's reference, or another checkout's branch. The check command refuses the rest.
	commit, _ = gitrunner.Resolve(ctx, ".", input)
	return input, commit, "", nil
}

// acceptLabel is empty if no label accepts a change.
func (r *Run) acceptLabel() string {
	label := cmp.Or(r.input("accept-label"), gate.DefaultAcceptLabel)
	if label == "none" || r.mode() == modeRelease {
		return ""
	}
	return label
}

// acceptedBy is the accepting label, if the pull request has it.
func (r *Run) acceptedBy(ctx context.Context) string {
	label := r.acceptLabel()
	if label == "" || !slices.Contains(r.labels(ctx), label) {
		return ""
	}
	return label
}

func (p plan) flags() []string {
	var flags []string
	if p.base != "" {
		flags = append(flags, "--base="+p.base)
	}
	if p.all {
		flags = append(flags, "--all")
	}
	if p.requirePublished {
		flags = append(flags, "--require-published")
	}
	if p.failOn != "" {
		flags = append(flags, "--fail-on="+string(p.failOn))
	}
	return flags
}
