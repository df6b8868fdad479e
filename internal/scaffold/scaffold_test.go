package scaffold

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/driftgate/driftgate/internal/config"
	"github.com/driftgate/driftgate/internal/git"
	"github.com/driftgate/driftgate/internal/result"
)

func TestInitWritesAtTheRootAndOverwritesNothing(t *testing.T) {
	const workflow = ".github/workflows/driftgate.yml"
	dir := t.TempDir()
	files := fstest.MapFS{".git/HEAD": {}, "ct.yaml": {}, "web/Chart.yaml": {}, "web/charts/db/Chart.yaml": {}, workflow: {Data: []byte("mine")}}
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	o, err := Init(t.Context(), filepath.Join(dir, "web"), Options{})
	if err != nil || o.Charts != 1 || o.ChartTesting != "ct.yaml" || !slices.Equal(o.Wrote, []string{config.FileName}) || !slices.Equal(o.Left, []string{workflow}) {
		t.Fatalf("got %v, %v", o, err)
	}
	if c, err := config.Load(filepath.Join(dir, config.FileName)); err != nil || c.Version != 1 {
		t.Errorf("got %+v, %v", c, err)
	}
	if again, err := Init(t.Context(), dir, Options{}); err != nil || len(again.Wrote) > 0 {
		t.Errorf("got %v, %v", again, err)
	}
}

func TestInitCountsNoChartInAHiddenFolder(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, fstest.MapFS{
		".git/HEAD": {}, ".github/ct.yaml": {}, ".github/test/Chart.yaml": {}, "charts/.old/Chart.yaml": {}, "charts/web.v2/Chart.yaml": {},
	}))
	o, err := Init(t.Context(), dir, Options{})
	if err != nil || o.Charts != 1 || o.ChartTesting != ".github/ct.yaml" {
		t.Errorf("got %+v, %v", o, err)
	}
}

func TestInitInAnEmptyFolder(t *testing.T) {
	if o, err := Init(t.Context(), t.TempDir(), Options{}); err != nil || len(o.Wrote) != 2 {
		t.Errorf("got %v, %v", o, err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func TestTheManualShowsTheWorkflowsThatInitWrites(t *testing.T) {
	for _, c := range []struct {
		forks      bool
		file, page string
	}{
		{false, workflowFile, "README.md"}, {false, workflowFile, "docs/action.md"}, {true, commentFile, "docs/action.md"},
	} {
		dir := t.TempDir()
		_, err := Init(t.Context(), dir, Options{Forks: c.forks})
		must(t, err)
		if written := read(t, dir, c.file); !strings.Contains(read(t, "../..", c.page), "```yaml\n"+written+"```") {
			t.Errorf("%s does not show %s:\n%s", c.page, c.file, written)
		}
	}
}

func TestTheWorkflowsPassActionlint(t *testing.T) {
	if _, err := exec.LookPath("actionlint"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("this needs actionlint on the PATH")
	}
	for _, forks := range []bool{false, true} {
		dir := t.TempDir()
		o, err := Init(t.Context(), dir, Options{Forks: forks})
		must(t, err)
		lint := exec.CommandContext(t.Context(), "actionlint", o.Wrote[1:]...)
		lint.Dir = dir
		if log, err := lint.CombinedOutput(); err != nil || strings.Contains(read(t, dir, workflowFile), "upload-artifact") != forks {
			t.Errorf("%v: %v\n%s", o.Wrote, err, log)
		}
	}
}

func TestInitSeesHowVersionsAreBumped(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	for _, who := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		t.Setenv(who+"_NAME", "test")
		t.Setenv(who+"_EMAIL", "test@example.invalid")
	}
	// Each word is a merged pull request, and each letter a commit: t changes a template, v the version, and a the appVersion.
	for history, separately := range map[string]bool{
		"t t v t tv t v": true,
		"tv tv ttv tv v": false,
		"t t t t a":      false,
		"t v":            false,
	} {
		dir := t.TempDir()
		run := func(subcommand string, args ...string) {
			_, err := git.Run(t.Context(), dir, subcommand, args...)
			must(t, err)
		}
		counts := map[rune]int{}
		commit := func() {
			must(t, os.WriteFile(filepath.Join(dir, "web/templates/a.yaml"), []byte(strconv.Itoa(counts['t'])), 0o644))
			chart := "name: web\nversion: 1.0." + strconv.Itoa(counts['v']) + "\nappVersion: v" + strconv.Itoa(counts['a']) + "\n"
			must(t, os.WriteFile(filepath.Join(dir, "web/Chart.yaml"), []byte(chart), 0o644))
			run("add", ".")
			run("commit", "-m", "change")
		}
		must(t, os.MkdirAll(filepath.Join(dir, "web/templates"), 0o755))
		run("init", "-b", "trunk")
		commit()
		for pull := range strings.FieldsSeq(history) {
			run("switch", "-C", "pull")
			for _, what := range pull {
				counts[what]++
				commit()
			}
			run("switch", "trunk")
			run("merge", "--no-ff", "-m", "merge", "pull")
		}
		_, err := Init(t.Context(), dir, Options{})
		must(t, err)
		c, err := config.Load(filepath.Join(dir, config.FileName))
		must(t, err)
		if off := c.Rules["version-not-bumped"] == result.Off; off != separately || !strings.Contains(read(t, dir, workflowFile), `["trunk"]`) {
			t.Errorf("%s: the rules are %v in\n%s", history, c.Rules, read(t, dir, workflowFile))
		}
	}
}
