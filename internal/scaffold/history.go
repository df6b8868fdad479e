package scaffold

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/driftgate/driftgate/internal/git"
)

const (
	// commitsRead is how far back a repository's habits count.
	commitsRead = 100
	// leastChanges tells a habit from a slip.
	leastChanges = 3
)

// defaultBranch is origin's, or else a usual one that is there, or else the current one.
func defaultBranch(ctx context.Context, root string) string {
	remote, err := git.Run(ctx, root, "symbolic-ref", "--short", "refs/remotes/origin/HEAD")
	if err == nil {
		return strings.TrimPrefix(remote, "origin/")
	}
	for _, usual := range []string{"main", "master"} {
		if _, err := git.Resolve(ctx, root, usual); err == nil {
			return usual
		}
	}
	current, err := git.Run(ctx, root, "symbolic-ref", "--short", "HEAD")
	if err != nil {
		return "main" // It is no repository yet.
	}
	return current
}

// bumpsSeparately reports whether most of what was merged into the charts left their versions for a later change.
func bumpsSeparately(ctx context.Context, root string, charts []string) (bool, error) {
	if len(charts) == 0 || git.Head(ctx, root) == "" {
		return false, nil
	}
	var contents, metadata []string
	for _, chart := range charts {
		contents = append(contents, ":(literal)"+path.Join(chart, "templates"), ":(literal)"+path.Join(chart, "values.yaml"))
		metadata = append(metadata, ":(literal)"+path.Join(chart, "Chart.yaml"))
	}
	changes, err := merges(ctx, root, contents, "--max-count="+strconv.Itoa(commitsRead))
	if err != nil || len(changes) == 0 {
		return false, err
	}
	// A chart's first commit is no bump.
	bumps, err := merges(ctx, root, metadata, "-G^version:", "--diff-filter=M", changes[len(changes)-1]+"..HEAD")
	if err != nil {
		return false, err
	}
	changes = changes[:len(changes)-1] // Nothing is known of the oldest, which the range leaves out.
	unbumped := slices.DeleteFunc(slices.Clone(changes), func(commit string) bool { return slices.Contains(bumps, commit) })
	bumpedAlone := slices.ContainsFunc(bumps, func(commit string) bool { return !slices.Contains(changes, commit) })
	return bumpedAlone && len(unbumped) >= leastChanges && 2*len(unbumped) > len(changes), nil
}

// merges lists the commits that touch these paths, newest first. A merged pull request counts as one.
func merges(ctx context.Context, root string, paths []string, options ...string) ([]string, error) {
	options = append([]string{"--first-parent", "--format=%H", "--no-patch", "--no-show-signature", "--no-textconv", "--no-follow"}, options...)
	listing, err := git.Run(ctx, root, "log", slices.Concat(options, []string{"--"}, paths)...)
	return strings.Fields(listing), err
}
