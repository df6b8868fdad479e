package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/driftgate/driftgate/internal/edit"
)

const repositoryRoot = ".."

const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata: {greeting: hello}\n"

// workspace is a folder that a test may change.
type workspace struct {
	t   *testing.T
	dir string
}

func newWorkspace(t *testing.T) workspace { return workspace{t, t.TempDir()} }

// fixture returns a copy of a folder of fixtures/.
func fixture(t *testing.T, name string) workspace {
	t.Helper()
	return newWorkspace(t).add(".", name)
}

// add copies a folder of fixtures/ to a place in the workspace.
func (w workspace) add(to, name string) workspace {
	w.t.Helper()
	must(w.t, os.CopyFS(w.path(to), os.DirFS(filepath.Join(repositoryRoot, "fixtures", name))))
	return w
}

// chart writes a chart of one template, named after its folder.
func (w workspace) chart(folder, template string) workspace {
	w.t.Helper()
	return w.write(folder+"/Chart.yaml", "apiVersion: v2\nname: "+filepath.Base(folder)+"\nversion: 1.0.0\n").
		write(folder+"/templates/all.yaml", template)
}

func (w workspace) path(name string) string { return filepath.Join(w.dir, name) }

func (w workspace) write(name, text string) workspace {
	w.t.Helper()
	must(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	must(w.t, os.WriteFile(w.path(name), []byte(text), 0o644))
	return w
}

func (w workspace) read(name string) string {
	w.t.Helper()
	return readFile(w.t, w.path(name))
}

// replace changes the first occurrence of a text, which must be there.
func (w workspace) replace(name, old, replacement string) workspace {
	w.t.Helper()
	text := w.read(name)
	if !strings.Contains(text, old) {
		w.t.Fatalf("%s does not have %q", name, old)
	}
	return w.write(name, strings.Replace(text, old, replacement, 1))
}

// annotate gives the first object of a template, which has no annotations yet, this one.
func (w workspace) annotate(name, annotation string) workspace {
	w.t.Helper()
	return w.replace(name, "\nmetadata:\n", "\nmetadata:\n  annotations:\n    "+annotation+"\n")
}

func (w workspace) writeEdits(edits []edit.Edit) workspace {
	w.t.Helper()
	data, err := json.Marshal(edits)
	must(w.t, err)
	return w.write("edits.json", string(data))
}

// keepEdits cuts edits.json down to these.
func (w workspace) keepEdits(ids ...string) workspace {
	w.t.Helper()
	edits, err := edit.Parse("edits.json", []byte(w.read("edits.json")))
	must(w.t, err)
	return w.writeEdits(slices.DeleteFunc(edits, func(e edit.Edit) bool { return !slices.Contains(ids, e.ID) }))
}

func (w workspace) git(args ...string) string {
	w.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.invalid"}, args...)...)
	cmd.Dir, cmd.Env = w.dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return string(output)
}

// commit makes the workspace a repository, with all that it holds on main.
func (w workspace) commit() workspace {
	w.t.Helper()
	w.git("init", "--initial-branch=main")
	w.git("add", ".")
	w.git("commit", "--message=Start")
	return w
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// generated compares a file of the repository with its text or, under -update, writes it. It returns what the file held.
func generated(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(repositoryRoot, name)
	old, _ := os.ReadFile(path) // A missing file differs.
	if string(old) == text {
		return text
	}
	if *update {
		must(t, os.WriteFile(path, []byte(text), 0o644))
	} else {
		test, _, _ := strings.Cut(t.Name(), "/")
		t.Errorf("%s is out of date: run go test ./e2e -run %s -update\n%s", name, test, udiff.Unified(name, "now", string(old), text))
	}
	return string(old)
}
