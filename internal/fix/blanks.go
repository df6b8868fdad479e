package fix

import (
	"encoding/base64"
	"slices"
	"strings"
	"text/template/parse"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/result"
)

// blankGoal leaves out a field that the chart states with nothing in it, and that the server or a controller fills.
type blankGoal struct {
	ref  object.Ref
	path object.Path
}

// blankGoals are for the blank fields that the findings name, and for those that are known to be filled.
func blankGoals(obj *unstructured.Unstructured, findings []result.Finding) []goal {
	var goals []goal
	for _, path := range blanksIn(obj) {
		aggregated := obj.Object["aggregationRule"] != nil && path.String() == "rules"
		named := slices.ContainsFunc(findings, func(f result.Finding) bool { return slices.Contains(f.Fields, path.String()) })
		if aggregated || named || path.Last() == "caBundle" {
			goals = append(goals, blankGoal{object.RefOf(obj), path})
		}
	}
	return goals
}

// blanksIn finds the paths by a diff, which names list items as findings do.
func blanksIn(obj *unstructured.Unstructured) []object.Path {
	marked := func(mark bool) map[string]any {
		content := obj.DeepCopy().Object
		markBlanks(content, mark)
		return content
	}
	var paths []object.Path
	for _, change := range object.DiffContent(marked(false), marked(true)) {
		if change.New == true {
			paths = append(paths, change.Path)
		}
	}
	return paths
}

func markBlanks(value any, mark bool) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			markBlanks(item, mark)
			if isBlank(key, item) {
				value[key] = mark
			}
		}
	case []any:
		for _, item := range value {
			markBlanks(item, mark)
		}
	}
}

func isBlank(key string, value any) bool {
	switch value := value.(type) {
	case string:
		// Cg==, a line break, is a common placeholder.
		decoded, err := base64.StdEncoding.DecodeString(value)
		return value == "" || key == "caBundle" && err == nil && strings.TrimSpace(string(decoded)) == ""
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	}
	return value == nil
}

func (g blankGoal) summary() string { return "Leaves " + g.path.Last() + " out while it is blank." }

func (g blankGoal) allows(d difference) bool {
	return d.Path.Last() == g.path.Last() && isBlank(d.Path.Last(), d.Old) && d.New == nil
}

func (g blankGoal) reached(now, _ rendering) bool {
	_, stated := asMap(g.path[:len(g.path)-1].In(now.objects[g.ref].Object))[g.path.Last()]
	return !stated
}

// candidates keep a field that a value can fill.
func (g blankGoal) candidates(s scope) []candidate {
	var candidates []candidate
	for _, b := range s.bodies() {
		for _, e := range b.entries(g.path.Last()) {
			if !strings.Contains(e.outlineOf(e.value), hidden) {
				candidates = append(candidates, e.removal())
				continue
			}
			walk(b.tree.Root, nil, func(node parse.Node, _ []enclosure) {
				action, isAction := node.(*parse.ActionNode)
				if isAction && e.value.Start <= int(action.Pos) && int(action.Pos) < e.value.End {
					candidates = append(candidates, e.onlyIf(pipeline(unformatted(action.Pipe.Cmds))))
				}
			})
		}
	}
	return candidates
}

var formatters = []string{"quote", "squote", "b64enc", "toYaml", "toJson", "indent", "nindent", "default"}

// unformatted returns the start of a pipeline that is empty when there is nothing to write.
func unformatted(commands []*parse.CommandNode) []*parse.CommandNode {
	last := commands[len(commands)-1]
	name := function(last)
	givesSomething := name == "default" && len(last.Args) > 1 && last.Args[1].String() != `""` && last.Args[1].String() != `"Cg=="`
	switch {
	case !slices.Contains(formatters, name) || givesSomething:
		return commands
	case len(commands) > 1:
		return unformatted(commands[:len(commands)-1])
	case len(last.Args) > 1:
		return unformatted(commandsOf(last.Args[len(last.Args)-1]))
	}
	return commands
}
