package charts

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/unit"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, root string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o600))
	}
}

// The real Helm writes each lock, and then says whether it builds the edited chart.
func TestALockIsJudgedAsHelmJudgesIt(t *testing.T) {
	const declared = "dependencies:\n- {name: lib, version: 1.x, repository: 'file://../lib', condition: a, tags: [t], import-values: [data, {child: c, parent: p}]}\n"
	for _, variable := range []string{"DRIFTGATE_HELM3", "DRIFTGATE_HELM4"} {
		t.Run(variable, func(t *testing.T) {
			program := os.Getenv(variable)
			if program == "" {
				t.Skipf("%s names no helm program", variable)
			}
			helm := func(root, action string) ([]byte, error) {
				cmd := exec.Command(program, "dependency", action, "--skip-refresh", filepath.Join(root, "web"))
				cmd.Env = []string{"HOME=" + root}
				return cmd.CombinedOutput()
			}
			for apiVersion, declaration := range map[string]string{"v2": "web/Chart.yaml", "v1": "web/requirements.yaml"} {
				files := map[string]string{
					"web/Chart.yaml": "apiVersion: " + apiVersion + "\nname: web\nversion: 1.0.0\n",
					"lib/Chart.yaml": "apiVersion: v2\nname: lib\nversion: 1.1.0\n",
				}
				files[declaration] += declared
				locked := t.TempDir()
				write(t, locked, files)
				if output, err := helm(locked, "update"); err != nil {
					t.Fatalf("%v: %s", err, output)
				}
				must(t, os.RemoveAll(filepath.Join(locked, "web", "charts")))
				for _, edit := range [][2]string{
					{"version: 1.0.0", "version: 2.0.0"}, {"dependencies:", "# why\ndependencies:"}, {"version: 1.1.0", "version: 1.2.0"},
					{"condition: a", "condition: b"}, {"condition: a", "condition: a, alias: b"}, {"1.x", "1.1.x"}, {"[t]", "[]"}, {"../lib", "../lib/"}, {"parent: p", "parent: q"},
				} {
					root := t.TempDir()
					must(t, os.CopyFS(root, os.DirFS(locked)))
					for name, text := range files {
						write(t, root, map[string]string{name: strings.Replace(text, edit[0], edit[1], 1)})
					}
					_, ours := New(Options{TempDir: t.TempDir()}).Local(t.Context(), root, "web", unit.Build{})
					if output, theirs := helm(root, "build"); (ours == nil) != (theirs == nil) {
						t.Errorf("%s, %q: driftgate says %v, and Helm %s", apiVersion, edit, ours, output)
					}
				}
			}
		})
	}
}
