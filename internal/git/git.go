// Package git reads an earlier commit of a checkout. It writes nothing to the work tree, the index or the refs.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/unit"
)

const fetchMend = "in GitHub Actions, give actions/checkout fetch-depth: 0; elsewhere run git fetch --unshallow or fetch the ref"

// command runs git in one checkout.
type command struct {
	root string
	// index replaces the checkout's own, which even git diff may rewrite.
	index string
	input []byte
}

func (c command) run(ctx context.Context, args ...string) (string, error) {
	quiet := []string{"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false"}
	cmd := exec.CommandContext(ctx, "git", append(quiet, args...)...)
	cmd.Dir = c.root
	cmd.Env = append(slices.DeleteFunc(os.Environ(), locatesRepository), "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0")
	if c.index != "" {
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+c.index)
	}
	cmd.Stdin = bytes.NewReader(c.input)
	output, err := cmd.Output()
	if err == nil {
		return strings.TrimSuffix(string(output), "\n"), nil
	}
	if exit, exited := errors.AsType[*exec.ExitError](err); exited && ctx.Err() == nil {
		return "", fmt.Errorf("git failed: %s", strings.Join(strings.Fields(string(exit.Stderr)), " "))
	}
	return "", fmt.Errorf("git is %w: %w", unit.ErrUnavailable, err)
}

// locatesRepository recognises what git sets for its hooks, which may describe another checkout.
func locatesRepository(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"}, name)
}

// list runs a command whose output is separated by NUL.
func (c command) list(ctx context.Context, args ...string) ([]string, error) {
	output, err := c.run(ctx, args...)
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 }), err
}

// Head returns the commit that is checked out at root, or "" if there is none.
func Head(ctx context.Context, root string) string {
	commit, _ := command{root: root}.run(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	return commit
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
		if errors.Is(err, unit.ErrUnavailable) {
			return "", err
		}
		if err == nil {
			return c.forkPoint(ctx, name, commit)
		}
	}
	return "", errors.New("it is neither a path nor a commit in this checkout; " + fetchMend)
}

func (c command) forkPoint(ctx context.Context, name, commit string) (string, error) {
	full, err := c.run(ctx, "rev-parse", "--symbolic-full-name", name)
	if err != nil || !strings.HasPrefix(full, "refs/heads/") && !strings.HasPrefix(full, "refs/remotes/") {
		return commit, err
	}
	fork, err := c.run(ctx, "merge-base", commit, "HEAD")
	if err != nil && !errors.Is(err, unit.ErrUnavailable) {
		return "", errors.New("this checkout has no history in common with it; " + fetchMend)
	}
	return fork, err
}
