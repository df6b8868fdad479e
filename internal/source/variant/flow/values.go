package flow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
)

func anys(texts []string) []any {
	items := make([]any, len(texts))
	for i, text := range texts {
		items[i] = text
	}
	return items
}

// text is what a template prints for a value, but for the items of a list or map.
func text(value any) string {
	switch value.(type) {
	case nil:
		return ""
	case []any, map[string]any:
		return "[]"
	}
	return fmt.Sprint(value)
}

func number(value any) (float64, bool) {
	switch value := value.(type) {
	case int:
		return float64(value), true
	case int64:
		return float64(value), true
	case float64:
		return value, true
	case json.Number:
		parsed, err := value.Float64()
		return parsed, err == nil
	}
	return 0, false
}

func equal(a, b any) bool {
	x, isNumber := number(a)
	y, both := number(b)
	if isNumber && both {
		return x == y
	}
	return reflect.DeepEqual(a, b)
}

func ordered(fn string, a, b any) bool {
	order := cmp.Compare(text(a), text(b))
	x, isNumber := number(a)
	y, isNumberToo := number(b)
	if isNumber != isNumberToo {
		return false
	}
	if isNumber {
		order = cmp.Compare(x, y)
	}
	return order < 0 && fn[0] == 'l' || order > 0 && fn[0] == 'g' || order == 0 && fn[1] == 'e'
}

func item(collection, key any) any {
	items, isList := collection.([]any)
	at, isNumber := number(key)
	if isList && isNumber && at >= 0 && int(at) < len(items) {
		return items[int(at)]
	}
	return stepInto(collection, text(key))
}

func length(value any) int {
	if v := reflect.ValueOf(value); v.Kind() == reflect.Map || v.Kind() == reflect.Slice || v.Kind() == reflect.String {
		return v.Len()
	}
	return 0
}

func keys(dicts []any) []any {
	var all []any
	for _, dict := range dicts {
		entries, _ := dict.(map[string]any)
		all = append(all, anys(slices.Sorted(maps.Keys(entries)))...)
	}
	return all
}

// merge is Sprig's, but leaves its first argument alone.
func merge(dicts []any, overwrite bool) map[string]any {
	merged := map[string]any{}
	for _, dict := range dicts {
		entries, _ := dict.(map[string]any)
		for key, value := range entries {
			_, wasMap := merged[key].(map[string]any)
			_, isMap := value.(map[string]any)
			if wasMap && isMap {
				merged[key] = merge([]any{merged[key], value}, overwrite)
			} else if overwrite || !truth(merged[key]) {
				merged[key] = value
			}
		}
	}
	return merged
}
