package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

// Invocation is what the step was asked to do.
type Invocation struct {
	// Args start with check, release or report, and end with "--" and the paths.
	Args []string
	// Notes say what was decided on the user's behalf.
	Notes []string
	// Commit is the tested commit.
	Commit string
}

// Stamp adds the notes and the commit to the result of executing Args.
func (inv Invocation) Stamp(r *result.Result) {
	r.Notes = append(r.Notes, inv.Notes...)
	r.Commit = cmp.Or(r.Commit, inv.Commit)
	gate.Decide(r)
}

// plan is the flags that depend on the event as well as on the inputs.
type plan struct {
	base, failOn string
	all          bool
	notes        []string
}

// Invocation turns the inputs and the event into a command line. It may fetch commits
// into the git repository of the working directory.
func (r *Run) Invocation(ctx context.Context) (Invocation, error) {
	if err := r.validateInputs(); err != nil {
		return Invocation{}, err
	}
	mode, paths := r.mode(), r.inputLines("paths")
	if mode == modeReport {
		files, err := savedResults(paths)
		return Invocation{Args: slices.Concat([]string{mode, "--"}, files), Commit: r.event.commit()}, err
	}
	flags, err := r.flags()
	if err != nil {
		return Invocation{}, err
	}
	p, err := r.plan(ctx)
	if err != nil {
		return Invocation{}, err
	}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	return Invocation{slices.Concat([]string{mode}, flags, p.flags(), []string{"--"}, paths), p.notes, r.event.commit()}, nil
}

func (r *Run) plan(ctx context.Context) (plan, error) {
	all, err := r.inputBool("all", false)
	if err != nil {
		return plan{}, err
	}
	p := plan{base: r.input("base"), failOn: r.input("fail-on"), all: all}
	// Nothing below may open the release gate.
	if r.mode() == modeRelease {
		if p.base != "" && p.base != "none" {
			return plan{}, errors.New("a release is checked against the last published version: remove the input base, or the input repo")
		}
		return plan{failOn: p.failOn}, nil
	}
	switch p.base {
	case "none":
		p.base = ""
	case "":
		if err := r.planBase(ctx, &p); err != nil {
			return plan{}, err
		}
	}
	if label := cmp.Or(r.input("accept-label"), "driftgate-accept"); label != "none" && slices.Contains(r.labels(ctx), label) {
		p.stopGating(fmt.Sprintf("The label %s accepts this change, so its findings do not gate.", label))
	}
	return p, nil
}

func (r *Run) planBase(ctx context.Context, p *plan) error {
	base, whyNone, err := r.event.base(ctx)
	if err != nil {
		return err
	}
	if p.base = base; base == "" {
		p.notes = append(p.notes, whyNone)
		return nil
	}
	file, err := firstChanged(ctx, base, r.setupFiles())
	if file != "" {
		p.all = true
		p.stopGating(fmt.Sprintf("This change adds or changes %s, so every chart is checked and no finding gates.", file))
	}
	return err
}

// setupFiles are the pathspecs of the files that set driftgate up.
func (r *Run) setupFiles() []string {
	files := []string{".driftgate.yaml", ".driftgate.yml"}
	if config := r.input("config"); filepath.IsLocal(config) {
		files = []string{":(literal)" + config}
	}
	if r.event.workflowFile != "" {
		files = append(files, ":(top,literal)"+r.event.workflowFile)
	}
	return files
}

func (p *plan) stopGating(why string) {
	p.failOn, p.notes = string(result.FailNever), append(p.notes, why)
}

func (p plan) flags() []string {
	var flags []string
	if p.base != "" {
		flags = append(flags, "--base="+p.base)
	}
	if p.all {
		flags = append(flags, "--all")
	}
	if p.failOn != "" {
		flags = append(flags, "--fail-on="+p.failOn)
	}
	return flags
}

// savedResults finds the JSON files at or below the paths. An artifact is untrusted, so links are not followed.
func savedResults(paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, errors.New("mode: report needs the input paths: the saved JSON results, or folders of them")
	}
	var files []string
	for _, root := range paths {
		found := len(files)
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && (path == root || filepath.Ext(path) == ".json") {
				files = append(files, path)
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("find saved results: %w: see whether the checking job uploaded its json-file", err)
		}
		if len(files) == found {
			return nil, fmt.Errorf("%s holds no JSON result: see whether the checking job uploaded its json-file", root)
		}
	}
	return files, nil
}
