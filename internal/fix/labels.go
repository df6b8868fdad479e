package fix

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"

	"github.com/driftgate/driftgate/internal/source/coverage"
)

// labelGoal takes a label or an annotation that holds the chart's version off a pod template.
type labelGoal struct{ podField }

func (g labelGoal) section() string { return g.path[len(g.path)-2].Key }

func (g labelGoal) summary() string {
	return fmt.Sprintf("Takes the %s %s off the pod template.", strings.TrimSuffix(g.section(), "s"), g.key())
}

// allows takes in other workloads, since one template or helper may make several.
func (g labelGoal) allows(d difference) bool {
	section, _ := inPodMetadata(d.in, d.Path)
	return section == g.section() && d.Path.Last() == g.key() && d.New == nil
}

func (g labelGoal) reached(now, next rendering) bool {
	return g.in(now) == nil && g.in(next) == nil && !g.selectedIn(now)
}

// selectedIn reports whether anything finds pods by the label.
func (g labelGoal) selectedIn(r rendering) bool {
	for _, obj := range r.objects {
		if g.section() == "labels" && selects(obj.Object, g.key(), false) {
			return true
		}
	}
	return false
}

func selects(value any, label string, inSelector bool) bool {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			if inSelector && key == label || selects(item, label, inSelector || strings.HasSuffix(strings.ToLower(key), "selector")) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return selects(item, label, inSelector) })
	}
	return inSelector && value == label
}

// candidates delete the entry where only pods have it. Failing that, they change what the pod template takes from a shared helper.
func (g labelGoal) candidates(s scope) []candidate {
	var deletions, rewrites []candidate
	for _, b := range s.bodies() {
		forPods := b == s.own || s.uses(b.tree.Name) == 1 || strings.Contains(strings.ToLower(b.tree.Name), "pod")
		for _, e := range b.entries(g.key()) {
			// An entry with a value in it may be how users restart the pods.
			if forPods && !strings.Contains(e.slice(e.value), ".Values") {
				deletions = append(deletions, e.removal())
			}
		}
		walk(b.tree.Root, nil, func(node parse.Node, _ []enclosure) {
			x, expands := expansionOf(b.source, node)
			if expands && x.parent == g.section() {
				rewrites = append(rewrites, g.rewrites(s, x)...)
			}
		})
	}
	return append(deletions, rewrites...)
}

func (g labelGoal) rewrites(s scope, x expansion) []candidate {
	var candidates []candidate
	if name := x.helper(); name != "" {
		settings := s.settings(pipeline(x.content))
		if len(settings) == 0 && x.alone(x.action) {
			candidates = append(candidates, x.removeLine(x.lineAt(x.action.Start)))
		}
		for _, other := range s.defineNames() {
			swap := strings.NewReplacer(strconv.Quote(name), strconv.Quote(other))
			isSibling := other != name && strings.Contains(strings.ToLower(other), strings.TrimSuffix(g.section(), "s"))
			if isSibling && slices.Equal(settings, s.settings(swap.Replace(pipeline(x.content)))) {
				candidates = append(candidates, x.replace(x.action, swap.Replace(x.slice(x.action))))
			}
		}
	}
	// Where no other labels stand beside it, an empty map renders. It would break once the user adds one.
	if g.section() == "labels" {
		candidates = append(candidates, x.omitting(g.key())...)
	}
	return append(candidates, x.omittingUnlessEmpty(g.key()))
}

// expansion is an action that writes entries of a map.
type expansion struct {
	*source
	action coverage.Span
	// parent is the map's key, and indent that of its entries.
	parent string
	indent int
	// content makes the entries, and layout indents them.
	content, layout []*parse.CommandNode
}

func expansionOf(s *source, node parse.Node) (expansion, bool) {
	var commands []*parse.CommandNode
	switch node := node.(type) {
	case *parse.ActionNode:
		if len(node.Pipe.Decl) > 0 {
			return expansion{}, false
		}
		commands = node.Pipe.Cmds
	case *parse.TemplateNode:
		if node.Pipe == nil {
			return expansion{}, false
		}
		// Only include can be piped.
		name := &parse.StringNode{NodeType: parse.NodeString, Quoted: strconv.Quote(node.Name), Text: node.Name}
		var data parse.Node = node.Pipe
		if len(node.Pipe.Cmds) == 1 && len(node.Pipe.Cmds[0].Args) == 1 {
			data = node.Pipe.Cmds[0].Args[0]
		}
		commands = []*parse.CommandNode{{NodeType: parse.NodeCommand, Args: []parse.Node{parse.NewIdentifier("include"), name, data}}}
	default:
		return expansion{}, false
	}
	x := expansion{source: s, action: s.actionAt(node), content: commands}
	parent, line := s.parentOf(x.action.Start)
	x.parent, x.indent = parent, indentOf(s.outlineOf(line))+2
	for i, command := range slices.Backward(commands) {
		name := function(command)
		if name != "indent" && name != "nindent" && name != "trim" {
			continue
		}
		if len(command.Args) > 1 {
			if width, isNumber := command.Args[1].(*parse.NumberNode); isNumber {
				x.indent = int(width.Int64)
			}
		}
		x.content, x.layout = commands[:i], commands[i:]
		if i == 0 { // As in: nindent 8 (include "labels" .)
			x.content, x.layout = commandsOf(command.Args[len(command.Args)-1]), nil
		}
	}
	return x, true
}

// helper names the define that is all the content, if one is.
func (x expansion) helper() string {
	if len(x.content) == 1 && function(x.content[0]) == "include" && len(x.content[0].Args) == 3 {
		if name, isLiteral := x.content[0].Args[1].(*parse.StringNode); isLiteral {
			return name.Text
		}
	}
	return ""
}

// without is a call that gives the content as a map, less a key.
func (x expansion) without(key string) string {
	last := len(x.content) - 1
	var entries []*parse.CommandNode
	switch command := x.content[last]; {
	case function(command) != "toYaml":
		return fmt.Sprintf("omit (%s | fromYaml) %q", pipeline(x.content), key)
	case len(command.Args) == 2:
		entries = commandsOf(command.Args[1])
	default:
		entries = x.content[:last]
	}
	if len(entries) == 1 && function(entries[0]) == "omit" {
		return fmt.Sprintf("%s %q", pipeline(entries), key)
	}
	return fmt.Sprintf("omit %s %q", operand(entries), key)
}

// omitting keeps the action's layout if it can. toYaml drops the line break that a helper may start or end with.
func (x expansion) omitting(key string) []candidate {
	usual := x.replace(x.action, fmt.Sprintf("{{- %s | toYaml | nindent %d }}", x.without(key), x.indent))
	needsLineBreak := strings.HasPrefix(x.slice(x.action), "{{-") &&
		!slices.ContainsFunc(x.layout, func(c *parse.CommandNode) bool { return function(c) == "nindent" })
	if len(x.layout) == 0 || needsLineBreak {
		return []candidate{usual}
	}
	return slices.Compact([]candidate{x.replace(x.action, x.rewrite(x.action, x.without(key)+" | toYaml | "+pipeline(x.layout))), usual})
}

func (x expansion) omittingUnlessEmpty(key string) candidate {
	margin := "\n" + strings.Repeat(" ", x.indent)
	return x.replace(x.action, fmt.Sprintf("{{- with %s }}%s{{- toYaml . | nindent %d }}%s{{- end }}", x.without(key), margin, x.indent, margin))
}
