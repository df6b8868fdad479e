package report

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestGolden(t *testing.T) {
	all := samples(t)
	got := map[string]string{"pull-request.verbose": rendered(t, "text", pullRequest(), Options{Verbose: true})}
	for _, file := range []string{"all-reconcilers.text", "all-reconcilers.summary", "pull-request.summary", "pull-request.text", "pull-request.markdown",
		"pull-request.sarif", "pull-request.junit", "incomplete.text", "incomplete.markdown", "empty.text"} {
		sample, format, _ := strings.Cut(file, ".")
		got[file] = rendered(t, format, all[sample], Options{})
	}
	for file, text := range got {
		path := filepath.Join("testdata", file+".golden")
		if *update {
			must(t, os.WriteFile(path, []byte(text), 0o644))
		}
		if diff := cmp.Diff(string(read(t, path)), text); diff != "" {
			t.Errorf("%s differs; if rightly, run go test ./internal/report -update\n%s", path, diff)
		}
	}
}

func TestTextStaysShort(t *testing.T) {
	for targets, most := range map[int]int{1: 60, 40: 105} {
		lines := strings.Split(rendered(t, "text", monorepo(t, targets), Options{}), "\n")
		if len(lines) > most {
			t.Errorf("%d targets take %d lines", targets, len(lines))
		}
		for _, line := range lines {
			if len(line) > width {
				t.Errorf("too wide: %s", line)
			}
		}
	}
}

func TestWhatGatesIsToldInEveryFormat(t *testing.T) {
	strict, wary := decided(underAllReconcilers(t, "podinfo")), decided(underAllReconcilers(t, "podinfo"))
	for i, f := range strict.Targets[0].Findings {
		if f.Rule == result.DriftStuck {
			strict.Targets[0].Findings[i].Severity = result.Error
		}
	}
	wary.FailOn = result.FailOnWarning
	gate.Decide(&strict)
	gate.Decide(&wary)
	for want, r := range map[string]result.Result{"Duplicate value": strict, "--force-conflicts": wary, "the chart needs values": incomplete(), "shard 2 of 2": incomplete()} {
		for _, format := range Formats() {
			if !strings.Contains(strings.Join(strings.Fields(rendered(t, format, r, Options{})), " "), want) {
				t.Errorf("%s lacks %q", format, want)
			}
		}
	}
	if n := Count(strict).Errors; n > 8 {
		t.Errorf("strict drift is told as %d errors, not by cause", n)
	}
}

func TestColorIsOnlyPaint(t *testing.T) {
	painted := rendered(t, "text", pullRequest(), Options{Color: true})
	if plain := rendered(t, "text", pullRequest(), Options{}); painted == plain || ansi.ReplaceAllString(painted, "") != plain {
		t.Error(painted)
	}
}

func TestDriftIsToldByCauseAndEachTradeOffOnce(t *testing.T) {
	r := decided(underAllReconcilers(t, "podinfo"))
	for _, format := range []string{"text", "summary"} {
		report := strings.ReplaceAll(oneLine(rendered(t, format, r, Options{})), "`", "")
		for _, f := range r.Targets[0].Findings {
			if !strings.Contains(report, f.Edit) {
				t.Errorf("%s does not name the edit %s", format, f.Edit)
			}
			if f.Remedy != nil && (!strings.Contains(report, f.Remedy.Setting) || strings.Count(report, f.Remedy.TradeOff) != 1) {
				t.Errorf("%s lacks %+v, or repeats its trade-off", format, *f.Remedy)
			}
		}
		if !strings.Contains(report, "under helm4: a field conflict") {
			t.Errorf("%s does not say why helm4 is stuck", format)
		}
	}
}

func TestDriftOfTheBaseIsOneLineUntilSomeIsNew(t *testing.T) {
	web := underAllReconcilers(t, "web")
	for i := range web.Findings {
		web.Findings[i].State = result.Existing
	}
	if text := rendered(t, "text", decided(web), Options{}); !strings.Contains(text, "nothing new") || strings.Contains(text, "--force") {
		t.Error(text)
	}
	added := &web.Findings[0]
	added.State = result.New
	want := "Where: " + added.Edit + " on Deployment/web\n"
	if text := rendered(t, "text", decided(web), Options{}); !strings.Contains(text, want) {
		t.Error(text)
	}
}

func TestAKnownCauseOutranksTheServersWords(t *testing.T) {
	web := underAllReconcilers(t, "web")
	stuck := &web.Findings[slices.IndexFunc(web.Findings, func(f result.Finding) bool { return f.Rule == result.DriftStuck })]
	stuck.KnownIssue = "The controller sends a mask."
	if text := rendered(t, "text", decided(web), Options{}); !strings.Contains(text, "on 1 edit under helm3: The controller sends a mask\n") {
		t.Error(text)
	}
}

func TestOneServerErrorIsOneFault(t *testing.T) {
	failing := func(name, field string) result.Target {
		return result.Target{Name: name, Chart: "web", Findings: []result.Finding{{Rule: "upgrade-fails", Severity: result.Error, State: result.New,
			Object: "Deployment/" + name, Message: "It leaves " + name + " half applied.", Detail: `Deployment.apps "` + name + `" is invalid: ` + field}}}
	}
	if n := Count(decided(failing("a", "selector"), failing("b", "selector"), failing("c", "ports"))).Errors; n != 2 {
		t.Errorf("two errors of the server's are told as %d faults", n)
	}
}

func TestOneReasonForNotCheckingIsOneLine(t *testing.T) {
	web := result.Target{Name: "web", Reconcilers: four}
	for _, reconciler := range four {
		for _, check := range []string{"drift", "rollout"} {
			web.NotChecked = append(web.NotChecked, result.NotChecked{Check: check, Reconciler: reconciler, Reason: "it does not install"})
		}
	}
	if text := rendered(t, "text", decided(web), Options{}); !strings.HasSuffix(text, "Not checked\n  drift, rollout: it does not install\n") {
		t.Error(text)
	}
}

func TestTargetsThatUpgradeAlikeAreToldOnce(t *testing.T) {
	var targets []result.Target
	for i := range 12 {
		targets = append(targets, result.Target{
			Name: fmt.Sprint("web:values-", i), Chart: "web", Version: "1.0.1", BaseVersion: "1.0.0", Reconcilers: []string{"helm4"},
			Changes: []result.Change{{
				Reconciler: "helm4", Restarts: []result.Restart{{Object: "Deployment/web", Fields: []string{"spec.template.image"}}},
				Objects: []result.ObjectChange{{Object: "Deployment/web", Action: "changed", Diff: "+ usual\n"}},
			}},
		})
	}
	targets[7].Changes[0].Objects[0].Diff = "+ special\n"
	r := decided(targets...)
	comment, text := Summary(r, MarkdownOptions{}), rendered(t, "text", r, Options{})
	for _, once := range []string{"spec.template.image", "+ usual", "+ special", "changed in web:values-7"} {
		if strings.Count(strings.ReplaceAll(comment, "`", ""), once) != 1 {
			t.Errorf("want %q once in:\n%s", once, comment)
		}
	}
	if strings.Count(text, "\n") > 15 || !strings.Contains(text, "restarts Deployment/web") {
		t.Errorf("want a few lines with the restart:\n%s", text)
	}
}

func TestWriteFile(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	path, link, want := filepath.Join(dir, "report"), filepath.Join(dir, "link"), rendered(t, "text", pullRequest(), Options{})
	must(t, WriteFile(path, "json", decided(), Options{}))
	must(t, os.Symlink(path, link))
	must(t, WriteFile(link, "text", pullRequest(), Options{}))
	for _, bad := range [][2]string{{path, "pdf"}, {dir, "text"}, {filepath.Join(path, "below"), "text"}} {
		if WriteFile(bad[0], bad[1], decided(), Options{}) == nil {
			t.Errorf("no error for %q", bad)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 2 || string(read(t, path)) != want {
		t.Errorf("the folder holds %v, and the report is %s", entries, read(t, path))
	}
}

func TestWriteFileAppendsToRedirectedStdout(t *testing.T) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	stdout := os.Stdout
	os.Stdout = log
	for range 2 {
		err = WriteFile("/dev/stdout", "text", decided(), Options{})
	}
	os.Stdout = stdout
	must(t, err)
	must(t, log.Close())
	if got := string(read(t, log.Name())); strings.Count(got, "PASSED") != 2 {
		t.Error(got)
	}
}
