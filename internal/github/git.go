package github

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	gitrunner "github.com/driftgate/driftgate/internal/git"
)

var commitID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// git runs in the working directory.
func git(ctx context.Context, args ...string) (string, error) {
	return gitrunner.Run(ctx, ".", args[0], args[1:]...)
}

// parentsOfHead reads the commit object itself, since a shallow clone hides HEAD^.
func parentsOfHead(ctx context.Context) ([]string, error) {
	commit, err := git(ctx, "cat-file", "commit", "HEAD")
	header, _, _ := strings.Cut(commit, "\n\n")
	var parents []string
	for line := range strings.SplitSeq(header, "\n") {
		if parent, ok := strings.CutPrefix(line, "parent "); ok {
			parents = append(parents, parent)
		}
	}
	return parents, err
}

func isShallow(ctx context.Context) bool {
	answer, _ := git(ctx, "rev-parse", "--is-shallow-repository") // The next command reports a broken repository.
	return answer == "true"
}

// fetch gets commits and moves no ref. The depth applies only to a
// shallow clone: it would cut off the history of a full one.
func fetch(ctx context.Context, depth string, commits ...string) error {
	args := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc"}
	if isShallow(ctx) {
		args = append(args, depth)
	}
	_, err := git(ctx, slices.Concat(args, []string{"origin"}, commits)...)
	return err
}

// fetched returns the commit once it is in the repository.
func fetched(ctx context.Context, commit string) (string, error) {
	if !commitID.MatchString(commit) {
		return "", fmt.Errorf("the event gives %q for a commit", commit)
	}
	if _, err := git(ctx, "cat-file", "-e", commit+"^{commit}"); err == nil {
		return commit, nil
	}
	return commit, fetch(ctx, "--depth=1", commit)
}

// branchTip asks the remote only when the checkout did not bring the branch.
func branchTip(ctx context.Context, branch string) (string, error) {
	if tip, err := git(ctx, "rev-parse", "--verify", "refs/remotes/origin/"+branch); err == nil {
		return tip, nil
	}
	listing, err := git(ctx, "ls-remote", "--exit-code", "origin", "refs/heads/"+branch)
	if err != nil {
		return "", err
	}
	tip, _, _ := strings.Cut(listing, "\t")
	return fetched(ctx, tip)
}

// mergeBase needs all history: in a part of it, git may find none, or too old a one.
func mergeBase(ctx context.Context, commit string) (string, error) {
	head, err := git(ctx, "rev-parse", "HEAD")
	if err == nil && isShallow(ctx) {
		err = fetch(ctx, "--unshallow", head, commit)
	}
	if err != nil {
		return "", err
	}
	return git(ctx, "merge-base", head, commit)
}
