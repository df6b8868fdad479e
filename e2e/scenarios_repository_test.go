package e2e

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	repo "helm.sh/helm/v4/pkg/repo/v1"
)

func scriptStart(ts *testscript.TestScript, starters []string) {
	ts.Check(ts.Exec("git", "init", "--quiet", "--initial-branch=main"))
	ts.Check(ts.Exec("git", "remote", "add", "origin", "https://git.example.invalid/fleet"))
	for _, starter := range starters {
		archive, err := txtar.ParseFile(filepath.Join(ownScenarios, "starters", starter+".txtar"))
		ts.Check(err)
		for _, file := range archive.Files {
			scriptWrite(ts, file.Name, string(file.Data))
		}
	}
	layOver(ts, "base")
}

func scriptBranch(ts *testscript.TestScript, _ []string) {
	scriptCommit(ts, nil)
	ts.Check(ts.Exec("git", "checkout", "--quiet", "-b", "change"))
	layOver(ts, "head")
}

func scriptCommit(ts *testscript.TestScript, _ []string) {
	ts.Check(ts.Exec("git", "add", "--all"))
	ts.Check(ts.Exec("git", "commit", "--quiet", "--message=Change"))
}

// layOver copies the script's files under a folder, if it has any, into the repository.
func layOver(ts *testscript.TestScript, folder string) {
	root := filepath.Join(ts.Getenv("WORK"), folder)
	if _, err := os.Stat(root); errors.Is(err, fs.ErrNotExist) {
		return
	}
	ts.Check(fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			scriptWrite(ts, name, strings.ReplaceAll(ts.ReadFile(filepath.Join(root, name)), "$URL", ts.Getenv("URL")))
		}
		return err
	}))
}

func scriptWrite(ts *testscript.TestScript, name, text string) {
	path := ts.MkAbs(name)
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o755))
	ts.Check(os.WriteFile(path, []byte(text), 0o644))
}

// scriptReplace demands the old text, so that a changed starter cannot leave a scenario with nothing to show.
func scriptReplace(ts *testscript.TestScript, args []string) {
	name, old, replacement := args[0], strings.ReplaceAll(args[1], `\n`, "\n"), strings.ReplaceAll(args[2], `\n`, "\n")
	text := ts.ReadFile(name)
	if !strings.Contains(text, old) {
		ts.Fatalf("%s does not have %q", name, old)
	}
	scriptWrite(ts, name, strings.ReplaceAll(text, old, replacement))
}

func scriptAppend(ts *testscript.TestScript, args []string) {
	scriptWrite(ts, args[0], ts.ReadFile(args[0])+args[1]+"\n")
}

var chartVersionLine = regexp.MustCompile(`(?m)^version:.*`)

func scriptBump(ts *testscript.TestScript, args []string) {
	version, chart := "1.0.1", "charts/web"
	if len(args) > 0 {
		version = args[0]
	}
	if len(args) > 1 {
		chart = args[1]
	}
	name := filepath.Join(chart, "Chart.yaml")
	scriptWrite(ts, name, chartVersionLine.ReplaceAllLiteralString(ts.ReadFile(name), "version: "+version))
}

func scriptPublish(ts *testscript.TestScript, args []string) {
	served := filepath.Join(ts.Getenv("WORK"), "served")
	chart, err := loader.LoadDir(ts.MkAbs(args[0]))
	ts.Check(err)
	_, err = chartutil.Save(chart, served)
	ts.Check(err)
	index, err := repo.IndexDirectory(served, "")
	ts.Check(err)
	ts.Check(index.WriteFile(filepath.Join(served, "index.yaml"), 0o644))
}
