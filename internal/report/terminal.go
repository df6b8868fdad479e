package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mitchellh/go-wordwrap"
)

const (
	// width is fixed, so that the same result gives the same text everywhere.
	width = 100
	// gutter is the room before each column of a table.
	gutter = 2
	// lastColumnWidth is the least that a table's last column gets.
	lastColumnWidth = 34
)

// style is an ANSI graphic rendition.
type style string

const (
	normal style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

func (s style) bold() style { return bold + ";" + s }

// terminal lays out text. All that it prints goes through Plain, after wrapping,
// since wrapping can bring a "::" to the start of a line.
type terminal struct {
	strings.Builder
	color bool
}

func (t *terminal) paint(s style, text string) string {
	if !t.color || s == normal {
		return Plain(text)
	}
	return "\x1b[" + string(s) + "m" + Plain(text) + "\x1b[0m"
}

func (t *terminal) blank() { t.WriteString("\n") }

// verbatim prints lines as they are, indented.
func (t *terminal) verbatim(s style, indent int, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		t.WriteString(t.paint(s, strings.Repeat(" ", indent)+strings.TrimSuffix(line, "\r")) + "\n")
	}
}

// wrapped prints a paragraph whose later lines hang by two columns.
func (t *terminal) wrapped(s style, indent int, text string) {
	const hang = 2
	first, rest, more := strings.Cut(wordwrap.WrapString(text, uint(width-indent-hang)), "\n")
	t.verbatim(s, indent, first)
	if more {
		t.verbatim(s, indent+hang, rest)
	}
}

func (t *terminal) heading(s style, text string) {
	t.blank()
	t.wrapped(s, 0, text)
}

type cell struct {
	style style
	text  string
}

// table lines up rows of equal length, and wraps the last column.
func (t *terminal) table(rows [][]cell) {
	last := len(rows[0]) - 1
	widths, indent := make([]int, last), gutter
	for i := range widths {
		widths[i] = gutter + slices.Max(collect(rows, func(row []cell) int { return len(oneLine(row[i].text)) }))
		indent += widths[i]
	}
	for _, row := range rows {
		t.WriteString(strings.Repeat(" ", gutter))
		for i, c := range row[:last] {
			t.WriteString(t.paint(c.style, fmt.Sprintf("%-*s", widths[i], oneLine(c.text))))
		}
		first, rest, more := strings.Cut(wordwrap.WrapString(oneLine(row[last].text), uint(max(width-indent, lastColumnWidth))), "\n")
		t.verbatim(row[last].style, 0, first)
		if more {
			t.verbatim(row[last].style, indent, rest)
		}
	}
}

func (t *terminal) diff(indent int, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		s := normal
		if strings.HasPrefix(line, "+") {
			s = green
		} else if strings.HasPrefix(line, "-") {
			s = red
		}
		t.verbatim(s, indent, line)
	}
}

func (t *terminal) paragraphs(indent int, paragraphs []paragraph) {
	for _, p := range paragraphs {
		switch p.form {
		case diff:
			t.diff(indent+2, p.text)
		case command:
			t.verbatim(faint, indent, p.label+": "+p.text)
		case flags:
			t.verbatim(normal, indent, p.label+": "+p.text)
		case prose, quote:
			t.wrapped(normal, indent, join(": ", p.label, p.text))
		}
	}
}
