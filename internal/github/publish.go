package github

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/sethvargo/go-githubactions"

	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/report"
	"github.com/driftgate/driftgate/internal/result"
)

const (
	// summaryLimit stays under 1 MiB, above which GitHub drops a summary whole.
	summaryLimit = 1_000_000
	// GitHub shows this many annotations of each level for a step, and this much of each.
	annotationsPerLevel = 10
	annotationLength    = 4096
)

// reportFiles are the formats saved, and the outputs that name them.
var reportFiles = []struct{ output, format, extension string }{
	{"json-file", "json", ".json"}, {"markdown-file", "summary", ".md"}, {"sarif-file", "sarif", ".sarif"}, {"junit-file", "junit", ".xml"},
}

// Publish writes the report files, the outputs, the job summary, the annotations and the comment.
// It fails only when a file cannot be written; trouble with the API is a warning.
func (r *Run) Publish(ctx context.Context, res result.Result) error {
	r.resumeCommands()
	// A saved result is not trusted to say which commit it stands for.
	if r.event.hasPull() {
		res.Commit = r.event.commit()
	}
	gate.Decide(&res)
	r.annotate(res)
	err := errors.Join(r.saveReports(res), r.setCounts(res), r.summarise(res))
	// A cancelled run has usually been replaced by a newer one.
	if ctx.Err() == nil {
		r.comment(ctx, res)
		r.suggest(ctx, res)
	}
	return err
}

// Fail publishes a run that has no result, so that an earlier comment does not go on saying "passed".
func (r *Run) Fail(ctx context.Context, cause error) error {
	return r.Publish(ctx, result.Result{FailOn: result.FailOnError, Commit: r.event.commit(), Errors: []string{cause.Error()}})
}

func (r *Run) saveReports(res result.Result) error {
	dir, err := os.MkdirTemp(r.action.Getenv("RUNNER_TEMP"), "driftgate-reports-")
	if err != nil {
		return fmt.Errorf("make a folder for the reports: %w", err)
	}
	name := "driftgate"
	if s := res.Shard; s != nil { // The shards' files may be downloaded into one folder.
		name = fmt.Sprintf("driftgate-%d-of-%d", s.Index, s.Count)
	}
	for _, file := range reportFiles {
		path := filepath.Join(dir, name+file.extension)
		if err := report.WriteFile(path, file.format, res, report.Options{AcceptLabel: r.acceptLabel()}); err != nil {
			return err
		}
		if err := r.setOutput(file.output, path); err != nil {
			return err
		}
	}
	return nil
}

// setOutput must get no text from a chart: the library's delimiter is fixed.
func (r *Run) setOutput(name, value string) error {
	return r.appendTo("GITHUB_OUTPUT", func() { r.action.SetOutput(name, value) })
}

func (r *Run) setCounts(res result.Result) error {
	counts := report.Count(res)
	for _, output := range [][2]string{
		{"outcome", string(res.Outcome)},
		{"passed", strconv.FormatBool(res.Passed)},
		{"targets", strconv.Itoa(len(res.Targets))},
		{"errors", strconv.Itoa(counts.Errors)},
		{"warnings", strconv.Itoa(counts.Warnings)},
		{"drift-warnings", strconv.Itoa(counts.DriftWarnings)},
		{"unchecked-changes", strconv.Itoa(counts.UncheckedChanges)},
	} {
		if err := r.setOutput(output[0], output[1]); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) summarise(res result.Result) error {
	summary := report.Summary(res, report.MarkdownOptions{
		Limit: summaryLimit, AcceptLabel: r.acceptLabel(), RestAt: "the files that the step's `json-file` and `markdown-file` outputs name",
	})
	return r.appendTo("GITHUB_STEP_SUMMARY", func() { r.action.AddStepSummary(summary) })
}

// annotate marks what fails the run as an error, and the rest as a warning.
func (r *Run) annotate(res result.Result) {
	issued := map[string]int{}
	issue := func(level, message string, properties githubactions.CommandProperties) {
		issued[level]++
		if issued[level] <= annotationsPerLevel {
			r.action.IssueCommand(&githubactions.Command{Name: level, Message: fmt.Sprintf("%.*s", annotationLength, message), Properties: properties})
		}
	}
	for _, blocker := range report.Blockers(res) {
		issue("error", report.Plain(blocker), githubactions.CommandProperties{"title": "driftgate could not run"})
	}
	for _, a := range report.Annotations(res) {
		level := "warning"
		if a.Gates {
			level = "error"
		}
		issue(level, a.Message, r.annotationProperties(a))
	}
}

func (r *Run) annotationProperties(a report.Annotation) githubactions.CommandProperties {
	properties := githubactions.CommandProperties{"title": fmt.Sprintf("%.255s", a.Title)}
	// A privileged run is on the default branch, whose lines are not the tested ones.
	if filepath.IsLocal(a.File) && !r.event.privileged() {
		properties["file"] = report.Plain(a.File)
		if a.Line > 0 {
			properties["line"] = strconv.Itoa(a.Line)
		}
	}
	return properties
}
