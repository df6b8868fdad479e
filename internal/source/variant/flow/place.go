package flow

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
)

// Place is where in an object a value lands.
type Place struct {
	// APIVersion and Kind are empty unless the template spells them out.
	APIVersion, Kind string
	// Keys lead from the top of the object. Each is an item of a list, or a key that a value gives.
	Keys []string
	// IsKey says that the value is a key of the map at Keys, and Partial that it is only part of the text there.
	IsKey, Partial bool
	// Encoded says that toYaml or toJson prints it, and Quoted that it is put in quotes.
	Encoded, Quoted bool
}

// maxIndent bounds the space that a skeleton holds for one indent.
const maxIndent = 200

// otherText stands for output that is not a value.
const otherText = '?'

var encodes = names("toYaml toYamlPretty toJson toPrettyJson toRawJson")

// skeleton is a template's output with both sides of each condition, and with a mark for each value.
type skeleton struct {
	text []byte
	uses []Use
	fuel int
}

// place records where each value in a template's output lands.
func (w *walker) place(output *Expr, when Route) {
	if w.root.Aside {
		return
	}
	s := &skeleton{fuel: maxNodesInTemplate}
	s.write(output, Use{Kind: Printed, When: when, Template: w.root.File}, 0)
	if len(s.uses) > 0 {
		s.locate()
	}
	w.Uses = append(w.Uses, s.uses...)
}

// write adds what e prints. Its values are used as in use, and indent goes before each line after the first.
func (s *skeleton) write(e *Expr, use Use, indent int) {
	s.fuel--
	if s.fuel < 0 {
		return
	}
	switch e.fn {
	case fnLiteral:
		if !use.Place.Partial {
			s.text = append(s.text, strings.ReplaceAll(text(e.value), "\n", "\n"+strings.Repeat(" ", indent))...)
		}
	case "ternary":
		s.writeChoice(e, use, indent)
	case "indent", "nindent":
		width, _ := number(e.args[0].value)
		more := min(max(int(width), 0), maxIndent)
		if e.fn == "nindent" {
			s.write(literal("\n"), use, indent)
		}
		s.text = append(s.text, strings.Repeat(" ", more)...)
		s.write(e.args[1], use, indent+more)
	case fnReference, "index":
		paths := e.sources()
		if len(paths) == 0 {
			s.text = append(s.text, otherText)
		}
		for _, path := range slices.DeleteFunc(paths, func(path Path) bool { return len(path) == 0 }) {
			use.Path, use.Value = path, e
			s.text = append(s.text, "\x00"+strconv.Itoa(len(s.uses))+"\x00"...)
			s.uses = append(s.uses, use)
		}
	case fnAction:
		use.Lines = append(slices.Clip(use.Lines), e.line)
		s.write(e.args[0], use, indent)
	case "dict", "list", fnContext:
	case "sha256sum":
		s.text = append(s.text, otherText)
	default:
		use.Place.Encoded = use.Place.Encoded || encodes[e.fn]
		use.Place.Quoted = use.Place.Quoted || e.fn == "quote" || e.fn == "squote"
		args := e.kept()
		if args == nil && e.fn != fnOutput {
			s.text = append(s.text, otherText)
			args, use.Place.Partial = e.args, true
		}
		for _, arg := range args {
			s.write(arg, use, indent)
		}
	}
}

// writeChoice starts the second side on a new line, with what came before the first side on its line.
func (s *skeleton) writeChoice(e *Expr, use Use, indent int) {
	lineSoFar := string(s.text[bytes.LastIndexByte(s.text, '\n')+1:])
	use.Lines = nil
	outer := slices.Clip(use.When)
	use.When = append(outer, e.args[2])
	s.write(e.args[0], use, indent)
	if e.args[1] != nothing && len(s.text) < maxText {
		s.text = append(s.text, "\n"+lineSoFar...)
		use.When = append(outer, Not(e.args[2]))
		s.write(e.args[1], use, indent)
	}
}
