package render

import (
	"maps"
	"slices"
	"text/template"
	"time"
)

var started = time.Now()

// Now is the time that templates see. A later render differs in every field down to the nanosecond.
func (in Input) Now() time.Time {
	if in.Later {
		return started.Add(25*time.Hour + time.Minute + time.Second + time.Nanosecond)
	}
	return started
}

// Keys is Sprig's keys, in an order that a later render reverses.
func (in Input) Keys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		own := slices.Sorted(maps.Keys(dict))
		if in.Later {
			slices.Reverse(own)
		}
		keys = append(keys, own...)
	}
	return keys
}

// MapValues is Sprig's values, in the order of Keys.
func (in Input) MapValues(dict map[string]any) []any {
	values := []any{}
	for _, key := range in.Keys(dict) {
		values = append(values, dict[key])
	}
	return values
}

// TemplateFuncs are for Helm 4's CustomTemplateFuncs. Whether two renders differ in the time or in
// a map's order is otherwise a matter of luck. These give results that the real functions could
// give, and that differ exactly when Later does.
func (in Input) TemplateFuncs() template.FuncMap {
	return template.FuncMap{"now": in.Now, "keys": in.Keys, "values": in.MapValues}
}
