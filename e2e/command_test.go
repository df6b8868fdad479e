package e2e

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

// The exit codes are restated here, since scripts depend on the numbers.
const (
	passed      = 0
	failed      = 1
	badUsage    = 2
	couldNotRun = 3
)

// command is one run of driftgate, with a home and a temporary folder of its own.
type command struct {
	*exec.Cmd
	t              *testing.T
	private        string
	stdout, stderr strings.Builder
}

// newCommand splits line at its spaces, and takes more as it is.
func newCommand(t *testing.T, dir, line string, more ...string) *command {
	t.Helper()
	c := &command{Cmd: exec.CommandContext(t.Context(), binary, append(strings.Fields(line), more...)...), t: t, private: t.TempDir()}
	c.Dir, c.Stdout, c.Stderr = dir, &c.stdout, &c.stderr
	c.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.private, "TMPDIR=" + c.private}
	return c
}

func (c *command) start() *command {
	c.t.Helper()
	must(c.t, c.Start())
	return c
}

// finish waits for one of these exit codes. However a run ends, it must leave no file or process behind.
func (c *command) finish(codes ...int) *command {
	c.t.Helper()
	if err := c.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		c.t.Fatal(err)
	}
	if left, err := os.ReadDir(c.private); err != nil || len(left) > 0 {
		c.t.Errorf("%v left in its home or temporary folder: %v %v", c.Args[1:], left, err)
	}
	if left := c.children(); len(left) > 0 {
		c.t.Errorf("%v left processes: %v", c.Args[1:], left)
	}
	if !slices.Contains(codes, c.ProcessState.ExitCode()) {
		c.t.Fatalf("%v: %s, want %v\n%.6000s", c.Args[1:], c.ProcessState, codes, c.output())
	}
	return c
}

func (c *command) output() string { return c.stderr.String() + c.stdout.String() }

// result reads what --format json printed.
func (c *command) result() result.Result {
	c.t.Helper()
	r, err := gate.Open([]byte(c.stdout.String()))
	if err != nil {
		c.t.Fatalf("%v: %v\n%.6000s", c.Args[1:], err, c.output())
	}
	if r.Passed != (c.ProcessState.ExitCode() == passed) {
		c.t.Errorf("%v: passed is %t, with %s", c.Args[1:], r.Passed, c.ProcessState)
	}
	return r
}

func driftgate(t *testing.T, dir string, code int, line string, more ...string) *command {
	t.Helper()
	return newCommand(t, dir, line, more...).start().finish(code)
}

// checkJSON uses one cluster, since the tests themselves run side by side.
const checkJSON = "check --format json --jobs 1 "

// check runs driftgate check on one target.
func check(t *testing.T, dir string, code int, line string, more ...string) result.Target {
	t.Helper()
	r := driftgate(t, dir, code, checkJSON+line, more...).result()
	if len(r.Targets) != 1 {
		t.Fatalf("check %s has %d targets, want 1", line, len(r.Targets))
	}
	return r.Targets[0]
}

func reconcilerFlags(specs []string) []string {
	var flags []string
	for _, spec := range specs {
		flags = append(flags, "--reconciler", spec)
	}
	return flags
}

// findings spells each as "state severity rule object".
func findings(target result.Target) []string {
	var lines []string
	for _, f := range target.Findings {
		lines = append(lines, strings.Join([]string{string(f.State), string(f.Severity), f.Rule, f.Object}, " "))
	}
	return lines
}

func wantFindings(t *testing.T, target result.Target, want ...string) {
	t.Helper()
	if got := findings(target); !slices.Equal(got, want) {
		t.Fatalf("findings are %q, want %q\n%+v", got, want, target.Findings)
	}
}

// verdicts are by edit.
type verdicts map[string]result.Verdict

func verdictsUnder(target result.Target, spec string) verdicts {
	found := verdicts{}
	for _, trial := range target.Trials {
		if trial.Reconciler == spec {
			found[trial.Edit] = trial.Verdict
		}
	}
	return found
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// wantText ignores where the text was wrapped.
func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			t.Errorf("%q is not in:\n%.6000s", part, text)
		}
	}
}
