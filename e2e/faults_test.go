package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/driftgate/driftgate/internal/child"
	"github.com/driftgate/driftgate/internal/edit"
	"github.com/driftgate/driftgate/internal/result"
)

const endlessTemplate = "{{ range until 100000 }}{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}{{ end }}"

func TestASignalEndsTheRunInAnyPhase(t *testing.T) {
	t.Parallel()
	for phase, signal := range map[string]syscall.Signal{
		"cluster": syscall.SIGINT, "install": syscall.SIGTERM, "drift": syscall.SIGINT,
		"rollout": syscall.SIGTERM, "uninstall": syscall.SIGINT, "upgrade": syscall.SIGTERM,
	} {
		t.Run(phase, func(t *testing.T) {
			t.Parallel()
			// Three reconcilers are still to come when the signal is sent.
			c := newCommand(t, fixture(t, "config-without-checksum").dir, checkJSON+"chart --base base").startUntil(phase)
			must(t, c.Process.Signal(signal))
			wantEqual(t, "outcome", c.finish(couldNotRun).result().Outcome, result.Incomplete)
		})
	}
	t.Run("endless template", func(t *testing.T) {
		t.Parallel()
		c := newCommand(t, newWorkspace(t).chart("chart", endlessTemplate).dir, "check chart --jobs 1").startUntil("render")
		must(t, c.Process.Signal(syscall.SIGINT))
		wantText(t, c.finish(couldNotRun).output(), "cut short", "interrupt")
	})
	t.Run("download", func(t *testing.T) {
		t.Parallel()
		asked := make(chan struct{})
		tell := sync.OnceFunc(func() { close(asked) })
		url := serve(t, http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
			tell()
			<-request.Context().Done()
		}))
		c := newCommand(t, fixture(t, "same-version").dir, releaseLine, url).start()
		<-asked
		must(t, c.Process.Signal(syscall.SIGTERM))
		wantText(t, c.finish(couldNotRun).output(), "terminated")
	})
}

// longDrift is a run that stays in its drift check, where every trial converges.
func longDrift(t *testing.T) *command {
	t.Helper()
	edits := make([]edit.Edit, 5000)
	for i := range edits {
		patch := []edit.Operation{{Op: "replace", Path: "/data/greeting", Value: json.RawMessage(`"edited"`)}}
		edits[i] = edit.Edit{ID: fmt.Sprint("edit-", i), Object: "ConfigMap/app", Patch: patch}
	}
	w := newWorkspace(t).chart("chart", configMap).writeEdits(edits)
	return newCommand(t, w.dir, checkJSON+"chart --edits edits.json --reconciler helm3").startUntil("drift")
}

func TestAKilledRunDoesNotDisturbTheNext(t *testing.T) {
	t.Parallel()
	needProc(t)
	killed := longDrift(t)
	killed.awaitChild(child.ControlPlane)
	must(t, killed.Process.Kill())
	_ = killed.Wait() // It was killed.
	eventually(t, "its children have ended", func() bool { return len(killed.children()) == 0 })

	next := newCommand(t, killed.Dir, "check chart --reconciler helm3")
	next.Env = killed.Env
	before, _ := filepath.Glob(killed.private + "/*")
	next.start().finish(passed)
	after, _ := filepath.Glob(killed.private + "/*")
	wantEqual(t, "the temporary folder", after, before)
}

func TestADeadChildIsNoVerdict(t *testing.T) {
	t.Parallel()
	needProc(t)
	for _, role := range []child.Role{child.ControlPlane, child.Worker} {
		t.Run(string(role), func(t *testing.T) {
			t.Parallel()
			c := longDrift(t)
			must(t, syscall.Kill(c.awaitChild(role), syscall.SIGKILL))
			target := c.finish(couldNotRun).result().Targets[0]
			wantText(t, c.output(), "signal: killed")
			wantFindings(t, target)
			wantEqual(t, "the trials of a check that did not end", target.Trials, nil)
			if !slices.ContainsFunc(target.NotChecked, func(n result.NotChecked) bool { return n.Blocking && n.Reason != "" }) {
				t.Errorf("nothing says why the run is incomplete: %+v", target.NotChecked)
			}
		})
	}
}

func TestTimeout(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t).chart("chart", endlessTemplate)
	for _, limit := range []string{"1ns", "2s"} {
		wantText(t, driftgate(t, w.dir, couldNotRun, "check chart --reconciler helm3 --timeout", limit).output(), "time limit of "+limit)
	}
}

func TestAReportThatCannotBeWrittenIsNoPass(t *testing.T) {
	t.Parallel()
	w := fixture(t, "same-version-mended")
	const line = "check chart --base base --checks version "
	driftgate(t, w.dir, passed, line)

	// A file is in the folder's place: permissions would not stop root.
	c := driftgate(t, w.dir, couldNotRun, line+"--output json=want.json/result.json")
	wantText(t, c.stderr.String(), "want.json/result.json")
	wantText(t, c.stdout.String(), "INCOMPLETE")

	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skipf("there is no full device: %v", err)
	}
	defer func() { _ = full.Close() }()
	wantText(t, driftgate(t, w.dir, couldNotRun, line+"--output junit=/dev/full").stderr.String(), "no space left")
	c = newCommand(t, w.dir, line)
	c.Stdout = full
	wantText(t, c.start().finish(couldNotRun).output(), "no space left")
}

func TestMissingSurroundingsCannotRun(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t).chart("chart", configMap)
	c := newCommand(t, w.dir, "check chart")
	c.Env = append(c.Env, "TMPDIR="+w.path("absent"))
	wantText(t, c.start().finish(couldNotRun).output(), "TMPDIR")

	c = newCommand(t, w.dir, "check chart --cluster kind")
	c.Env = append(c.Env, "PATH="+t.TempDir())
	wantText(t, c.start().finish(couldNotRun).output(), "embedded")

	w.write("kubeconfig", kubeconfigFor(serve(t, http.NotFoundHandler()), "none"))
	wantText(t, driftgate(t, w.dir, couldNotRun, "check chart --cluster existing --kubeconfig kubeconfig").output(), "cannot list namespaces")
}
