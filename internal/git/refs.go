package git

import (
	"context"
	"errors"
	"strings"
)

const howToFetch = "in GitHub Actions, give actions/checkout fetch-depth: 0; elsewhere run git fetch --unshallow or fetch the ref"

// Head returns the commit that is checked out at root, or "" if git names none.
func Head(ctx context.Context, root string) string {
	commit, err := Run(ctx, root, "rev-parse", "--verify", "--quiet", "HEAD")
	if err != nil {
		return "" // It only labels a report, and a run without a base needs no git.
	}
	return commit
}

// Resolve returns the commit that Open would take ref for.
func Resolve(ctx context.Context, root, ref string) (string, error) {
	return command{root: root}.resolve(ctx, ref)
}

// resolve returns the commit that ref stands for as a base. For a branch that is where HEAD
// left it, so that what others have merged since is not taken for this change.
func (c command) resolve(ctx context.Context, ref string) (string, error) {
	if strings.HasPrefix(ref, "-") {
		return "", errors.New("a git ref cannot start with a dash")
	}
	// A CI checkout has its branches only under origin/.
	for _, name := range []string{ref, "origin/" + ref} {
		commit, err := c.run(ctx, "rev-parse", "--verify", "--quiet", name+"^{commit}")
		if err == nil {
			return c.forkPoint(ctx, name, commit)
		}
		if !answeredNo(err) {
			return "", err
		}
	}
	return "", errors.New("it is neither a path nor a commit in this checkout; " + howToFetch)
}

func (c command) forkPoint(ctx context.Context, name, commit string) (string, error) {
	full, err := c.run(ctx, "rev-parse", "--symbolic-full-name", name)
	if err != nil || !strings.HasPrefix(full, "refs/heads/") && !strings.HasPrefix(full, "refs/remotes/") {
		return commit, err
	}
	fork, err := c.run(ctx, "merge-base", commit, "HEAD")
	if answeredNo(err) {
		return "", errors.New("this checkout has no history in common with it; " + howToFetch)
	}
	return fork, err
}
