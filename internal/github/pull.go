package github

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	gh "github.com/google/go-github/v60/github"
)

// The merge queue names its branch after the pull request; the payload has no number.
var queueBranch = regexp.MustCompile(`/pr-([1-9][0-9]{0,8})-[0-9a-f]+$`)

// labels are those of the change's pull request. They are looked up in the merge
// queue and after the merge, so that an accepted break does not fail there.
func (r *Run) labels(ctx context.Context) []string {
	e := r.event
	pull := e.PullRequest
	if e.name == onMergeGroup || e.name == onPush {
		err := r.withAPI(ctx, func(client *gh.Client) (err error) {
			pull, err = e.mergingPull(ctx, client)
			return err
		})
		if err != nil {
			r.log("The pull request's labels could not be read, so none accepts this change: " + err.Error())
		}
	}
	if pull == nil {
		return nil
	}
	var names []string
	for _, label := range pull.Labels {
		names = append(names, label.GetName())
	}
	return names
}

// mergingPull is the pull request that a merge group or a push merges, or nil.
func (e event) mergingPull(ctx context.Context, client *gh.Client) (*gh.PullRequest, error) {
	if match := queueBranch.FindStringSubmatch(e.MergeGroup.GetHeadRef()); match != nil {
		number, _ := strconv.Atoi(match[1]) // The pattern admits only small numbers.
		pull, _, err := client.PullRequests.Get(ctx, e.owner, e.repo, number)
		return pull, err
	}
	pulls, _, err := client.PullRequests.ListPullRequestsWithCommit(ctx, e.owner, e.repo, e.sha, &gh.ListOptions{PerPage: pageSize})
	if i := slices.IndexFunc(pulls, func(p *gh.PullRequest) bool { return p.GetMergeCommitSHA() == e.sha }); i >= 0 {
		return pulls[i], nil
	}
	return nil, err
}

// hasPull reports whether there can be a pull request to comment on.
func (e event) hasPull() bool {
	return e.isPullRequest() || e.name == onWorkflowRun && e.WorkflowRun.GetEvent() == onPullRequest
}

// pullNumber is 0 when no open pull request has the tested commit as its head any more.
// Under workflow_run it goes by the event alone: the payload lists no pull request of a fork.
func (e event) pullNumber(ctx context.Context, client *gh.Client) (int, error) {
	if e.isPullRequest() {
		return e.Number, nil
	}
	source := e.WorkflowRun.GetHeadRepository()
	pulls, err := allPages(func(page gh.ListOptions) ([]*gh.PullRequest, *gh.Response, error) {
		head := source.GetOwner().GetLogin() + ":" + e.WorkflowRun.GetHeadBranch()
		return client.PullRequests.List(ctx, e.owner, e.repo, &gh.PullRequestListOptions{State: "open", Head: head, ListOptions: page})
	})
	pulls = slices.DeleteFunc(pulls, func(p *gh.PullRequest) bool {
		return p.GetHead().GetSHA() != e.commit() || p.GetHead().GetRepo().GetFullName() != source.GetFullName()
	})
	switch len(pulls) {
	case 0:
		return 0, err
	case 1:
		return pulls[0].GetNumber(), nil
	}
	return 0, fmt.Errorf("%d open pull requests have this head, and the event does not say which was tested", len(pulls))
}
