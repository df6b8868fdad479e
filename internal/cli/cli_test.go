package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/discover"
	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/unit"
)

// run has no control plane, so it serves for commands that start none.
func run(stdout io.Writer, line string) (code int, stderr string) {
	var log strings.Builder
	code = Main(strings.Fields(line), stdout, &log, nil)
	return code, log.String()
}

func TestBadUsageIsExit2(t *testing.T) {
	t.Chdir(t.TempDir())
	for line, want := range map[string]string{
		"check --shard 3/2":                    "must be I/N",
		"check --shard 0/2":                    "must be I/N",
		"check --shard half":                   "must be I/N",
		"check --fail-on info":                 "use one of error, warning, never",
		"check --output json":                  "must be FORMAT=FILE",
		"check --output pdf=report":            `does not take "pdf"`,
		"check --kube-version new":             "is no version",
		"check --timeout -1s":                  "must not be negative",
		"check --installed-by helm3":           "needs --base",
		"check --pods real":                    "has no nodes",
		"check --cluster existing":             "needs --kubeconfig",
		"check --pod-timeout 0s":               "--pod-timeout must be more than 0",
		"check --keep-cluster":                 "only for --cluster kind",
		"check --unknown":                      "see driftgate check --help",
		"release":                              "needs --repo",
		"report":                               "needs the files",
		"report missing.json --format unknown": `does not take "unknown"`,
	} {
		if code, stderr := run(io.Discard, line); code != gate.ExitUsage || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit %d, %q; want %q", line, code, stderr, want)
		}
	}
}

func TestAReportThatNobodyReadsIsNoPass(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("saved.json", []byte(`{"schema":1,"targets":[]}`), 0o644); err != nil {
		t.Fatal(err)
	}
	reader, closed := io.Pipe()
	_ = reader.Close()
	for stdout, want := range map[io.Writer]int{io.Discard: gate.ExitPassed, closed: gate.ExitIncomplete} {
		file := filepath.Join(t.TempDir(), "report")
		code, stderr := run(stdout, "report saved.json --output text="+file)
		if _, err := os.Stat(file); code != want || err != nil {
			t.Errorf("exit %d, want %d: %s %v", code, want, stderr, err)
		}
	}
}

func TestTheShardsOfARunMergeIntoAllItsTargets(t *testing.T) {
	var plans []unit.Plan
	for n := range 6 {
		for count := 1; count <= 4; count++ {
			var parts []result.Result
			for index := 1; index <= count; index++ {
				part := result.Result{Shard: &result.Shard{Index: index, Count: count}}
				for _, plan := range takeShard(part.Shard, plans, "base") {
					part.Targets = append(part.Targets, result.Target{Name: plan.Name})
				}
				parts = append(parts, part)
			}
			if merged := gate.Merge(parts...); !merged.Passed || len(merged.Targets) != n {
				t.Errorf("%d targets in %d shards: %+v", n, count, merged)
			}
		}
		plans = append(plans, unit.Plan{Name: fmt.Sprint("chart", 9-n)})
	}
}

func TestAShardsBaseHoldsNoPassword(t *testing.T) {
	name := baseName(discover.Options{Repo: "https://user:hunter2@charts.example.com"}, discover.Found{})
	if strings.Contains(name, "hunter2") || !strings.Contains(name, "charts.example.com") {
		t.Error(name)
	}
}

func TestNamed(t *testing.T) {
	plans := []unit.Plan{{Name: "db"}, {Name: "web"}}
	for names, want := range map[string]string{"": "[db web] <nil>", "web": "[web] <nil>", "web wbe": `"wbe" is not among the targets (db, web)`} {
		kept, err := named(plans, strings.Fields(names))
		if got := fmt.Sprint(planNames(kept), err); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", names, got, want)
		}
	}
}

func TestProgressLeavesOnlyTheLog(t *testing.T) {
	var screen strings.Builder
	p := &progress{out: &screen, width: 8, verbose: true}
	p.show("web:\ninstall")
	p.log("::error::took 1 s")
	p.clear()
	if want := "web: in\r\x1b[K:\\:error::took 1 s\n"; screen.String() != want {
		t.Errorf("got %q, want %q", screen.String(), want)
	}
}
