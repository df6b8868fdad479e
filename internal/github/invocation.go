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
