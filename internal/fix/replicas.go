package fix

import (
	"regexp"
	"strings"
	"text/template/parse"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/source/coverage"
)

// replicasGoal leaves a workload's replicas to its autoscaler.
type replicasGoal struct{ workload, autoscaler object.Ref }

func replicasGoals(r rendering, ref object.Ref) []goal {
	autoscaler, found := autoscalerOf(r, ref)
	if !found || !statesReplicas(r, ref) {
		return nil
	}
	return []goal{replicasGoal{ref, autoscaler}}
}

// autoscalerOf allows for one of the two leaving its namespace to the reconciler.
func autoscalerOf(r rendering, workload object.Ref) (object.Ref, bool) {
	autoscalers := object.Autoscalers(r.manifests)
	for _, ref := range object.Sorted(autoscalers) {
		sameNamespace := ref.Namespace == workload.Namespace || ref.Namespace == "" || workload.Namespace == ""
		if ref.GroupKind == workload.GroupKind && ref.Name == workload.Name && sameNamespace {
			return autoscalers[ref].Ref, true
		}
	}
	return object.Ref{}, false
}

// statesReplicas is true for a null too, which Helm sends.
func statesReplicas(r rendering, ref object.Ref) bool {
	_, stated := object.Map(r.objects[ref].Object, "spec")["replicas"]
	return stated
}

func (g replicasGoal) summary() string { return "Leaves replicas to " + g.autoscaler.String() + "." }

func (g replicasGoal) allows(d difference) bool {
	_, autoscaled := autoscalerOf(d.before, object.RefOf(d.in))
	return autoscaled && object.ReplicasField.Touch(d.Change) && d.New == nil
}

func (g replicasGoal) reached(now, _ rendering) bool { return !statesReplicas(now, g.workload) }

// candidates keep replicas for those who switch the autoscaler off.
func (g replicasGoal) candidates(s scope) []candidate {
	conditions, known := g.switches(s)
	if !known {
		return nil
	}
	var candidates []candidate
	for _, e := range s.entries("replicas") {
		if len(conditions) == 0 {
			candidates = append(candidates, e.removal())
			continue
		}
		off := "not " + conditions[0]
		if len(conditions) > 1 {
			off = "not (and " + strings.Join(conditions, " ") + ")"
		}
		// In a range or a with, the dot is something else.
		candidates = append(candidates, e.onlyIf(off), e.onlyIf(fromDot.ReplaceAllString(off, "$1$$.$2")))
	}
	return candidates
}

var (
	fromDot        = regexp.MustCompile(`([ (])\.([A-Z])`)
	autoscalerKind = regexp.MustCompile(`kind: *["']?(HorizontalPodAutoscaler|ScaledObject)`)
)

// switches returns the conditions under which the chart makes the autoscaler, each as an operand.
func (g replicasGoal) switches(s scope) (conditions []string, known bool) {
	owner, template, found := s.templateOf(g.autoscaler)
	if !found || owner != s.owner {
		return nil, false
	}
	walk(template.tree.Root, nil, func(node parse.Node, around []enclosure) {
		text, isText := node.(*parse.TextNode)
		if !isText {
			return
		}
		for _, match := range autoscalerKind.FindAllIndex(text.Text, -1) {
			// A file may make several, each under its own conditions.
			kind := coverage.Span{Start: int(text.Pos) + match[0], End: int(text.Pos) + match[1]}
			if !known && s.removes(template.replace(kind, "kind: Other"), g.autoscaler) {
				conditions, known = conditionsOf(around)
			}
		}
	})
	return conditions, known
}

func conditionsOf(around []enclosure) (conditions []string, known bool) {
	dotMoved := false
	for _, e := range around {
		condition := operand(e.Pipe.Cmds)
		switch {
		case e.NodeType == parse.NodeRange:
			// The workload's template may loop alike. If not, the conditions within do not render there.
			dotMoved = dotMoved || len(e.Pipe.Decl) == 0
			continue
		case dotMoved && !strings.Contains(condition, "$"):
			return nil, false
		case e.otherwise:
			condition = "(not " + condition + ")"
		case e.NodeType == parse.NodeWith:
			dotMoved = true
		}
		conditions = append(conditions, condition)
	}
	// A loop with no condition in it may be the switch itself.
	return conditions, len(conditions) > 0 || len(around) == 0
}
