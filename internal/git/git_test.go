package git

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/unit"
)

func script(t *testing.T, path, body string) {
	t.Helper()
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
}

func TestAFailureNamesTheSubcommandAndItsCause(t *testing.T) {
	for body, want := range map[string]string{
		"echo 'fatal: no\n way' >&2; exit 128": "git fetch failed: fatal: no way",
		"exit 1":                               "git fetch failed: it ended with status 1 and printed no reason",
		"kill -9 $$":                           "git fetch failed: (signal: killed)",
		"":                                     "executable file not found",
	} {
		bin := t.TempDir()
		t.Setenv("PATH", bin)
		if body != "" {
			script(t, filepath.Join(bin, "git"), body)
		}
		_, err := Run(t.Context(), ".", "fetch", "origin")
		if !errors.Is(err, unit.ErrUnavailable) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", body, err, want)
		}
	}
}

func TestHooksDoNotRun(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		t.Setenv("GIT_"+role+"_NAME", "test")
		t.Setenv("GIT_"+role+"_EMAIL", "test@example.com")
	}
	dir := t.TempDir()
	if _, err := Run(t.Context(), dir, "init"); err != nil {
		t.Fatal(err)
	}
	script(t, filepath.Join(dir, ".git", "hooks", "pre-commit"), "exit 1")
	if _, err := Run(t.Context(), dir, "commit", "--allow-empty", "-m", "first"); err != nil {
		t.Error(err)
	}
}
