// Package report renders a result for people and for programs. It reads nothing but the result.
package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/result"
)

// Options tune the formats for people: Verbose text and Markdown, Color text alone.
type Options struct {
	// Verbose folds and shortens nothing.
	Verbose bool
	Color   bool
	// AcceptLabel is the label that would accept the pull request, if any does.
	AcceptLabel string
}

type format struct {
	name   string
	render func(result.Result, Options) ([]byte, error)
}

var formats = []format{
	{"text", renderText},
	{"json", renderJSON},
	{"markdown", renderMarkdown},
	{"summary", renderSummary},
	{"sarif", renderSARIF},
	{"junit", renderJUnit},
}

// Formats lists the names that Write takes.
func Formats() []string {
	return collect(formats, func(f format) string { return f.name })
}

// Write renders a result on which Decide was called.
func Write(w io.Writer, format string, r result.Result, o Options) error {
	data, err := render(format, r, o)
	if err != nil {
		return err
	}
	if _, err := w.Write(data); err != nil {
		return fmt.Errorf("write the %s report: %w", format, err)
	}
	return nil
}

func render(name string, r result.Result, o Options) ([]byte, error) {
	i := slices.Index(Formats(), name)
	if i < 0 {
		return nil, fmt.Errorf("unknown format %q: use one of %s", name, strings.Join(Formats(), ", "))
	}
	return formats[i].render(r, o)
}
