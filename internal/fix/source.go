package fix

import (
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/driftgate/driftgate/internal/source/coverage"
)

// hidden stands in the outline for each byte of an action.
const hidden = "\x01"

// source is a template file.
type source struct {
	*coverage.Template
	// outline is the text with its actions hidden, so that what is left reads as YAML, at the same offsets.
	outline string
	actions []coverage.Span
}

func newSource(t *coverage.Template) *source {
	s := &source{Template: t, actions: t.Actions()}
	outline := []byte(t.Text())
	for _, a := range s.actions {
		copy(outline[a.Start:], strings.Repeat(hidden, a.End-a.Start))
	}
	s.outline = string(outline)
	return s
}

// candidate is a new text for a file of the chart.
type candidate struct{ file, text string }

// replace takes a text with plain line ends, and gives it the file's.
func (s *source) replace(span coverage.Span, text string) candidate {
	return candidate{s.File, s.Text()[:span.Start] + withLineEnds(text, s.Text()) + s.Text()[span.End:]}
}

func withLineEnds(text, like string) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	if strings.Contains(like, "\r\n") {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

func (s *source) slice(span coverage.Span) string { return s.Text()[span.Start:span.End] }

// lineAt includes the line's end. An action with line breaks in it is on one line.
func (s *source) lineAt(offset int) coverage.Span {
	line := coverage.Span{Start: strings.LastIndex(s.outline[:offset], "\n") + 1, End: len(s.outline)}
	if length := strings.Index(s.outline[offset:], "\n"); length >= 0 {
		line.End = offset + length + 1
	}
	return line
}

func (s *source) outlineOf(span coverage.Span) string { return s.outline[span.Start:span.End] }

func (s *source) actionAt(node parse.Node) coverage.Span {
	return s.actions[slices.IndexFunc(s.actions, func(a coverage.Span) bool { return a.End > int(node.Position()) })]
}

// alone reports whether an action has its line to itself.
func (s *source) alone(action coverage.Span) bool {
	return strings.TrimSpace(s.slice(s.lineAt(action.Start))) == s.slice(action)
}

// rewrite gives an action another pipeline, and keeps its trim markers.
func (s *source) rewrite(action coverage.Span, pipeline string) string {
	left, right := "{{ ", " }}"
	if strings.HasPrefix(s.slice(action), "{{-") {
		left = "{{- "
	}
	if strings.HasSuffix(s.slice(action), "-}}") {
		right = " -}}"
	}
	return left + pipeline + right
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// opener is a key whose value is still to come.
var opener = regexp.MustCompile(`^ *([\w.-]+):[\s\x01]*(#.*\s*)?$`)

// parentOf returns the key of the flat map that holds a place, and that key's line. The key is empty if there is none.
func (s *source) parentOf(offset int) (key string, line coverage.Span) {
	line = s.lineAt(offset)
	if before := s.outline[line.Start:offset]; strings.Trim(before, " \t"+hidden) != "" {
		if match := opener.FindStringSubmatch(before); match != nil {
			return match[1], line
		}
		return "", line
	}
	for line.Start > 0 {
		line = s.lineAt(line.Start - 1)
		match := opener.FindStringSubmatch(s.outlineOf(line))
		// With an action behind it, a key may as well be a sibling.
		if match != nil && (match[1] == "labels" || match[1] == "annotations" || !strings.Contains(match[0], hidden)) {
			return match[1], line
		}
	}
	return "", line
}

// walk visits a node and all the statements below it, with the control structures that lead to each.
func walk(node parse.Node, around []enclosure, visit func(parse.Node, []enclosure)) {
	var branch *parse.BranchNode
	switch node := node.(type) {
	case *parse.ListNode:
		if node != nil {
			for _, statement := range node.Nodes {
				walk(statement, around, visit)
			}
		}
		return
	case *parse.IfNode:
		branch = &node.BranchNode
	case *parse.WithNode:
		branch = &node.BranchNode
	case *parse.RangeNode:
		branch = &node.BranchNode
	default:
		visit(node, around)
		return
	}
	walk(branch.List, append(slices.Clip(around), enclosure{BranchNode: branch}), visit)
	walk(branch.ElseList, append(slices.Clip(around), enclosure{BranchNode: branch, otherwise: true}), visit)
}

// enclosure is a branch of an if, with or range.
type enclosure struct {
	*parse.BranchNode
	otherwise bool
}

// function names the one that a command calls, if any.
func function(command *parse.CommandNode) string {
	if name, calls := command.Args[0].(*parse.IdentifierNode); calls {
		return name.Ident
	}
	return ""
}

func pipeline(commands []*parse.CommandNode) string {
	return (&parse.PipeNode{Cmds: commands}).String()
}

// operand spells a pipeline as an argument.
func operand(commands []*parse.CommandNode) string {
	if len(commands) == 1 && len(commands[0].Args) == 1 {
		return pipeline(commands)
	}
	return "(" + pipeline(commands) + ")"
}

// commandsOf returns an argument as a pipeline.
func commandsOf(argument parse.Node) []*parse.CommandNode {
	if pipe, isPipe := argument.(*parse.PipeNode); isPipe {
		return pipe.Cmds
	}
	return []*parse.CommandNode{{NodeType: parse.NodeCommand, Args: []parse.Node{argument}}}
}
