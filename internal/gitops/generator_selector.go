package gitops

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// selectParameters applies a post selector. Unlike Kubernetes, Argo CD takes any text as a value in it.
func selectParameters(sets []parameters, selector metav1.LabelSelector) ([]parameters, error) {
	requirements := slices.Clone(selector.MatchExpressions)
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		requirements = append(requirements, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{selector.MatchLabels[key]}})
	}
	for _, r := range requirements {
		r.Values = make([]string, len(r.Values))
		_, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{r}})
		if err != nil {
			return nil, fmt.Errorf("a generator's selector is not valid for %s: %s", r.Key, redact(err))
		}
	}
	if len(requirements) == 0 {
		return sets, nil
	}
	return slices.DeleteFunc(sets, func(p parameters) bool {
		flat := flatten(p)
		return slices.ContainsFunc(requirements, func(r metav1.LabelSelectorRequirement) bool {
			value, exists := flat[r.Key]
			found := exists && (len(r.Values) == 0 || slices.Contains(r.Values, value))
			return found != (r.Operator == metav1.LabelSelectorOpIn || r.Operator == metav1.LabelSelectorOpExists)
		})
	}), nil
}

// flatten names each leaf by its path with dots.
func flatten(p parameters) map[string]string {
	flat := map[string]string{}
	var add func(key string, value any)
	add = func(key string, value any) {
		switch value := value.(type) {
		case values:
			for name, item := range value {
				add(key+"."+name, item)
			}
		case map[string]string:
			for name, item := range value {
				add(key+"."+name, item)
			}
		case []any:
			for i, item := range value {
				add(fmt.Sprintf("%s.%d", key, i), item)
			}
		default:
			flat[key] = fmt.Sprint(value)
		}
	}
	for key, value := range p {
		add(key, value)
	}
	return flat
}
