package github

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
)

func TestActionCodeAndDocsAgree(t *testing.T) {
	var action struct {
		Inputs, Outputs map[string]struct{ Description, Value string }
		Runs            struct {
			Steps []struct {
				ID, Run string
				Env     env
			}
		}
	}
	must(t, yaml.Unmarshal([]byte(read(t, "../../action.yml")), &action))
	passed := env{}
	for _, step := range action.Runs.Steps {
		if strings.Contains(step.Run, "${{") {
			t.Errorf("an expression in a script: %s", step.Run)
		}
		if step.ID == "run" {
			maps.Copy(passed, step.Env)
		}
	}
	maps.DeleteFunc(passed, func(name, _ string) bool { return !strings.HasPrefix(name, "INPUT_") })

	h := newHistory(t, "chart")
	j, asked := newJob(t, onPullRequest, h.pull(""), nil), env{}
	run, err := Load(func(name string) string {
		if input, ok := strings.CutPrefix(name, "INPUT_"); ok {
			asked[name] = "${{ inputs." + strings.ReplaceAll(strings.ToLower(input), "_", "-") + " }}"
		}
		return j.env[name]
	}, &j.log)
	must(t, err)
	_, err = run.Invocation(t.Context())
	must(t, err)
	must(t, run.Publish(t.Context(), checked()))
	if diff := cmp.Diff(asked, passed); diff != "" || len(action.Inputs) != len(asked)+len([]string{"binary", "working-directory"}) {
		t.Errorf("the code reads other inputs than action.yml has:\n%s", diff)
	}
	if diff := cmp.Diff(slices.Sorted(maps.Keys(j.outputs())), slices.Sorted(maps.Keys(action.Outputs))); diff != "" {
		t.Errorf("the code sets other outputs than action.yml has:\n%s", diff)
	}

	_, reference, _ := strings.Cut(read(t, filepath.Join(root, "docs/action.md")), "\n## Inputs\n")
	documented, declared := env{}, env{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z-]+)` .*\\| (.+) \\|$").FindAllStringSubmatch(reference, -1) {
		documented[row[1]] = row[2]
	}
	maps.Copy(action.Inputs, action.Outputs)
	for name, declaration := range action.Inputs {
		declared[name] = declaration.Description
	}
	if diff := cmp.Diff(declared, documented); diff != "" {
		t.Errorf("docs/action.md differs from action.yml:\n%s", diff)
	}
}

// root is taken before any test changes directory.
var root, _ = filepath.Abs("../..")

// script runs one of the action's scripts, and returns its log and its outputs.
func script(t *testing.T, name string, variables env, args ...string) (string, error) {
	output := filepath.Join(t.TempDir(), "output")
	write(t, output, "")
	cmd := exec.Command("bash", append([]string{filepath.Join(root, "action", name)}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GITHUB_OUTPUT=" + output, "GITHUB_WORKSPACE=" + t.TempDir()}
	for name, value := range variables {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	log, err := cmd.CombinedOutput()
	return string(log) + read(t, output), err
}

func TestPrepareChoosesTheBinary(t *testing.T) {
	tree, assets := t.TempDir(), t.TempDir()
	write(t, filepath.Join(tree, "VERSION"), "1.2.3\n")
	write(t, filepath.Join(tree, "action/build/action.yml"), "")
	write(t, filepath.Join(assets, "driftgate"), "released")
	archive := fmt.Sprintf("driftgate_1.2.3_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH)
	must(t, exec.Command("tar", "-czf", filepath.Join(assets, archive), "-C", assets, "driftgate").Run())
	good := fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(read(t, filepath.Join(assets, archive)))), archive)
	released, tagObject, other := strings.Repeat("a", 40), strings.Repeat("b", 40), strings.Repeat("c", 40)
	github := http.NewServeMux()
	github.Handle("/o/r/releases/download/v1.2.3/", http.StripPrefix("/o/r/releases/download/v1.2.3", http.FileServer(http.Dir(assets))))
	for path, page := range (env{
		"/o/r/info/refs": tagObject + "\trefs/tags/v1.2.3\n" + released + "\trefs/tags/v1.2.3^{}\n",
		"/o/private/":    "<!DOCTYPE html><title>Sign in</title>",
	}) {
		github.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(page)) })
	}
	server := httptest.NewServer(github)
	defer server.Close()
	onRunner := filepath.Join(t.TempDir(), "_actions/o/r", released)
	must(t, os.CopyFS(onRunner, os.DirFS(tree)))
	for _, c := range []struct{ repository, ref, sums, binary, want string }{
		{"o/r", "v1.2.3", good, "", "released"},
		{"o/r", "v1", good, "", "released"},
		{"o/r", released, good, "", "released"},
		{"outer/action", "v9", good, "", "released"},
		{"o/r", other, good, "", "build"},
		{"o/private", "v1", good, "", "build"},
		{"o/private", released, good, "", "build"},
		{"o/r", "main", good, "", "build"},
		{"o/r", "v1.2.4", good, "", "build"},
		{"o/unreleased", "v1", good, "", "build"},
		{"o/r", "v1", strings.Repeat("0", 64) + good[64:], "", "fatal"},
		{"o/r", "v1", "", "", "fatal"},
		{"o/r", "v1", good, "/bin/sh", "given"},
		{"o/r", "v1", good, "missing", "fatal"},
	} {
		write(t, filepath.Join(assets, "checksums.txt"), c.sums)
		temp := t.TempDir()
		path := tree
		if c.repository == "outer/action" {
			path = onRunner
		}
		log, err := script(t, "prepare.sh", env{"GITHUB_ACTION_PATH": path, "RUNNER_TEMP": temp, "GITHUB_SERVER_URL": server.URL,
			"ACTION_REPOSITORY": c.repository, "ACTION_REF": c.ref, "INPUT_BINARY": c.binary})
		unpacked, _ := os.ReadFile(filepath.Join(temp, "driftgate-bin/driftgate"))
		for outcome, happened := range map[string]bool{"released": string(unpacked) == "released", "build": strings.Contains(log, "build-key="),
			"fatal": err != nil, "given": strings.Contains(log, "binary=/bin/sh\n")} {
			if happened != (outcome == c.want) {
				t.Errorf("%+v: %s is %t\n%s", c, outcome, happened, log)
			}
		}
	}
}

func TestCleanupRemovesOnlyItsOwnNodes(t *testing.T) {
	fakeRuntime := filepath.Join(t.TempDir(), "runtime")
	must(t, os.WriteFile(fakeRuntime, []byte("#!/bin/sh\ncase \"$*\" in ps*cluster=ours) echo node1;; rm*) echo \"$*\";; esac\n"), 0o755))
	for keep, want := range (env{"": "rm --force --volumes node1\n", "true": ""}) {
		log, err := script(t, "cleanup.sh", env{"KIND_EXPERIMENTAL_PROVIDER": fakeRuntime, "INPUT_CLUSTER": "kind", "DRIFTGATE_KIND_NAME": "ours", "INPUT_KEEP_CLUSTER": keep})
		if err != nil || log != want {
			t.Errorf("keep-cluster %q: %q, %v", keep, log, err)
		}
	}
}

func TestTheActionsThatTheActionUsesArePinned(t *testing.T) {
	for _, file := range []string{"action.yml", "action/build/action.yml"} {
		for _, uses := range regexp.MustCompile(`(?m)^[ -]*uses: (\S+)`).FindAllStringSubmatch(read(t, filepath.Join(root, file)), -1) {
			if !regexp.MustCompile(`^\./|@[0-9a-f]{40}$`).MatchString(uses[1]) {
				t.Errorf("%s uses %s", file, uses[1])
			}
		}
	}
}

func TestAReleaseNeedsTheStatedVersion(t *testing.T) {
	t.Chdir(root)
	stated := "v" + strings.TrimSpace(read(t, "VERSION"))
	for tag, refused := range map[string]bool{stated: false, stated + "1": true} {
		if log, err := script(t, "release.sh", nil, "verify", tag); (err != nil) != refused {
			t.Errorf("%s: %v\n%s", tag, err, log)
		}
	}
}

func TestTheMajorTagFollowsTheNewestRelease(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Chdir(t.TempDir())
	h, origin := history{t: t}, t.TempDir()
	h.git("init", "--bare", origin)
	h.git("init")
	h.git("remote", "add", "origin", origin)
	for _, c := range []struct{ tag, want string }{
		{"v1.9.0", "v1.9.0"}, {"v1.10.0", "v1.10.0"}, {"v1.9.1", "v1.10.0"}, {"v1.11.0-rc.1", "v1.10.0"}, {"v2.0.0", "v1.10.0"},
	} {
		h.git("commit", "--allow-empty", "-m", c.tag)
		h.git("tag", "-m", c.tag, c.tag)
		log, err := script(t, "release.sh", nil, "move-major", c.tag)
		if err != nil || h.git("-C", origin, "rev-parse", "v1") != h.git("rev-parse", c.want+"^{commit}") {
			t.Errorf("after %s, v1 is not at %s: %v\n%s", c.tag, c.want, err, log)
		}
	}
}
