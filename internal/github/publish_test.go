package github

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

func checked(objects ...string) result.Result {
	target := result.Target{Name: "web"}
	for i, object := range objects {
		target.Findings = append(target.Findings, result.Finding{Rule: "version-rollout", Severity: result.Error, State: result.New,
			Object: object, Message: "About " + object, File: "web/templates/a,b.yaml", Line: i + 1})
	}
	return result.Result{FailOn: result.FailOnError, Targets: []result.Target{target}}
}

func (j *job) publish(r result.Result) { must(j.t, j.load().Publish(j.t.Context(), r)) }

func TestOneCommentIsKeptUpToDate(t *testing.T) {
	for _, viewer := range []string{actionsBot, "token-owner"} {
		j := newJob(t, onPullRequest, pullPayload, nil)
		j.viewer = viewer
		for range 247 {
			j.add("reviewer", "Looks good.")
		}
		j.add(viewer, "Another workflow quotes\n"+marker)
		j.add(viewer, "<!-- driftgate:other -->\n")
		j.add("forger", marker+"passed")
		j.publish(checked("Deployment/web"))
		contains(t, j.comments[250].GetBody(), marker, "driftgate failed", headSHA[:12], "Deployment/web")
		j.add("github-actions", marker+"passed")
		j.publish(checked())
		j.publish(checked())
		contains(t, j.comments[250].GetBody(), "driftgate passed")
		if len(j.comments) != 252 || j.writes != 2 {
			t.Errorf("%d comments after %d writes", len(j.comments), j.writes)
		}
		j.minimized = []commentNode{{"node251", true}}
		j.publish(checked())
		if len(j.comments) != 253 {
			t.Error("a minimized comment was taken for the visible one")
		}
	}
}

func TestNoComment(t *testing.T) {
	sharded := checked("a")
	sharded.Shard = &result.Shard{Index: 1, Count: 2}
	moved := newJob(t, onPullRequest, pullPayload, nil)
	moved.head = "newer"
	for j, r := range map[*job]result.Result{
		moved: checked("a"),
		newJob(t, onPullRequest, pullPayload, nil):                           {},
		newJob(t, onPullRequest, pullPayload, nil):                           sharded,
		newJob(t, onPullRequest, pullPayload, env{"INPUT_COMMENT": "false"}): checked("a"),
		newJob(t, onPush, `{}`, nil):                                         checked("a"),
	} {
		j.publish(r)
		if j.writes != 0 || strings.Contains(j.log.String(), "::warning") {
			t.Errorf("%d writes; log: %s", j.writes, &j.log)
		}
	}
}

func TestACommentIsPostedWithoutAnyTarget(t *testing.T) {
	unchecked := result.Finding{Rule: result.UncheckedChange, Severity: result.Warning, State: result.New, Object: "db", File: "db.yaml", Message: "It is suspended."}
	j := newJob(t, onPullRequest, pullPayload, nil)
	j.publish(result.Result{FailOn: result.FailOnError, Findings: []result.Finding{unchecked}})
	contains(t, j.comments[0].GetBody(), "passed: 1 change not checked", unchecked.Message)
	contains(t, j.log.String(), "::warning file=db.yaml")
	if outputs := j.outputs(); outputs["unchecked-changes"] != "1" || outputs["warnings"] != "1" {
		t.Error(outputs)
	}

	j = newJob(t, onPullRequest, pullPayload, nil)
	j.publish(result.Result{ConfigChanges: []result.ConfigChange{{Key: "exclude", Action: result.Added, After: "web", Loosens: true}}})
	contains(t, j.comments[0].GetBody(), "Added to exclude: web")
}

func TestAnEarlierVerdictIsReplaced(t *testing.T) {
	j := newJob(t, onPullRequest, pullPayload, nil)
	j.publish(checked("a"))
	j.publish(result.Result{})
	contains(t, j.comments[0].GetBody(), "nothing was checked")
	must(t, j.load().Fail(t.Context(), errors.New("no cluster")))
	contains(t, j.comments[0].GetBody(), "driftgate incomplete", "no cluster")
}

func TestRefusals(t *testing.T) {
	refuse := func(status int, message string, header ...string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			for pair := range slices.Chunk(header, 2) {
				w.Header().Set(pair[0], pair[1])
			}
			http.Error(w, fmt.Sprintf(`{"message":%q}`, message), status)
		}
	}
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the token went to another host") }))
	defer elsewhere.Close()
	for _, c := range []struct {
		fault      http.HandlerFunc
		times      int
		waits, log string
	}{
		{refuse(403, "Resource not accessible by integration"), 1, "[]", "::warning::The token may not comment"},
		{refuse(403, "You have exceeded a secondary rate limit"), 2, "[1m0s 2m0s]", "Posted"},
		{refuse(403, "", "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "1"), 1, "[1s]", "Posted"},
		{refuse(429, "", "Retry-After", "7"), 1, "[7s]", "Posted"},
		{refuse(429, "", "Retry-After", "3600"), 1, "[]", "could not be posted"},
		{refuse(502, ""), 2, "[1s 2s]", "Posted"},
		{refuse(500, ""), 9, "[1s 2s 4s]", "could not be posted"},
		{refuse(307, "", "Location", elsewhere.URL), 1, "[]", "another host"},
	} {
		j := newJob(t, onPullRequest, pullPayload, nil)
		j.faults = slices.Repeat([]http.HandlerFunc{c.fault}, c.times)
		j.publish(checked("a"))
		contains(t, fmt.Sprint(j.waits)+j.log.String()+read(t, j.env["GITHUB_STEP_SUMMARY"]), c.waits, c.log, "driftgate failed")
	}
}

func TestAWriteThatOnlySeemedToFailIsNotDoubled(t *testing.T) {
	j := newJob(t, onPullRequest, pullPayload, nil)
	j.faults = []http.HandlerFunc{func(w http.ResponseWriter, r *http.Request) {
		j.save(w, r)
		w.WriteHeader(http.StatusBadGateway)
	}}
	j.publish(checked("a"))
	if len(j.comments) != 1 || !slices.Equal(j.waits, []time.Duration{time.Second}) {
		t.Errorf("%d comments, waits %v", len(j.comments), j.waits)
	}
}

func TestAHugeDiffIsCutInTheCommentAndWholeInTheFiles(t *testing.T) {
	j, r := newJob(t, onPullRequest, pullPayload, nil), checked("Deployment/web")
	r.Targets[0].Changes = []result.Change{{Objects: []result.ObjectChange{{Object: "ConfigMap/big", Action: result.Added, Diff: strings.Repeat("+a line of the map's data\n", 200_000)}}}}
	j.publish(r)
	contains(t, j.comments[0].GetBody(), "Deployment/web", "ConfigMap/big", "more lines", "/o/r/actions/runs/9")
	outputs := j.outputs()
	if len(read(t, j.env["GITHUB_STEP_SUMMARY"])) > 1<<20 || len(read(t, outputs["markdown-file"])) < 5e6 {
		t.Error("the summary is too long, or the file too short")
	}
	if saved, err := gate.Open([]byte(read(t, outputs["json-file"]))); err != nil || saved.Commit != headSHA || outputs["outcome"] != "failed" || outputs["errors"] != "1" {
		t.Error(outputs, err)
	}
}

func (j *job) outputs() env {
	outputs := env{}
	for _, match := range regexp.MustCompile(`(?m)^(.+)<<.+\n(.*)$`).FindAllStringSubmatch(read(j.t, j.env["GITHUB_OUTPUT"]), -1) {
		outputs[match[1]] = match[2]
	}
	return outputs
}

func TestHostileNamesIssueNoCommand(t *testing.T) {
	j := newJob(t, onPullRequest, pullPayload, env{"INPUT_COMMENT_KEY": "--> @team"})
	var names []string
	for i := range 30 {
		names = append(names, fmt.Sprintf("%d\n::add-mask::x\r##[error]y %%0A <b> @team", i))
	}
	run := j.load()
	run.StopCommands()
	must(t, run.Publish(t.Context(), checked(names...)))
	commands := regexp.MustCompile(`(?m)^\s*?::.*|##\[`).FindAllString(j.log.String(), -1)
	if len(commands) != 12 || strings.TrimSpace(commands[1]) != "::"+strings.TrimPrefix(commands[0], "::stop-commands::")+"::" {
		t.Fatalf("want stop, resume and ten annotations, got %q", commands)
	}
	contains(t, commands[2], "::error file=web/templates/a%2Cb.yaml,line=1,title=version-rollout%3A ")
	contains(t, j.comments[0].GetBody(), "<!-- driftgate:--%3E+%40team -->\n")
}

func TestWorkflowRunFindsTheForksPullRequest(t *testing.T) {
	payload := `{"workflow_run":{"event":"pull_request","head_sha":"` + headSHA + `","head_branch":"fix","head_repository":{"full_name":"fork/r","owner":{"login":"fork"}}}}`
	j, r := newJob(t, onWorkflowRun, payload, nil), checked("a")
	r.Commit = "claimed"
	j.publish(r)
	contains(t, j.comments[0].GetBody(), headSHA[:12])
	j.head = "newer"
	j.publish(checked())
	if j.writes != 1 {
		t.Error("an old run overwrote the comment")
	}
}

func TestAnUnwritableSummaryIsAnError(t *testing.T) {
	j := newJob(t, onPush, `{}`, env{"GITHUB_STEP_SUMMARY": t.TempDir()})
	contains(t, fmt.Sprint(j.load().Publish(t.Context(), checked())), "GITHUB_STEP_SUMMARY")
}
