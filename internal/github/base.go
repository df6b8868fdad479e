package github

import (
	"context"
	"fmt"
	"strings"
)

// base finds the commit that the event's change replaces, or says why there is none.
func (e event) base(ctx context.Context) (commit, whyNone string, err error) {
	switch {
	case e.name == onPullRequest:
		commit, err = e.pullRequestBase(ctx)
	case e.name == onMergeGroup:
		commit, err = fetched(ctx, e.MergeGroup.GetBaseSHA())
	case e.name == onRelease, e.name == onPush && strings.HasPrefix(e.Ref, "refs/tags/"):
		return "", "A tag has no base in git, so no upgrade is checked. Set the input repo to check the upgrade from the last published version.", nil
	case e.name == onPush:
		commit, err = e.pushBase(ctx)
	}
	if err != nil {
		return "", "", fmt.Errorf("find the base of this %s: %w: run actions/checkout with fetch-depth: 0 before this step, or set the input base", e.name, err)
	}
	if commit == "" {
		whyNone = fmt.Sprintf("This %s has no earlier commit to compare with, so every chart is checked, and no upgrade.", e.name)
	}
	return commit, whyNone, nil
}

// pullRequestBase prefers the test merge's first parent: the payload's base.sha
// can be older, which would blame the pull request for other people's commits.
func (e event) pullRequestBase(ctx context.Context) (string, error) {
	parents, err := parentsOfHead(ctx)
	if err != nil {
		return "", err
	}
	if len(parents) == 2 && parents[1] == e.commit() {
		return fetched(ctx, parents[0])
	}
	base, err := fetched(ctx, e.PullRequest.GetBase().GetSHA())
	if err != nil {
		return "", err
	}
	return mergeBase(ctx, base)
}

// pushBase is the branch's previous tip. A new or rewritten branch is compared
// with the commit at which it left the default branch.
func (e event) pushBase(ctx context.Context) (string, error) {
	if strings.Trim(e.Before, "0") != "" {
		before, err := fetched(ctx, e.Before)
		if err == nil || !e.Forced {
			return before, err
		}
	}
	trunk := "refs/heads/" + e.Repository.DefaultBranch
	if e.Repository.DefaultBranch == "" || e.Ref == trunk {
		return "", nil
	}
	tip, err := branchTip(ctx, e.Repository.DefaultBranch)
	if err != nil {
		return "", err
	}
	return mergeBase(ctx, tip)
}
