package fix

import (
	"regexp"
	"strings"
	"text/template/parse"

	"github.com/driftgate/driftgate/internal/source/coverage"
)

// entry is a key that a template spells out, with what follows it on its line.
type entry struct {
	*source
	// span starts at the key, and value after its colon. Both end with the line or, between braces, with the value.
	span, value coverage.Span
	// flow says that it stands between braces.
	flow bool
}

// entries returns those with this key.
func (b body) entries(key string) []entry {
	pattern := regexp.MustCompile(`(?m)(^ *|[{,] *)(["']?` + regexp.QuoteMeta(key) + `["']?:)(?:\s|\x01|$)`)
	var entries []entry
	for _, match := range pattern.FindAllStringSubmatchIndex(b.outline, -1) {
		start, colon := match[4], match[5]
		if !b.holds(start) {
			continue
		}
		e := entry{source: b.source, flow: strings.TrimSpace(b.outline[match[2]:match[3]]) != ""}
		end := b.lineAt(start).End
		if e.flow {
			end = colon + flowValueLength(b.outline[colon:end])
		}
		e.span, e.value = coverage.Span{Start: start, End: end}, coverage.Span{Start: colon, End: end}
		entries = append(entries, e)
	}
	return entries
}

// holds reports whether a place in the file's plain text belongs to the body.
func (b body) holds(offset int) bool {
	held := false
	walk(b.tree.Root, nil, func(node parse.Node, _ []enclosure) {
		text, isText := node.(*parse.TextNode)
		held = held || isText && int(text.Pos) <= offset && offset < int(text.Pos)+len(text.Text)
	})
	return held
}

func flowValueLength(outline string) int {
	depth := 0
	for i, char := range outline {
		switch {
		case char == '{' || char == '[':
			depth++
		case depth == 0 && strings.ContainsRune(",}]\r\n", char):
			return i
		case char == '}' || char == ']':
			depth--
		}
	}
	return len(outline)
}

func (e entry) line() coverage.Span { return e.lineAt(e.span.Start) }

// removal takes the entry out.
func (e entry) removal() candidate {
	if !e.flow {
		return e.removeLine(e.line())
	}
	span := e.span
	if rest, hasNext := strings.CutPrefix(e.outline[span.End:], ","); hasNext {
		span.End = len(e.outline) - len(strings.TrimLeft(rest, " "))
	} else {
		span.Start = len(strings.TrimSuffix(strings.TrimRight(e.outline[:span.Start], " "), ","))
	}
	return e.replace(span, "")
}

// removeLine takes with it a labels or annotations key that would be left with nothing.
func (s *source) removeLine(line coverage.Span) candidate {
	key, parent := s.parentOf(line.Start)
	next := s.outlineOf(s.lineAt(line.End))
	isLast := strings.Trim(next, " \r\n"+hidden) != "" && indentOf(next) <= indentOf(s.outlineOf(parent))
	if (key == "labels" || key == "annotations") && parent.End == line.Start && !strings.Contains(s.outlineOf(parent), hidden) && isLast {
		line.Start = parent.Start
	}
	return s.replace(line, "")
}

// onlyIf renders the entry only under a condition.
func (e entry) onlyIf(condition string) candidate {
	if e.flow {
		span, separator := e.span, ""
		if strings.HasPrefix(e.outline[span.End:], ",") {
			span.End++
		} else if before := strings.TrimRight(e.outline[:span.Start], " "); strings.HasSuffix(before, ",") {
			span.Start = len(before) - 1
		}
		// A brace before the action would be read as the start of it.
		if strings.HasSuffix(e.outline[:span.Start], "{") {
			separator = " "
		}
		return e.replace(span, separator+"{{ if "+condition+" }}"+e.slice(span)+"{{ end }}")
	}
	line := e.slice(e.line())
	indent, content := line[:indentOf(line)], strings.TrimRight(line, "\r\n")
	return e.replace(e.line(), indent+"{{- if "+condition+" }}\n"+content+"\n"+indent+"{{- end }}"+line[len(content):])
}
