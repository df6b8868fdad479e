package edit

import (
	"regexp"
	"slices"
)

var metadataEdits = []entry{
	{"label-change", "Change a label of the object", "", onMetadata("labels", changeKey)},
	{"label-overwrite", "Change a label of the object with kubectl label", labelManager, onMetadata("labels", changeKey)},
	{"label-add", "Add a label to the object", "", onMetadata("labels", addKey)},
	{"label-remove", "Remove a label from the object", "", onMetadata("labels", removeKey)},
	{"annotation-change", "Change an annotation of the object", "", onMetadata("annotations", changeKey)},
	{"annotation-overwrite", "Change an annotation of the object with kubectl annotate", annotateManager, onMetadata("annotations", changeKey)},
	{"annotation-add", "Add an annotation to the object", "", onMetadata("annotations", addKey)},
	{"annotation-remove", "Remove an annotation from the object", "", onMetadata("annotations", removeKey)},
	{"pod-label-change", "Change a label of a workload's pods", "", onPodMetadata("labels", changeKey)},
	{"pod-label-add", "Add a label to a workload's pods", "", onPodMetadata("labels", addKey)},
	{"pod-label-remove", "Remove a label from a workload's pods", "", onPodMetadata("labels", removeKey)},
	{"pod-annotation-change", "Change an annotation of a workload's pods", "", onPodMetadata("annotations", changeKey)},
	{"pod-annotation-add", "Add an annotation to a workload's pods", "", onPodMetadata("annotations", addKey)},
	{"pod-annotation-remove", "Remove an annotation from a workload's pods", "", onPodMetadata("annotations", removeKey)},
}

var (
	// reservedKey matches what a reconciler tracks objects by or takes orders from, and what Kubernetes
	// itself validates or acts on. Editing those would try something other than drift.
	reservedKey = regexp.MustCompile(`^app\.kubernetes\.io/(managed-by|instance)$|^driftgate[./]|` +
		`^([^/]*\.)?(helm\.sh|fluxcd\.io|argoproj\.io|kubernetes\.io|k8s\.io)/`)
	// descriptiveKey matches the keys under those domains that only describe.
	descriptiveKey = regexp.MustCompile(`^helm\.sh/chart$|^app\.kubernetes\.io/(name|version|component|part-of)$|\.ingress\.kubernetes\.io/`)
	// volatileName matches keys whose value tends to change with the chart's version.
	volatileName = regexp.MustCompile(`(?i)version|chart|checksum|hash|revision`)
)

// keyPlan edits a map of strings. keys are those that it may change or remove, the best first.
type keyPlan func(entries node, keys []string) []Operation

func changeKey(entries node, keys []string) []Operation {
	return firstOf(keys, func(key string) []Operation { return entries.at(key).changeText() })
}

func addKey(entries node, _ []string) []Operation { return entries.addKey("yes") }

func removeKey(entries node, keys []string) []Operation {
	return firstOf(keys, func(key string) []Operation { return entries.at(key).remove() })
}

func onMetadata(field string, plan keyPlan) func(Subject) []Operation {
	return func(s Subject) []Operation {
		entries := s.root().at("metadata", field)
		return plan(entries, s.editableKeys(entries))
	}
}

func onPodMetadata(field string, plan keyPlan) func(Subject) []Operation {
	return func(s Subject) []Operation {
		template, ok := s.podTemplate()
		if !ok {
			return nil
		}
		entries := template.at("metadata", field)
		steps := plan(entries, s.editableKeys(entries))
		if steps != nil && !template.at("metadata").exists() {
			return slices.Concat(template.at("metadata").add(fields{}), steps)
		}
		return steps
	}
}

func (s Subject) editableKeys(entries node) []string {
	selector := s.root().at("spec", "selector")
	return stableFirst(slices.DeleteFunc(entries.statedKeys(), func(key string) bool {
		selects := selector.at(key).exists() || selector.at("matchLabels", key).exists() || selector.at("matchExpressions").holds("key", key)
		return selects || reservedKey.MatchString(key) && !descriptiveKey.MatchString(key)
	}))
}

func stableFirst(keys []string) []string {
	slices.SortStableFunc(keys, byStability)
	return keys
}

func byStability(a, b string) int {
	switch volatile := volatileName.MatchString(a); {
	case volatile == volatileName.MatchString(b):
		return 0
	case volatile:
		return 1
	}
	return -1
}
