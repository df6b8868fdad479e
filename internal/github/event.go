package github

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	gh "github.com/google/go-github/v60/github"
)

// The events that matter. Under any other, every chart is checked without a base.
const (
	onPullRequest       = "pull_request"
	onPullRequestTarget = "pull_request_target"
	onWorkflowRun       = "workflow_run"
	onMergeGroup        = "merge_group"
	onPush              = "push"
	onRelease           = "release"
)

// event is what started the workflow.
type event struct {
	name, owner, repo string
	// sha is the commit that the workflow runs on.
	sha string
	// workflowFile is the running workflow's path in the repository.
	workflowFile string
	payload
}

// payload holds the fields of all the events above; each event fills its own.
type payload struct {
	Number      int             `json:"number"`
	PullRequest *gh.PullRequest `json:"pull_request"`
	MergeGroup  *gh.MergeGroup  `json:"merge_group"`
	WorkflowRun *gh.WorkflowRun `json:"workflow_run"`
	Ref         string          `json:"ref"`
	Before      string          `json:"before"`
	Forced      bool            `json:"forced"`
	Repository  struct {
		DefaultBranch string `json:"default_branch"`
	} `json:"repository"`
}

func readEvent(getenv func(string) string) (event, error) {
	e := event{name: getenv("GITHUB_EVENT_NAME"), sha: getenv("GITHUB_SHA")}
	path, repository := getenv("GITHUB_EVENT_PATH"), getenv("GITHUB_REPOSITORY")
	e.owner, e.repo, _ = strings.Cut(repository, "/")
	if e.name == "" || path == "" || e.owner == "" || e.repo == "" {
		return event{}, errors.New("this works only in a GitHub Actions job, which sets GITHUB_EVENT_NAME, GITHUB_EVENT_PATH and GITHUB_REPOSITORY")
	}
	workflow, _, _ := strings.Cut(getenv("GITHUB_WORKFLOW_REF"), "@refs/")
	e.workflowFile = strings.TrimPrefix(workflow, repository+"/")

	data, err := os.ReadFile(path)
	if err != nil {
		return event{}, fmt.Errorf("read the %s event from GITHUB_EVENT_PATH: %w", e.name, err)
	}
	if err := json.Unmarshal(data, &e.payload); err != nil {
		return event{}, fmt.Errorf("read the %s event from %s: %w", e.name, path, err)
	}
	e.Number = cmp.Or(e.Number, e.PullRequest.GetNumber())
	// With number 0, the API would list the comments of the whole repository.
	if e.isPullRequest() && (e.Number <= 0 || e.commit() == "") {
		return event{}, fmt.Errorf("the %s event in %s lacks number or pull_request.head.sha", e.name, path)
	}
	return e, nil
}

func (e event) isPullRequest() bool { return e.name == onPullRequest || e.name == onPullRequestTarget }

// privileged reports whether the job holds secrets and a write token although anyone can start it.
func (e event) privileged() bool { return e.name == onPullRequestTarget || e.name == onWorkflowRun }

// commit is the one that people know as tested: a pull request's head, not its test merge.
func (e event) commit() string {
	switch {
	case e.isPullRequest():
		return e.PullRequest.GetHead().GetSHA()
	case e.name == onWorkflowRun:
		return e.WorkflowRun.GetHeadSHA()
	}
	return e.sha
}
