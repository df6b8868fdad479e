package github

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	gh "github.com/google/go-github/v60/github"
)

const (
	headSHA     = "1111111111111111111111111111111111111111"
	pullPayload = `{"number":7,"pull_request":{"head":{"sha":"` + headSHA + `"}}}`
	marker      = "<!-- driftgate:check -->\n"
)

type env = map[string]string

// job is a workflow job, with a GitHub Enterprise API on loopback.
type job struct {
	t      *testing.T
	env    env
	log    strings.Builder
	waits  []time.Duration
	mutex  sync.Mutex
	head   string
	viewer string
	// comments are those of pull request 7. Their ids count from 1.
	comments  []*gh.IssueComment
	minimized []commentNode
	writes    int
	// faults answer the next writes, each in place of one.
	faults []http.HandlerFunc
	review review
}

func newJob(t *testing.T, event, payload string, extra env) *job {
	j := &job{t: t, head: headSHA, viewer: actionsBot}
	server := httptest.NewServer(j.api())
	t.Cleanup(server.Close)
	dir := t.TempDir()
	j.env = env{"GITHUB_EVENT_NAME": event, "GITHUB_EVENT_PATH": filepath.Join(dir, "event"), "GITHUB_REPOSITORY": "o/r", "GITHUB_SHA": headSHA,
		"GITHUB_API_URL": server.URL + "/api/v3", "GITHUB_SERVER_URL": server.URL, "GITHUB_RUN_ID": "9", "INPUT_TOKEN": "token", "RUNNER_TEMP": dir,
		"GITHUB_WORKFLOW_REF": "o/r/.github/workflows/charts.yml@refs/pull/7/merge",
		"GITHUB_OUTPUT":       filepath.Join(dir, "output"), "GITHUB_STEP_SUMMARY": filepath.Join(dir, "summary")}
	maps.Copy(j.env, extra)
	write(t, j.env["GITHUB_EVENT_PATH"], payload)
	return j
}

func (j *job) getenv(name string) string { return j.env[name] }

func (j *job) load() *Run {
	run, err := Load(j.getenv, &j.log)
	must(j.t, err)
	run.sleep = func(_ context.Context, d time.Duration) error {
		j.waits = append(j.waits, d)
		return nil
	}
	return run
}

func (j *job) add(author, body string) {
	id := int64(len(j.comments) + 1)
	j.comments = append(j.comments, &gh.IssueComment{ID: &id, NodeID: new(fmt.Sprint("node", id)), Body: &body, User: &gh.User{Login: &author}})
}

func (j *job) api() http.Handler {
	const repo = " /api/v3/repos/o/r/"
	pull := func() string {
		return fmt.Sprintf(`{"number":7,"merge_commit_sha":"merged","labels":[{"name":"driftgate-accept"}],"head":{"sha":%q,"repo":{"full_name":"fork/r"}}}`, j.head)
	}
	mux := http.NewServeMux()
	answer := func(pattern string, body func() string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, body()) })
	}
	answer("GET"+repo+"pulls/7", pull)
	answer("GET"+repo+"commits/{sha}/pulls", func() string { return "[" + pull() + "]" })
	answer("GET"+repo+"pulls", func() string {
		return fmt.Sprintf(`[{"number":8,"head":{"sha":%q,"repo":{"full_name":"fork/other"}}},%s]`, headSHA, pull())
	})
	answer("POST /api/graphql", func() string {
		nodes, _ := json.Marshal(j.minimized)
		return fmt.Sprintf(`{"data":{"viewer":{"login":%q},"nodes":%s}}`, j.viewer, nodes)
	})
	mux.HandleFunc("GET"+repo+"issues/7/comments", j.list)
	mux.HandleFunc("POST"+repo+"issues/7/comments", j.save)
	mux.HandleFunc("PATCH"+repo+"issues/comments/{id}", j.save)
	j.serveReview(mux, repo)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		j.mutex.Lock()
		defer j.mutex.Unlock()
		if r.Header.Get("Authorization") != "Bearer token" {
			j.t.Errorf("%s has no token", r.URL)
		}
		mux.ServeHTTP(w, r)
	})
}

func (j *job) list(w http.ResponseWriter, r *http.Request) {
	page, _ := strconv.Atoi(r.FormValue("page"))
	if page*100 < len(j.comments) {
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?page=%d>; rel="next"`, r.Host, r.URL.Path, page+1))
	}
	_ = json.NewEncoder(w).Encode(j.comments[(page-1)*100 : min(page*100, len(j.comments))])
}

func (j *job) save(w http.ResponseWriter, r *http.Request) {
	if len(j.faults) > 0 {
		fault := j.faults[0]
		j.faults = j.faults[1:]
		fault(w, r)
		return
	}
	var comment gh.IssueComment
	if err := json.NewDecoder(r.Body).Decode(&comment); err != nil || len(comment.GetBody()) > 65536 {
		w.WriteHeader(http.StatusUnprocessableEntity)
		return
	}
	j.writes++
	if id, err := strconv.Atoi(r.PathValue("id")); err == nil {
		j.comments[id-1].Body = comment.Body
	} else {
		j.add(j.viewer, comment.GetBody())
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in %.2000s", part, text)
		}
	}
}
