package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// These fail each read and each fetch of a failing run in turn. None may leave a pass.

// failingGit is a git that counts its calls in $CALLS, and fails call number $FAIL without a word.
const failingGit = `#!/bin/sh
echo >> "$CALLS"
[ "$(wc -l < "$CALLS")" -eq "$FAIL" ] && exit 1
exec "$REAL_GIT" "$@"
`

func TestNoFailingGitCallLeavesAPass(t *testing.T) {
	t.Parallel()
	realGit, err := exec.LookPath("git")
	must(t, err)
	tools := newWorkspace(t).write("git", failingGit)
	must(t, os.Chmod(tools.path("git"), 0o755))
	w := newWorkspace(t).chart("chart", configMap).commit().replace("chart/templates/all.yaml", "hello", "goodbye")
	run := func(fail int, codes ...int) (calls int) {
		log := newWorkspace(t).write("calls", "")
		c := newCommand(t, w.dir, "check --base main --checks version --fail-on warning")
		c.Env = append(c.Env, "PATH="+tools.dir+":"+os.Getenv("PATH"), "REAL_GIT="+realGit, "CALLS="+log.path("calls"), fmt.Sprint("FAIL=", fail))
		output := c.start().finish(codes...).output()
		if strings.Contains(output, "failed: \n") || strings.Contains(output, ": exit status 1\n") {
			t.Errorf("call %d fails with no cause: %s", fail, output)
		}
		return strings.Count(log.read("calls"), "\n")
	}
	calls := run(0, failed)
	if calls < 5 {
		t.Fatalf("git was called only %d times", calls)
	}
	for fail := 1; fail <= calls; fail++ {
		run(fail, failed, badUsage, couldNotRun)
	}
}

func TestNoFailingFetchLeavesAPass(t *testing.T) {
	t.Parallel()
	w := fixture(t, "role-ref-changed")
	origin, err := url.Parse(publish(t, w.path("base")))
	must(t, err)
	for name, answer := range map[string]http.HandlerFunc{
		"an error":     func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) },
		"not found":    http.NotFound,
		"a login page": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>Sign in</html>") },
		"nothing":      func(http.ResponseWriter, *http.Request) {},
		"cut short":    func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "99") },
	} {
		for _, file := range []string{"index.yaml", ".tgz"} {
			t.Run(name+" for "+file, func(t *testing.T) {
				t.Parallel()
				repo := serve(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
					if strings.HasSuffix(request.URL.Path, file) {
						answer(w, request)
					} else {
						httputil.NewSingleHostReverseProxy(origin).ServeHTTP(w, request)
					}
				}))
				driftgate(t, w.dir, couldNotRun, "release chart --require-published --checks version --repo", repo)
			})
		}
	}
}
