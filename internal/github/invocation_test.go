package github

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// history is a repository in which a pull request forked from main, which then moved on.
type history struct {
	t                          *testing.T
	origin                     string
	fork, tip, head, testMerge string
}

func (h history) git(args ...string) string {
	h.t.Helper()
	out, err := git(h.t.Context(), append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	must(h.t, err)
	return out
}

func newHistory(t *testing.T, changed string) history {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	h := history{t: t, origin: t.TempDir()}
	t.Chdir(h.origin)
	commit := func(file string) string {
		write(t, file, file)
		h.git("add", ".")
		h.git("commit", "-m", file)
		return h.git("rev-parse", "HEAD")
	}
	h.git("init", "-b", "main")
	h.fork, h.tip = commit("first"), commit(".driftgate.yml")
	h.git("checkout", "-b", "fix", h.fork)
	h.head = commit(changed)
	h.git("checkout", "-b", "merge", h.tip)
	h.git("merge", "--no-edit", "fix")
	h.testMerge = h.git("rev-parse", "HEAD")
	return h
}

// checkOut does as actions/checkout does by default.
func (h history) checkOut(commit string) {
	h.t.Chdir(h.t.TempDir())
	h.git("init")
	h.git("remote", "add", "origin", "file://"+h.origin)
	h.git("fetch", "--depth=1", "origin", commit)
	h.git("checkout", commit)
}

func (h history) pull(label string) string {
	return fmt.Sprintf(`{"number":7,"pull_request":{"head":{"sha":%q},"base":{"sha":%q},"labels":[{"name":%q}]}}`, h.head, h.fork, label)
}

// commandLine is the arguments, or else the error.
func (j *job) commandLine() string {
	inv, err := j.load().Invocation(j.t.Context())
	if err != nil {
		return err.Error()
	}
	return strings.Join(inv.Args, " ")
}

func TestTheBaseComesFromTheEvent(t *testing.T) {
	h := newHistory(t, "chart")
	push := func(ref, before string, forced bool) string {
		return fmt.Sprintf(`{"ref":%q,"before":%q,"forced":%t,"repository":{"default_branch":"main"}}`, ref, before, forced)
	}
	zeros, gone := strings.Repeat("0", 40), strings.Repeat("a", 40)
	for _, c := range []struct{ event, payload, checkout, sha, want string }{
		{onPullRequest, h.pull(""), h.testMerge, "", "check --base=" + h.tip + " -- ."},
		{onPullRequest, h.pull(""), h.head, "", "check --base=" + h.fork + " -- ."},
		{onPullRequest, h.pull("driftgate-accept"), h.testMerge, "", "--fail-on=never"},
		{onMergeGroup, `{"merge_group":{"base_sha":"` + h.tip + `","head_ref":"refs/heads/gh-readonly-queue/main/pr-7-abc"}}`, h.testMerge, "", "check --base=" + h.tip + " --fail-on=never"},
		{onMergeGroup, `{"merge_group":{"base_sha":"--all"}}`, h.head, "", `gives "--all" for a commit`},
		{onPush, push("refs/heads/fix", h.fork, false), h.head, "other", "check --base=" + h.fork + " -- ."},
		{onPush, push("refs/heads/main", h.tip, false), h.testMerge, "merged", "--fail-on=never"},
		{onPush, push("refs/heads/fix", zeros, false), h.head, "other", "check --base=" + h.fork + " -- ."},
		{onPush, push("refs/heads/fix", gone, true), h.head, "other", "check --base=" + h.fork + " -- ."},
		{onPush, push("refs/heads/fix", gone, false), h.head, "other", "fetch-depth: 0"},
		{onPush, push("refs/heads/main", zeros, false), h.fork, "other", "check -- ."},
		{onPush, push("refs/tags/v1", h.fork, false), h.tip, "other", "check -- ."},
		{onRelease, `{}`, h.tip, "", "check -- ."},
	} {
		h.checkOut(c.checkout)
		contains(t, newJob(t, c.event, c.payload, env{"GITHUB_SHA": c.sha}).commandLine(), c.want)
	}
}

func TestInputs(t *testing.T) {
	saved := t.TempDir()
	write(t, filepath.Join(saved, "one", "a.json"), "")
	write(t, filepath.Join(saved, "b.md"), "")
	must(t, os.Symlink("b.md", filepath.Join(saved, "link.json")))
	for _, c := range []struct {
		event  string
		inputs env
		want   string
	}{
		{"schedule", env{"INPUT_SET": "a=1,b=2\r\n\n c=$(x) ", "INPUT_STRICT_DRIFT": "True", "INPUT_PATHS": "-x\ny"}, "check --set=a=1,b=2 --set=c=$(x) --strict-drift=true -- -x y"},
		{"schedule", env{"INPUT_CLUSTER": "kind", "DRIFTGATE_KIND_NAME": "n"}, "check --cluster=kind --kind-name=n -- ."},
		{onPullRequest, env{"INPUT_BASE": "none", "INPUT_CLUSTER": "embedded", "DRIFTGATE_KIND_NAME": "n"}, "check --cluster=embedded -- ."},
		{"schedule", env{"INPUT_VERBOSE": "yes"}, "use true or false"},
		{"schedule", env{"INPUT_NAMESPACE": "a\nb"}, "give one value"},
		{"schedule", env{"INPUT_MODE": "lint"}, "use check, release or report"},
		{"schedule", env{"INPUT_MODE": "release"}, "needs the input repo"},
		{"schedule", env{"INPUT_REPO": "oci://r", "INPUT_ALL": "true", "INPUT_BASE": "none"}, "release --repo=oci://r -- ."},
		{"schedule", env{"INPUT_REPO": "oci://r", "INPUT_BASE": "main"}, "remove the input base"},
		{"schedule", env{"INPUT_REPO": "oci://r", "INPUT_REQUIRE_PUBLISHED": "true"}, "release --repo=oci://r --require-published -- ."},
		{"schedule", env{"INPUT_REQUIRE_PUBLISHED": "true"}, "is for mode: release"},
		{"schedule", env{"INPUT_REQUIRE_PUBLISHED": "false"}, "check -- ."},
		{onPullRequestTarget, nil, "not tested under pull_request_target"},
		{onWorkflowRun, env{"INPUT_MODE": "check"}, "not tested under workflow_run"},
		{onWorkflowRun, env{"INPUT_PATHS": t.TempDir()}, "holds no JSON result"},
	} {
		contains(t, newJob(t, c.event, pullPayload, c.inputs).commandLine(), c.want)
	}
	if got := newJob(t, onWorkflowRun, `{}`, env{"INPUT_PATHS": saved, "INPUT_CLUSTER": "kind"}).commandLine(); got != "report -- "+filepath.Join(saved, "one", "a.json") {
		t.Error(got)
	}
}

func TestLoadRefusesABrokenEvent(t *testing.T) {
	for want, j := range map[string]*job{
		"only in a GitHub Actions job": newJob(t, "", `{}`, nil),
		"lacks number":                 newJob(t, onPullRequest, `{}`, nil),
		"read the push event":          newJob(t, onPush, `{`, nil),
	} {
		_, err := Load(j.getenv, io.Discard)
		contains(t, fmt.Sprint(err), want)
	}
}
