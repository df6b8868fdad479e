package sandbox

import (
	"path"
	"regexp"
	"strings"

	"github.com/driftgate/driftgate/internal/object"
)

// simulatedMark names what simulation adds to objects.
const simulatedMark = "driftgate-simulated"

// marking is how one resource is kept from having any effect.
type marking struct {
	path *regexp.Regexp
	// holders returns the maps of an object, or of a patch to one, that take the mark.
	holders      func(content map[string]any) []map[string]any
	mark, unmark func(holder map[string]any)
}

var markings = []marking{{
	// A webhook whose condition never holds is never called.
	path:    regexp.MustCompile(`/admissionregistration\.k8s\.io/v1/\w+webhookconfigurations(/|$)`),
	holders: func(content map[string]any) []map[string]any { return object.Items(content, "webhooks") },
	mark: func(webhook map[string]any) {
		addItem(webhook, "matchConditions", map[string]any{"name": simulatedMark, "expression": "false"})
	},
	unmark: func(webhook map[string]any) { takeMark(webhook, "matchConditions") },
}, {
	// A gated Pod is never scheduled.
	path:    regexp.MustCompile(`/api/v1/(namespaces/[^/]+/)?pods(/|$)`),
	holders: mapAt("spec"),
	mark:    gate,
	unmark:  ungate,
}, {
	// An autoscaler that cannot find its target does not scale it in the middle of a trial.
	path:    regexp.MustCompile(`/autoscaling/v\w+/(namespaces/[^/]+/)?horizontalpodautoscalers(/|$)`),
	holders: mapAt("spec", "scaleTargetRef"),
	mark:    rename(func(name string) string { return name + "." + simulatedMark }),
	unmark:  rename(func(name string) string { return strings.TrimSuffix(name, "."+simulatedMark) }),
}}

func mapAt(fields ...string) func(map[string]any) []map[string]any {
	return func(content map[string]any) []map[string]any { return []map[string]any{object.Map(content, fields...)} }
}

// gate keeps a stated node in the gate's name: a Pod that has a node cannot be gated, and would run there.
func gate(spec map[string]any) {
	name := simulatedMark
	if node := object.Text(spec, "nodeName"); node != "" {
		name = node + "/" + simulatedMark
		delete(spec, "nodeName")
	}
	addItem(spec, "schedulingGates", map[string]any{"name": name})
}

func ungate(spec map[string]any) {
	if node, stated := strings.CutSuffix(takeMark(spec, "schedulingGates"), "/"+simulatedMark); stated {
		spec["nodeName"] = node
	}
}

func addItem(holder map[string]any, list string, item map[string]any) {
	items, _ := holder[list].([]any)
	holder[list] = append(items, item)
}

// takeMark removes the item that the simulation added to a list, and returns its name.
func takeMark(holder map[string]any, list string) (mark string) {
	var kept []any
	for _, item := range object.Items(holder, list) {
		if name := object.Text(item, "name"); path.Base(name) == simulatedMark {
			mark = name
		} else {
			kept = append(kept, item)
		}
	}
	holder[list] = kept
	if len(kept) == 0 {
		delete(holder, list)
	}
	return mark
}

func rename(change func(string) string) func(map[string]any) {
	return func(holder map[string]any) {
		if name := object.Text(holder, "name"); name != "" {
			holder["name"] = change(name)
		}
	}
}
