package discover

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/unit"
)

type tree map[string]string

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func chartYAML(name, version string) string {
	return "apiVersion: v2\nname: " + name + "\nversion: " + version + "\n"
}

func dependsOn(name, version, repository string) string {
	return "dependencies:\n- {name: " + name + ", version: '" + version + "', repository: '" + repository + "'}\n"
}

// write makes a symlink of text that starts with "-> ".
func write(t *testing.T, files tree) {
	t.Helper()
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		if link, isLink := strings.CutPrefix(text, "-> "); isLink {
			must(t, os.Symlink(link, name))
		} else {
			must(t, os.WriteFile(name, []byte(text), 0o600))
		}
	}
}

// checkout enters a new git repository that holds files, as a user with no settings.
func checkout(t *testing.T, files tree) {
	t.Helper()
	for _, variable := range []string{"HOME", "HELM_CONFIG_HOME", "XDG_CONFIG_HOME", "DOCKER_CONFIG"} {
		t.Setenv(variable, t.TempDir())
	}
	t.Chdir(t.TempDir())
	write(t, files)
	runGit(t, "init", "-b", "main")
	commit(t)
}

func commit(t *testing.T) {
	t.Helper()
	runGit(t, "add", "-A")
	runGit(t, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "change")
}

func runGit(t *testing.T, args ...string) {
	t.Helper()
	if output, err := exec.Command("git", args...).CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v: %s", args, err, output)
	}
}

func archiveOf(t *testing.T, files tree) string {
	t.Helper()
	var buffer bytes.Buffer
	zipped := gzip.NewWriter(&buffer)
	entries := tar.NewWriter(zipped)
	for name, text := range files {
		must(t, entries.WriteHeader(&tar.Header{Name: "chart/" + name, Size: int64(len(text)), Mode: 0o600}))
		_, err := entries.Write([]byte(text))
		must(t, err)
	}
	must(t, entries.Close())
	must(t, zipped.Close())
	return buffer.String()
}

// load finds and loads every target, and stops at the first error.
func load(t *testing.T, options Options) (map[string]unit.Target, Found, error) {
	t.Helper()
	options.TempDir = t.TempDir()
	found, err := Find(t.Context(), options)
	targets := map[string]unit.Target{}
	for i := 0; err == nil && i < len(found.Plans); i++ {
		targets[found.Plans[i].Name], err = found.Plans[i].Load(t.Context())
	}
	return targets, found, err
}

func expect(t *testing.T, options Options, names string) (map[string]unit.Target, Found) {
	t.Helper()
	targets, found, err := load(t, options)
	must(t, err)
	var got []string
	for _, plan := range found.Plans {
		got = append(got, plan.Name)
	}
	same(t, strings.Join(got, " "), names)
	return targets, found
}

func same[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func mentions(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

// edit replaces text in a file that must hold it.
func edit(t *testing.T, file, old, replacement string) {
	t.Helper()
	text, err := os.ReadFile(file)
	must(t, err)
	if !strings.Contains(string(text), old) {
		t.Fatalf("%s lacks %q", file, old)
	}
	write(t, tree{file: strings.Replace(string(text), old, replacement, 1)})
}

func with(trees ...tree) tree {
	all := tree{}
	for _, files := range trees {
		maps.Copy(all, files)
	}
	return all
}

func lockOf(name, declared, locked, repository string) string {
	const form = `[{"name":%q,"version":%q,"repository":%q}]`
	sum := sha256.Sum256(fmt.Appendf(nil, "["+form+","+form+"]", name, declared, repository, name, locked, repository))
	return dependsOn(name, locked, repository) + fmt.Sprintf("digest: sha256:%x\n", sum)
}
