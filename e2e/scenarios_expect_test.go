package e2e

import (
	"errors"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/driftgate/driftgate/internal/result"
)

// scenarioRun is what a script's last run of driftgate gave.
type scenarioRun struct {
	ran                     bool
	code                    int
	printed, markdown, json string
	findings                []result.Finding
}

type lastRunKey struct{}

func lastRun(ts *testscript.TestScript) scenarioRun {
	run := ts.Value(lastRunKey{}).(*scenarioRun)
	if !run.ran {
		ts.Fatalf("driftgate has not run yet")
	}
	return *run
}

func scriptDriftgate(ts *testscript.TestScript, args []string) {
	resultFile, commentFile := filepath.Join(ts.Getenv("WORK"), "result.json"), filepath.Join(ts.Getenv("WORK"), "comment.md")
	scriptWrite(ts, resultFile, "")
	scriptWrite(ts, commentFile, "")
	if args[0] == "check" || args[0] == "release" {
		// One cluster is enough, since the scenarios themselves run side by side.
		args = append(args, "--jobs=1", "--output=json="+resultFile, "--output=markdown="+commentFile)
	}

	run := scenarioRun{ran: true}
	var exited *exec.ExitError
	if err := ts.Exec(binary, args...); errors.As(err, &exited) {
		run.code = exited.ExitCode()
	} else {
		ts.Check(err)
	}
	// Go exits with 2 after a panic, which would pass for bad usage.
	if strings.Contains(ts.ReadFile("stderr"), "\ngoroutine ") {
		ts.Fatalf("driftgate crashed")
	}
	run.printed, run.markdown, run.json = ts.ReadFile("stdout")+ts.ReadFile("stderr"), ts.ReadFile(commentFile), ts.ReadFile(resultFile)
	if run.json != "" {
		saved, err := result.Decode([]byte(run.json))
		ts.Check(err)
		run.findings = saved.Findings
		for _, target := range saved.Targets {
			run.findings = append(run.findings, target.Findings...)
		}
	}
	*ts.Value(lastRunKey{}).(*scenarioRun) = run
}

func scriptExit(ts *testscript.TestScript, codes []string) {
	if code := lastRun(ts).code; !slices.Contains(codes, strconv.Itoa(code)) {
		ts.Fatalf("the exit code is %d, want %s", code, strings.Join(codes, " or "))
	}
}

// raised reports whether a finding is in this state, and has the rule and the severity, if any, that args name.
func (r scenarioRun) raised(state result.State, args []string) bool {
	return slices.ContainsFunc(r.findings, func(f result.Finding) bool {
		return f.State == state && (args[0] == "*" || args[0] == f.Rule) && (len(args) == 1 || args[1] == string(f.Severity))
	})
}

func scriptHas(ts *testscript.TestScript, args []string) {
	if !lastRun(ts).raised(result.New, args) {
		ts.Fatalf("there is no new %s", strings.Join(args, " "))
	}
}

func scriptLacks(ts *testscript.TestScript, args []string) {
	if lastRun(ts).raised(result.New, args) {
		ts.Fatalf("there is a new %s", strings.Join(args, " "))
	}
}

func scriptOld(ts *testscript.TestScript, args []string) {
	if !lastRun(ts).raised(result.Existing, args) {
		ts.Fatalf("there is no existing %s", strings.Join(args, " "))
	}
}

func scriptSays(ts *testscript.TestScript, args []string) {
	if !scriptPattern(ts, args[0]).MatchString(unwrapped(lastRun(ts).printed)) {
		ts.Fatalf("driftgate did not print %#q", args[0])
	}
}

func scriptComment(ts *testscript.TestScript, args []string) {
	if comment := lastRun(ts).markdown; !scriptPattern(ts, args[0]).MatchString(comment) {
		ts.Fatalf("the comment lacks %#q:\n%s", args[0], comment)
	}
}

func scriptCommentUnder(ts *testscript.TestScript, args []string) {
	limit, err := strconv.Atoi(args[0])
	ts.Check(err)
	if comment := lastRun(ts).markdown; len(comment) >= limit {
		ts.Fatalf("the comment has %d bytes:\n%s", len(comment), comment)
	}
}

func scriptNever(ts *testscript.TestScript, args []string) {
	run, pattern := lastRun(ts), scriptPattern(ts, args[0])
	for _, output := range []struct{ name, text string }{
		{"what driftgate printed", run.printed}, {"what driftgate printed", unwrapped(run.printed)},
		{"the Markdown", run.markdown}, {"the JSON", run.json},
	} {
		if pattern.MatchString(output.text) {
			ts.Fatalf("%s has %q", output.name, pattern.FindString(output.text))
		}
	}
}

func scriptPattern(ts *testscript.TestScript, text string) *regexp.Regexp {
	pattern, err := regexp.Compile(text)
	ts.Check(err)
	return pattern
}

func unwrapped(text string) string { return strings.Join(strings.Fields(text), " ") }
