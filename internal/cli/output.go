package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/report"
	"github.com/driftgate/driftgate/internal/result"
)

type outputFlags struct {
	format  string
	files   []string
	verbose bool
}

func (f *outputFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.format, "format", "text", "`FORMAT` on standard output: "+strings.Join(report.Formats(), ", "))
	cmd.Flags().StringArrayVar(&f.files, "output", nil, "also write `FORMAT=FILE` (repeatable)")
	cmd.Flags().BoolVarP(&f.verbose, "verbose", "v", false, "report every trial and finding, and the time of each check")
	complete(cmd, "format", report.Formats()...)
}

func (f *outputFlags) validate() error {
	for _, entry := range f.files {
		format, file, _ := strings.Cut(entry, "=")
		if file == "" {
			return fmt.Errorf("--output %q must be FORMAT=FILE, such as json=result.json", entry)
		}
		if err := oneOf("--output", format, report.Formats()); err != nil {
			return err
		}
	}
	return oneOf("--format", f.format, report.Formats())
}

// finish writes the reports. A file that cannot be written makes the run incomplete in those that follow.
func (a *app) finish(r result.Result, f outputFlags) error {
	if a.stamp != nil {
		a.stamp(&r)
	}
	a.result = &r
	var failures []error
	for _, entry := range f.files {
		format, file, _ := strings.Cut(entry, "=")
		if err := report.WriteFile(file, format, r, report.Options{AcceptLabel: gate.DefaultAcceptLabel, Verbose: f.verbose}); err != nil {
			failures, r.Errors = append(failures, err), append(r.Errors, err.Error())
			gate.Decide(&r)
		}
	}
	color := terminalWidth(a.stdout) > 0 && os.Getenv("NO_COLOR") == ""
	if err := report.Write(a.stdout, f.format, r, report.Options{AcceptLabel: gate.DefaultAcceptLabel, Verbose: f.verbose, Color: color}); err != nil {
		failures = append(failures, fmt.Errorf("cannot write the report: %w", err))
	}
	if len(failures) > 0 {
		return couldNotRun{errors.Join(failures...)}
	}
	return nil
}

// terminalWidth is 0 for what is not a terminal.
func terminalWidth(w io.Writer) int {
	file, isFile := w.(*os.File)
	if !isFile || os.Getenv("TERM") == "dumb" || os.Getenv("GITHUB_ACTIONS") == "true" || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

// progress is one line on a terminal that says what is being done.
type progress struct {
	mu      sync.Mutex
	out     io.Writer
	width   int
	verbose bool
	showing bool
}

func newProgress(out io.Writer, verbose bool) *progress {
	return &progress{out: out, width: terminalWidth(out), verbose: verbose}
}

func (p *progress) show(text string) {
	if p.width > 0 {
		line := []rune(report.Plain(strings.ReplaceAll(text, "\n", " ")))
		p.write(string(line[:min(len(line), p.width-1)]), true)
	}
}

func (p *progress) log(text string) {
	if p.verbose {
		p.write(report.Plain(text)+"\n", false)
	}
}

func (p *progress) clear() { p.write("", false) }

func (p *progress) write(text string, transient bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.showing {
		text = "\r\x1b[K" + text
	}
	p.showing = transient
	_, _ = io.WriteString(p.out, text) // Progress is not worth failing for.
}
