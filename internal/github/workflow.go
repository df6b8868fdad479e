package github

import (
	"context"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// namesDriftgate matches a line of YAML, but not its comment.
var namesDriftgate = regexp.MustCompile(`(?im)^[^#\n]*driftgate`)

// workflowChange is what a change does to the workflows that run driftgate.
type workflowChange struct {
	// files are those that it adds, edits or deletes.
	files []string
	// first names the running workflow if the change adds it, and nothing ran driftgate before.
	first string
}

// workflowChange compares HEAD with a commit.
func (e event) workflowChange(ctx context.Context, base string) (workflowChange, error) {
	// The running workflow may leave the work to a reusable one, or to an action of the repository's own.
	before, err := runningDriftgate(ctx, base)
	if err != nil {
		return workflowChange{}, err
	}
	now, err := runningDriftgate(ctx, "HEAD")
	if err != nil {
		return workflowChange{}, err
	}
	files, err := changedFiles(ctx, base, slices.Concat([]string{e.workflowFile}, before, now), "--no-renames")
	if err != nil || len(before) > 0 || !slices.Contains(files, e.workflowFile) {
		return workflowChange{files: files}, err
	}
	// A renamed workflow is not new, even if it runs a copy of driftgate under another name.
	added, err := changedFiles(ctx, base, []string{path.Dir(e.workflowFile)}, "--find-renames", "--diff-filter=A")
	if err != nil || !slices.Contains(added, e.workflowFile) {
		return workflowChange{files: files}, err
	}
	return workflowChange{files: files, first: e.workflowFile}, nil
}

// runningDriftgate lists a commit's workflows and actions that name driftgate.
func runningDriftgate(ctx context.Context, commit string) ([]string, error) {
	listing, err := git(ctx, "ls-tree", "-r", "-z", "--name-only", "--full-tree", commit, "--", ".github/workflows", ".github/actions")
	if err != nil {
		return nil, err
	}
	var files []string
	for _, file := range splitNUL(listing) {
		if !slices.Contains([]string{".yml", ".yaml"}, path.Ext(file)) {
			continue
		}
		text, err := git(ctx, "cat-file", "blob", commit+":"+file)
		if err != nil {
			return nil, err
		}
		if namesDriftgate.MatchString(text) {
			files = append(files, file)
		}
	}
	return files, nil
}

// changedFiles lists what differs between base and HEAD at these paths from the repository's root.
func changedFiles(ctx context.Context, base string, paths []string, options ...string) ([]string, error) {
	var pathspecs []string
	for _, p := range paths {
		if filepath.IsLocal(p) {
			pathspecs = append(pathspecs, ":(top,literal)"+p)
		}
	}
	if len(pathspecs) == 0 {
		return nil, nil
	}
	names, err := git(ctx, slices.Concat([]string{"diff-tree", "-r", "-z", "--name-only"}, options, []string{base, "HEAD", "--"}, pathspecs)...)
	return splitNUL(names), err
}

func splitNUL(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == 0 })
}
