package github

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	gh "github.com/google/go-github/v60/github"

	"github.com/driftgate/driftgate/internal/result"
)

const withdrawn = "driftgate suggested a fix here. It no longer applies."

// suggest keeps a review comment for each edit of the verified fixes that lie on the pull request's diff.
// As with the comment, a failure is only a warning.
func (r *Run) suggest(ctx context.Context, res result.Result) {
	if !r.mayComment(res) {
		return
	}
	// A job that only posts a saved result may have no checkout. Files are then taken to be from the repository's root.
	folder, _ := git(ctx, "rev-parse", "--show-prefix")
	s := suggester{event: r.event, res: res, folder: folder, marker: strings.TrimSpace(r.marker())}
	err := r.withAPI(ctx, func(client *gh.Client) error { return s.update(ctx, client) })
	switch {
	case denied(err): // The comment has told of the token.
		r.log("The token may not suggest fixes.")
	case err != nil:
		r.warn("The suggested fixes could not be updated: " + err.Error())
	}
}

type suggester struct {
	event
	res result.Result
	// folder is the working directory within the repository.
	folder, marker string
}

func (s suggester) update(ctx context.Context, client *gh.Client) error {
	number, err := s.pullNumber(ctx, client)
	if err != nil || number == 0 {
		return err
	}
	wanted, err := s.wanted(ctx, client, number)
	if err != nil {
		return err
	}
	all, err := allPages(func(page gh.ListOptions) ([]*gh.PullRequestComment, *gh.Response, error) {
		return client.PullRequests.ListComments(ctx, s.owner, s.repo, number, &gh.PullRequestListCommentsOptions{ListOptions: page})
	})
	if err != nil {
		return err
	}
	earlier, err := s.own(ctx, client, all)
	if err != nil {
		return err
	}
	var stale []*gh.PullRequestComment
	for _, comment := range earlier {
		i := slices.IndexFunc(wanted, func(w suggestion) bool { return w.postedAs(comment) })
		switch {
		case i >= 0:
			wanted = slices.Delete(wanted, i, i+1)
		case s.res.Outcome != result.Incomplete: // Such a run does not show that the finding is gone.
			stale = append(stale, comment)
		}
	}
	if len(wanted)+len(stale) == 0 {
		return nil
	}
	// An old run can finish last.
	pull, _, err := client.PullRequests.Get(ctx, s.owner, s.repo, number)
	if err != nil || pull.GetHead().GetSHA() != s.commit() {
		return err
	}
	for _, comment := range stale {
		answered := slices.ContainsFunc(all, func(other *gh.PullRequestComment) bool { return other.GetInReplyTo() == comment.GetID() })
		if err := s.withdraw(ctx, client, comment, answered); err != nil {
			return err
		}
	}
	for _, w := range wanted {
		if _, _, err := client.PullRequests.CreateComment(ctx, s.owner, s.repo, number, w.comment(s.commit())); err != nil {
			return fmt.Errorf("%s:%d: %w", w.path, w.last, err)
		}
	}
	return nil
}

func (s suggester) wanted(ctx context.Context, client *gh.Client, number int) ([]suggestion, error) {
	var fixed []result.Finding
	for _, t := range s.res.Targets {
		fixed = append(fixed, slices.DeleteFunc(slices.Clone(t.Findings), func(f result.Finding) bool { return f.State != result.New || f.Fix == nil })...)
	}
	if len(fixed) == 0 {
		return nil, nil
	}
	files, err := allPages(func(page gh.ListOptions) ([]*gh.CommitFile, *gh.Response, error) {
		return client.PullRequests.ListFiles(ctx, s.owner, s.repo, number, &page)
	})
	return s.suggestions(fixed, files), err
}

// own returns our suggestions. Anyone can paste a marker, so the author must match too.
func (s suggester) own(ctx context.Context, client *gh.Client, all []*gh.PullRequestComment) ([]*gh.PullRequestComment, error) {
	marked := slices.DeleteFunc(slices.Clone(all), func(c *gh.PullRequestComment) bool { return !strings.HasPrefix(c.GetBody(), s.marker) })
	if len(marked) == 0 {
		return nil, nil
	}
	v, err := askViewer(ctx, client, []*gh.IssueComment{{NodeID: marked[0].NodeID}})
	return slices.DeleteFunc(marked, func(c *gh.PullRequestComment) bool { return !v.owns(&gh.IssueComment{User: c.User}) }), err
}

// withdraw keeps a thread that people have written in.
func (s suggester) withdraw(ctx context.Context, client *gh.Client, comment *gh.PullRequestComment, answered bool) error {
	var err error
	if answered {
		_, _, err = client.PullRequests.EditComment(ctx, s.owner, s.repo, comment.GetID(), &gh.PullRequestComment{Body: new(withdrawn)})
	} else {
		_, err = client.PullRequests.DeleteComment(ctx, s.owner, s.repo, comment.GetID())
	}
	if response, _ := refusal(err); response != nil && response.StatusCode == http.StatusNotFound {
		return nil // Somebody else was first.
	}
	return err
}
