package patch

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/result"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEditsLeadFromOneTextToTheOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		var lines strings.Builder
		for range 1 + random.IntN(6) {
			lines.WriteString([]string{"a\n", "b\n", "c\r\n", "\n"}[random.IntN(4)])
		}
		return lines.String() + []string{"", "end"}[random.IntN(2)]
	}
	for range 2000 {
		before, after, mark := text(), text(), []string{"", byteOrderMark}[random.IntN(2)]
		edits, apart := Join(Between("f", before, after))
		got, err := Apply("f", mark+before, edits)
		if !apart || err != nil || got != mark+after {
			t.Fatalf("%q to %q by %+v gives %q, %v", before, after, edits, got, err)
		}
	}
}

func TestEditsToTheSameLineJoinOnlyIfEqual(t *testing.T) {
	const text = "a\nb\nc\n"
	first, other, last := Between("f", text, "x\nb\nc\n"), Between("f", text, "y\nb\nc\n"), Between("f", text, "a\nb\n")
	if edits, apart := Join(last, first, first, Between("g", text, "y\nb\nc\n")); !apart || len(edits) != 3 {
		t.Error(edits)
	}
	if _, apart := Join(first, last, other); apart {
		t.Error("two edits to one line were joined")
	}
}

func TestAFileThatChangedMeanwhileIsRefused(t *testing.T) {
	for _, text := range []string{"a\nB\n", "new\na\nb\n", "a", ""} {
		if _, err := Apply("f", text, Between("f", "a\nb\n", "a\n")); err == nil {
			t.Errorf("%q was edited", text)
		}
	}
}

func TestWriteKeepsModesAndLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("real", []byte("a\n"), 0o600))
	must(t, os.Chmod("real", 0o775))
	must(t, os.Symlink("real", "link"))
	files, err := Read([]result.TextEdit{{File: "link", Line: 1, EndLine: 1, OldText: "a\n", NewText: "b\n"}})
	must(t, err)

	if err := Write(append(files, File{Name: "gone"})); err == nil {
		t.Error("a file that is gone was written")
	}
	if data, _ := os.ReadFile("real"); string(data) != "a\n" {
		t.Errorf("one of two files was written: %q", data)
	}

	must(t, Write(files))
	data, _ := os.ReadFile("real")
	info, _ := os.Stat("real")
	target, _ := os.Readlink("link")
	all, _ := filepath.Glob("*")
	if string(data) != "b\n" || info.Mode().Perm() != 0o775 || target != "real" || len(all) != 2 {
		t.Errorf("%q with mode %v, linked to %q, among %q", data, info.Mode(), target, all)
	}
}
