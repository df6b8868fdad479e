package reference

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/driftgate/driftgate/internal/object"
)

// selected follows a selector, and returns the pods that it picks.
func (w *world) selected(namespace string, selector labels.Selector) (Link, []futurePod) {
	link := Link{To: Target{Object: object.Ref{GroupKind: object.PodKind, Namespace: namespace}, Selector: selector.String()}, Outcome: Nowhere}
	requirements, _ := selector.Requirements()
	var picked []futurePod
	for _, p := range w.pods {
		if p.namespace != namespace {
			continue
		}
		if selector.Matches(p.labels) && !p.brief {
			picked = append(picked, p)
		}
		// A pod that labels itself, as a leader does, matches in the labels that it starts with.
		stated := slices.DeleteFunc(slices.Clone(requirements), func(r labels.Requirement) bool { return !p.labels.Has(r.Key()) })
		mayMatch := w.labelsPods && len(stated) > 0 && labels.NewSelector().Add(stated...).Matches(p.labels)
		if mayMatch || selector.Matches(p.labels) {
			link.Outcome = Outside
		}
	}
	if len(picked) > 0 {
		link.Outcome = Resolves
	} else if !slices.ContainsFunc(w.pods, func(p futurePod) bool { return p.own && (p.namespace == namespace || selector.Matches(p.labels)) }) {
		link.Outcome = Outside // The release has no pod that it could have meant.
	}
	return link, picked
}

func serviceSelector(w *world, service *unstructured.Unstructured, fields map[string]any) (Link, bool) {
	link, _ := w.selected(service.GetNamespace(), labels.SelectorFromValidatedSet(labelsIn(fields)))
	return link, len(fields) > 0 && !isExternalName(service)
}

// targetPort resolves if any one pod has the port: a Service may span pods that have different ones.
func targetPort(w *world, service *unstructured.Unstructured, fields map[string]any) (Link, bool) {
	selector, name := object.Map(service.Object, "spec", "selector"), object.Text(fields, "targetPort")
	if len(selector) == 0 || name == "" || isExternalName(service) {
		return Link{}, false
	}
	link, picked := w.selected(service.GetNamespace(), labels.SelectorFromValidatedSet(labelsIn(selector)))
	link.To.Port = containerPortName(name, protocolOf(fields))
	var ports []string
	for _, p := range picked {
		if p.morePorts || slices.Contains(p.ports, link.To.Port) {
			return link, true
		}
		ports = append(ports, p.ports...)
	}
	slices.Sort(ports)
	link.Outcome, link.Ports = LacksPart, slices.Compact(ports)
	// With no pod at all, the selector is what is broken.
	return link, len(picked) > 0
}

func budgetSelector(w *world, budget *unstructured.Unstructured, fields map[string]any) (Link, bool) {
	var stated metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &stated) != nil {
		return Link{}, false // The API server refuses it, and the install says so.
	}
	selector, err := metav1.LabelSelectorAsSelector(&stated)
	if err != nil || selector.Empty() {
		return Link{}, false
	}
	link, _ := w.selected(budget.GetNamespace(), selector)
	return link, true
}
