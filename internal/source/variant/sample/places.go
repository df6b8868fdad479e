package sample

import (
	"reflect"
	"slices"

	"github.com/driftgate/driftgate/internal/source/variant/flow"
)

// places returns where a value lands, by itself or within a value that is printed whole.
func (s *Set) places(path flow.Path) []flow.Place {
	var places []flow.Place
	for n := len(path); n > 0 && len(places) == 0; n-- {
		for _, use := range s.uses[path[:n].ID()] {
			place := use.Place
			if use.Kind == flow.Printed && (n == len(path) || place.Encoded && !slices.Contains(path[n:], flow.EachKey)) {
				place.Keys = slices.Concat(place.Keys, path[n:])
				places = append(places, place)
			}
		}
	}
	return places
}

// byPlace returns samples of the Kubernetes type where a value lands: those known to be valid, and the others.
func (s *Set) byPlace(path flow.Path) (vouched, likely []any) {
	for _, place := range s.places(path) {
		if place.Partial || place.IsKey {
			continue
		}
		f, found := fieldAt(place)
		if !found && place.Encoded && path[len(path)-1] != flow.Each {
			f, found = fieldNamedLike(path.Name())
		}
		samples, isCurated := []any{configMapFor(path)}, true
		if found {
			samples, isCurated = typed(f, path, 0)
		} else if len(place.Keys) > 0 || place.Kind != "" {
			continue
		}
		if found && f.Kind() == reflect.String && !isCurated {
			if place.Encoded && isNested(path.In(s.defaults)) && f.name != lastKey(place) {
				continue // It is a file in a ConfigMap, or the like.
			}
			if named, isText := byName(path).(string); isText || place.Quoted {
				samples = append([]any{named, byName(path)}, samples...)
			}
		}
		for _, sample := range samples {
			if isNested(sample) && !place.Encoded {
				sample = asYAML(sample)
			}
			if isNested(path.In(s.defaults)) && !isNested(sample) && !place.Encoded {
				continue
			}
			if isCurated {
				vouched = append(vouched, sample)
			} else {
				likely = append(likely, sample)
			}
		}
	}
	slices.SortStableFunc(vouched, nestedFirst)
	return vouched, likely
}

// nestedFirst orders for a chart that takes either YAML or a string of it.
func nestedFirst(a, b any) int {
	switch {
	case isNested(a) == isNested(b):
		return 0
	case isNested(a):
		return -1
	}
	return 1
}

func configMapFor(path flow.Path) map[string]any {
	return map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": nameFor(path)}}
}
