package report

import (
	"strings"

	"github.com/mitchellh/go-wordwrap"
)

// width is fixed, so that the same result gives the same text everywhere.
const width = 100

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

func (t *terminal) passages(indent int, passages []passage) {
	for _, p := range passages {
		switch p.form {
		case diff:
			t.diff(indent+2, p.text)
		case command:
			t.verbatim(faint, indent, p.label+": "+p.text)
		case prose, quote:
			t.wrapped(normal, indent, join(": ", p.label, p.text))
		}
	}
}
