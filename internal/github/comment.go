package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	gh "github.com/google/go-github/v60/github"

	"github.com/driftgate/driftgate/internal/report"
	"github.com/driftgate/driftgate/internal/result"
)

const (
	commentLimit = 65536
	// actionsBot writes the comments of GITHUB_TOKEN.
	actionsBot = "github-actions[bot]"
)

// comment keeps one comment up to date. A failure is only a warning: the verdict alone sets the exit code.
func (r *Run) comment(ctx context.Context, res result.Result) {
	if !r.mayComment(res) {
		return
	}
	c := stickyComment{event: r.event, marker: r.marker(), onlyUpdate: len(res.Targets)+len(res.Errors)+len(res.Findings) == 0 && !report.EditsTheGate(res)}
	c.body = c.marker + report.Comment(res, report.MarkdownOptions{
		Limit:       commentLimit - len(c.marker),
		RestAt:      fmt.Sprintf("the [job summary](%s)", r.url()),
		AcceptLabel: r.acceptLabel(),
	})
	var done string
	err := r.withAPI(ctx, func(client *gh.Client) (err error) {
		done, err = c.post(ctx, client)
		return err
	})
	switch {
	case denied(err):
		r.warn("The token may not comment; the report is in the job summary. Grant pull-requests: write, " +
			"or for forks and Dependabot post from a workflow_run workflow. GitHub said: " + err.Error())
	case err != nil:
		r.warn("The comment could not be posted; the report is in the job summary: " + err.Error())
	default:
		r.log(done)
	}
}

// mayComment is false for a shard, whose result is posted once it has been merged.
func (r *Run) mayComment(res result.Result) bool {
	wanted, _ := r.inputBool("comment", true) // Invocation reports a bad value.
	return wanted && r.event.hasPull() && res.Shard == nil && r.input("shard") == ""
}

// marker is escaped, so that no key can end the HTML comment.
func (r *Run) marker() string {
	key := modeCheck
	if r.mode() == modeRelease {
		key = modeRelease
	}
	return fmt.Sprintf("<!-- driftgate:%.1000s -->\n", url.QueryEscape(cmp.Or(r.input("comment-key"), key)))
}

type stickyComment struct {
	event
	marker, body string
	// onlyUpdate is set when nothing that is deployed or that gates is touched, which is worth saying only to correct an earlier comment.
	onlyUpdate bool
}

// post says what it did.
func (c stickyComment) post(ctx context.Context, client *gh.Client) (string, error) {
	const moved = "No comment: the tested commit is no longer the head of the pull request."
	number, err := c.pullNumber(ctx, client)
	if err != nil || number == 0 {
		return moved, err
	}
	earlier, err := c.find(ctx, client, number)
	switch {
	case err != nil:
		return "", err
	case earlier == nil && c.onlyUpdate:
		return "No comment: the pull request touches nothing that is deployed.", nil
	case strings.TrimSpace(earlier.GetBody()) == strings.TrimSpace(c.body):
		return "The comment is up to date.", nil
	}
	// An old run can finish last. Asking just before the write leaves the least time for a push.
	pull, _, err := client.PullRequests.Get(ctx, c.owner, c.repo, number)
	if err != nil || pull.GetHead().GetSHA() != c.commit() {
		return moved, err
	}
	if earlier != nil {
		_, response, err := client.Issues.EditComment(ctx, c.owner, c.repo, earlier.GetID(), &gh.IssueComment{Body: &c.body})
		if deleted := response != nil && response.StatusCode == http.StatusNotFound; !deleted {
			return "Updated the comment.", err
		}
	}
	_, _, err = client.Issues.CreateComment(ctx, c.owner, c.repo, number, &gh.IssueComment{Body: &c.body})
	return "Posted the comment.", err
}

// find returns our newest visible comment, or nil. Anyone can paste a marker, and
// other workflows write as the same bot, so both the author and the start must match.
func (c stickyComment) find(ctx context.Context, client *gh.Client, number int) (*gh.IssueComment, error) {
	comments, err := allPages(func(page gh.ListOptions) ([]*gh.IssueComment, *gh.Response, error) {
		return client.Issues.ListComments(ctx, c.owner, c.repo, number, &gh.IssueListCommentsOptions{ListOptions: page})
	})
	marked := slices.DeleteFunc(comments, func(comment *gh.IssueComment) bool {
		return !strings.HasPrefix(comment.GetBody(), strings.TrimSpace(c.marker))
	})
	if err != nil || len(marked) == 0 {
		return nil, err
	}
	slices.Reverse(marked)
	v, err := askViewer(ctx, client, marked)
	if i := slices.IndexFunc(marked, v.owns); i >= 0 {
		return marked[i], err
	}
	return nil, err
}

// viewer is what only GraphQL tells: whose the token is, and which comments are minimized.
type viewer struct {
	Viewer struct{ Login string }
	Nodes  []commentNode
}

type commentNode struct {
	ID          string
	IsMinimized bool
}

func (v viewer) owns(comment *gh.IssueComment) bool {
	self, author := cmp.Or(v.Viewer.Login, actionsBot), comment.GetUser().GetLogin()
	return (author == self || author == self+"[bot]") && !slices.Contains(v.Nodes, commentNode{comment.GetNodeID(), true})
}

// askViewer takes a lasting refusal for no answer, which stands for the usual token.
func askViewer(ctx context.Context, client *gh.Client, comments []*gh.IssueComment) (viewer, error) {
	var question struct {
		Query     string              `json:"query"`
		Variables map[string][]string `json:"variables"`
	}
	question.Query = `query($ids: [ID!]!) { viewer { login } nodes(ids: $ids) { ... on IssueComment { id isMinimized } } }`
	question.Variables = map[string][]string{}
	for _, comment := range comments[:min(len(comments), pageSize)] {
		question.Variables["ids"] = append(question.Variables["ids"], comment.GetNodeID())
	}
	// From the REST root, this is /graphql on github.com and /api/graphql on Enterprise Server.
	request, err := client.NewRequest(http.MethodPost, "../graphql", question)
	if err != nil {
		return viewer{}, err
	}
	var answer struct{ Data viewer }
	_, err = client.Do(ctx, request, &answer)
	if _, transient := retryDelay(err, 0); transient {
		return viewer{}, err
	}
	return answer.Data, nil
}
