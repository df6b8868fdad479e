package github

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const actWorkflow = `on: pull_request
jobs:
  charts:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: driftgate/driftgate@v0
        id: driftgate
        with: {binary: %q, reconciler: flux, %s}
      - if: always()
        run: echo "outputs=${{ steps.driftgate.outputs.outcome }},${{ steps.driftgate.outputs.errors }}"
`

// actRepository is a repository whose workflow runs action.yml under nektos/act, on this host and offline.
type actRepository struct {
	*job
	history
	home, base string
}

func newActRepository(t *testing.T, inputs string) actRepository {
	binary := os.Getenv("DRIFTGATE_BINARY")
	if _, err := exec.LookPath("act"); err != nil || !filepath.IsAbs(binary) {
		stop := t.Skip
		if os.Getenv("CI") == "true" {
			stop = t.Fatal
		}
		stop("this needs act on the PATH, and the absolute path of a built driftgate in DRIFTGATE_BINARY")
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Chdir(t.TempDir())
	r := actRepository{job: newJob(t, onPullRequest, "", nil), history: history{t: t}, home: t.TempDir()}

	// With only these programs on the PATH, no step can reach a container engine.
	must(t, os.Mkdir(filepath.Join(r.home, "bin"), 0o755))
	for _, program := range []string{"bash", "git", "od", "rm", "tr"} {
		path, err := exec.LookPath(program)
		must(t, err)
		must(t, os.Symlink(path, filepath.Join(r.home, "bin", program)))
	}
	must(t, os.CopyFS(filepath.Join(r.home, "action/action"), os.DirFS(filepath.Join(root, "action"))))
	for _, file := range []string{"action.yml", "VERSION"} {
		write(t, filepath.Join(r.home, "action", file), read(t, filepath.Join(root, file)))
	}

	r.git("init", "-b", "main")
	write(t, ".github/workflows/charts.yml", fmt.Sprintf(actWorkflow, binary, inputs))
	r.base = r.commit("chart-label-on-pods-mended", "1.0.0")
	return r
}

// commit makes a fixture the repository's chart.
func (r actRepository) commit(fixture, version string) string {
	t := r.job.t
	must(t, os.RemoveAll("demo"))
	must(t, os.CopyFS("demo", os.DirFS(filepath.Join(root, "fixtures", fixture, "chart"))))
	write(t, "demo/Chart.yaml", "apiVersion: v2\nname: demo\nversion: "+version+"\n")
	r.git("add", ".")
	r.git("commit", "-m", fixture)
	return r.git("rev-parse", "HEAD")
}

// push adds a commit to the pull request, runs the workflow and returns its log.
func (r actRepository) push(fixture, version string, wantPass bool) string {
	return r.run(r.commit(fixture, version), wantPass)
}

// run makes a commit the head of the pull request, runs the workflow and returns its log.
func (r actRepository) run(head string, wantPass bool) string {
	t, event := r.job.t, r.env["GITHUB_EVENT_PATH"]
	r.mutex.Lock()
	r.job.head, r.review.diffs = head, map[string]string{}
	for _, file := range strings.Fields(r.git("diff", "--name-only", r.base, head)) {
		_, hunks, _ := strings.Cut(r.git("diff", r.base, head, "--", file), "\n@@")
		r.review.diffs[file] = "@@" + hunks
	}
	r.mutex.Unlock()
	write(t, event, history{head: head, fork: r.base}.pull("bug"))
	act := exec.CommandContext(t.Context(), "act", onPullRequest, "--eventpath", event,
		"--platform", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-", "--action-offline-mode", "--no-cache-server",
		"--local-repository", "driftgate/driftgate@v0="+filepath.Join(r.home, "action"), "--secret", "GITHUB_TOKEN=token")
	for _, name := range []string{"GITHUB_API_URL", "GITHUB_SERVER_URL", "GITHUB_REPOSITORY"} {
		act.Args = append(act.Args, "--env", name+"="+r.env[name])
	}
	act.Env = []string{"HOME=" + r.home, "PATH=" + filepath.Join(r.home, "bin"),
		"DOCKER_HOST=unix://" + filepath.Join(r.home, "none"), "ACT_DISABLE_VERSION_CHECK=1"}
	log, err := act.CombinedOutput()
	t.Logf("%s", log)
	if passed := err == nil; passed != wantPass {
		t.Fatalf("the workflow ended with %v", err)
	}
	return string(log)
}

// onlyComment demands that all the writes so far went to one comment.
func (r actRepository) onlyComment(writes int) string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.comments) != 1 || r.writes != writes {
		r.job.t.Fatalf("%d comments after %d writes", len(r.comments), r.writes)
	}
	return r.comments[0].GetBody()
}

func TestActFailsAPullRequestUntilItIsFixed(t *testing.T) {
	r := newActRepository(t, "cluster: embedded")
	contains(t, r.push("chart-label-on-pods", "1.0.1", false), "outputs=failed,1", "file=demo/templates/api.yaml")
	contains(t, r.onlyComment(1), marker, "driftgate failed", "version-rollout", "demo/templates/api.yaml:15", r.job.head[:12])

	contains(t, r.push("chart-label-on-pods-mended", "1.0.1", true), "outputs=passed,0")
	fixed := r.onlyComment(2)
	contains(t, fixed, "driftgate passed", r.job.head[:12])
	if strings.Contains(fixed, "version-rollout") {
		t.Error(fixed)
	}
}

func TestActSuggestsAFixOnceAndWithdrawsItWhenTaken(t *testing.T) {
	const template = "demo/templates/api.yaml"
	r := newActRepository(t, "cluster: embedded, checks: rollout")
	write(t, template, strings.Replace(read(t, template), "      labels:\n", "      labels:\n        chart: demo-{{ .Chart.Version | trunc 5 }}\n", 1))
	r.git("commit", "--all", "--message=Label the pods")
	r.run(r.git("rev-parse", "HEAD"), false)
	r.git("commit", "--allow-empty", "--message=Change nothing")
	r.run(r.git("rev-parse", "HEAD"), false)
	posted := r.suggestions(1, 1)[0]

	_, block, _ := strings.Cut(posted.GetBody(), "```suggestion\n")
	suggested, _, _ := strings.Cut(block, "```")
	lines := strings.SplitAfter(read(t, posted.GetPath()), "\n")
	contains(t, lines[posted.GetLine()-1], ".Chart.Version")
	lines[posted.GetLine()-1] = suggested
	write(t, posted.GetPath(), strings.Join(lines, "")+"# Still a change.\n")
	r.git("commit", "--all", "--message=Apply the suggestion")
	contains(t, r.run(r.git("rev-parse", "HEAD"), true), "outputs=passed,0")
	r.suggestions(0, 2)
}

func TestActFailsABreakBesideAnEditToTheConfig(t *testing.T) {
	r := newActRepository(t, "cluster: embedded, checks: rollout")
	write(t, ".driftgate.yaml", "# Settings.\n")
	r.base = r.commit("chart-label-on-pods-mended", "1.0.0")

	write(t, ".driftgate.yaml", "waivers:\n  - {rule: leftovers, reason: kept for audits}\n")
	contains(t, r.push("chart-label-on-pods", "1.0.1", false), "outputs=failed,1")
	contains(t, r.onlyComment(1), "driftgate failed", "version-rollout", "loosens the gate", "Added to waivers: leftovers everywhere (kept for audits)")
}

func TestActWithoutAContainerEngineNamesEmbedded(t *testing.T) {
	r := newActRepository(t, "")
	contains(t, r.push("chart-label-on-pods-mended", "1.0.1", false), "outputs=incomplete,0")
	contains(t, r.onlyComment(1), "no container runtime", "embedded")
}

func TestActGatesARelease(t *testing.T) {
	published := t.TempDir()
	index := httptest.NewServer(http.FileServer(http.Dir(published)))
	defer index.Close()
	r := newActRepository(t, fmt.Sprintf("cluster: embedded, checks: 'upgrade,version', paths: demo, repo: %q", index.URL))
	r.git("archive", "--output", filepath.Join(published, "demo-1.0.0.tgz"), "HEAD", "demo")
	write(t, filepath.Join(published, "index.yaml"),
		"apiVersion: v1\nentries:\n  demo:\n  - {apiVersion: v2, name: demo, version: 1.0.0, urls: [demo-1.0.0.tgz]}\n")

	contains(t, r.push("chart-label-on-pods", "1.0.0", false), "outputs=failed,1", "version-not-bumped")
	contains(t, r.push("chart-label-on-pods", "1.0.1", true), "outputs=passed,0", "demo 1.0.0 -> 1.0.1")
	contains(t, r.onlyComment(2), "<!-- driftgate:release -->", "driftgate passed")
}
