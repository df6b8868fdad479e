// Package github connects a run to GitHub Actions: it turns the event and the inputs
// into a command line, and publishes the result.
package github

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"time"

	"github.com/sethvargo/go-githubactions"

	"github.com/driftgate/driftgate/internal/report"
)

// Run is one step of a workflow. Its methods are not for concurrent use.
type Run struct {
	action *githubactions.Action
	event  event
	sleep  func(context.Context, time.Duration) error
	// resumeToken is set while workflow commands are stopped.
	resumeToken string
}

// Load reads the workflow's event. The run writes its workflow commands to stdout.
func Load(getenv func(string) string, stdout io.Writer) (*Run, error) {
	e, err := readEvent(getenv)
	if err != nil {
		return nil, err
	}
	action := githubactions.New(githubactions.WithGetenv(getenv), githubactions.WithWriter(forgivingWriter{stdout}))
	return &Run{action: action, event: e, sleep: sleep}, nil
}

// forgivingWriter hides a broken log from go-githubactions, which would panic.
type forgivingWriter struct{ io.Writer }

func (w forgivingWriter) Write(p []byte) (int, error) {
	_, _ = w.Writer.Write(p) // There is nowhere left to report it.
	return len(p), nil
}

// StopCommands makes the runner take all that follows on stdout as text, until Publish or Fail.
// Send standard error to stdout too: the runner keeps no order between the two.
func (r *Run) StopCommands() {
	if r.resumeToken == "" {
		r.resumeToken = rand.Text()
		r.action.IssueCommand(&githubactions.Command{Name: "stop-commands", Message: r.resumeToken})
	}
}

func (r *Run) resumeCommands() {
	if r.resumeToken != "" {
		r.log("") // A command counts only at the start of a line.
		r.action.IssueCommand(&githubactions.Command{Name: r.resumeToken})
		r.resumeToken = ""
	}
}

func (r *Run) log(text string) { r.action.Infof("%s", report.Plain(text)) }

func (r *Run) warn(text string) { r.action.Warningf("%s", report.Plain(text)) }

// appendTo runs a call that appends to the file that a variable names, and that panics if it cannot.
func (r *Run) appendTo(variable string, write func()) (err error) {
	if r.action.Getenv(variable) == "" {
		return nil
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("write to %s: %v", variable, cause)
		}
	}()
	write()
	return nil
}

// url is the page of this workflow run.
func (r *Run) url() string {
	server := cmp.Or(r.action.Getenv("GITHUB_SERVER_URL"), "https://github.com")
	return fmt.Sprintf("%s/%s/%s/actions/runs/%s", server, r.event.owner, r.event.repo, r.action.Getenv("GITHUB_RUN_ID"))
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
