package e2e

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/driftgate/driftgate/internal/child"
	"github.com/driftgate/driftgate/internal/sandbox"
)

// patience only keeps a broken test from hanging.
const patience = 3 * time.Minute

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	if ok, _ := sandbox.Poll(t.Context(), patience, func() (bool, error) { return done(), nil }); !ok {
		t.Fatalf("gave up waiting until %s", what)
	}
}

func needProc(t *testing.T) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("it finds child processes in /proc")
	}
}

// children are the processes that work in the command's temporary folder, by id. Without /proc there are none.
func (c *command) children() map[int]child.Role {
	found := map[int]child.Role{}
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		if dir, _ := os.Readlink(process + "/cwd"); strings.HasPrefix(dir, c.private+"/") {
			id, _ := strconv.Atoi(filepath.Base(process))
			line, _ := os.ReadFile(process + "/cmdline")
			_, role, _ := strings.Cut(strings.TrimSuffix(string(line), "\x00"), "\x00")
			found[id] = child.Role(role)
		}
	}
	return found
}

// awaitChild returns the id of a child in this role.
func (c *command) awaitChild(role child.Role) (id int) {
	c.t.Helper()
	eventually(c.t, "there is a "+string(role), func() bool {
		for candidate, has := range c.children() {
			if has == role {
				id = candidate
			}
		}
		return id != 0
	})
	return id
}

// startUntil starts the command with a terminal as its standard error, and returns once the progress line shows a phase.
func (c *command) startUntil(phase string) *command {
	c.t.Helper()
	screen, terminal, err := pty.Open()
	must(c.t, err)
	c.t.Cleanup(func() { _ = screen.Close() })
	c.Stderr = terminal
	c.start()
	must(c.t, terminal.Close())
	var shown strings.Builder
	for reader := bufio.NewReader(screen); !strings.HasSuffix(shown.String(), ": "+phase); {
		b, err := reader.ReadByte()
		if err != nil {
			c.t.Fatalf("the run ended before its %s phase: %q", phase, shown.String())
		}
		shown.WriteByte(b)
	}
	go func() { _, _ = io.Copy(io.Discard, screen) }()
	return c
}
