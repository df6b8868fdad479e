package flow

import (
	"maps"
	"slices"
	"strings"
)

// Path leads to one of a chart's values.
type Path []string

// Two steps of a Path are no keys. They stand for the first entry of a list or a map, which is where a range starts.
const (
	Each    = "\x00each"
	EachKey = "\x00key"
)

// Child returns the path one or more steps further.
func (p Path) Child(steps ...string) Path { return slices.Concat(p, steps) }

// Within reports whether p is outer or lies below it.
func (p Path) Within(outer Path) bool {
	return len(p) >= len(outer) && slices.Equal(p[:len(outer)], outer)
}

// Overlaps reports whether one of the paths lies within the other. Each stands for any key.
func (p Path) Overlaps(other Path) bool {
	shared := min(len(p), len(other))
	return slices.EqualFunc(p[:shared], other[:shared], func(a, b string) bool { return a == b || a == Each || b == Each })
}

// ID tells paths apart in a map.
func (p Path) ID() string { return strings.Join(p, "\x01") }

// Name is the last key.
func (p Path) Name() string {
	for _, step := range slices.Backward(p) {
		if step != Each && step != EachKey {
			return step
		}
	}
	return ""
}

// In returns the value at the path, or nil.
func (p Path) In(value any) any {
	for _, step := range p {
		value = stepInto(value, step)
	}
	return value
}

func stepInto(value any, step string) any {
	switch value := value.(type) {
	case map[string]any:
		if step == EachKey && len(value) > 0 {
			return firstKey(value)
		}
		if step == Each {
			step = firstKey(value)
		}
		return value[step]
	case []any:
		if step == Each && len(value) > 0 {
			return value[0]
		}
		if step == EachKey && len(value) > 0 {
			return 0
		}
	}
	return nil
}

func firstKey(entries map[string]any) string {
	if len(entries) == 0 {
		return "sample"
	}
	return slices.Min(slices.Collect(maps.Keys(entries)))
}

// Put returns a copy of into that has value at the path. It shares all that it leaves alone. A nil value removes a key.
func (p Path) Put(into, value any) any {
	if len(p) == 0 {
		return value
	}
	entries, isMap := into.(map[string]any)
	step := p[0]
	switch {
	case step == EachKey:
		name, isText := value.(string)
		if !isText || len(entries) == 0 {
			return into
		}
		renamed := maps.Clone(entries)
		delete(renamed, firstKey(entries))
		renamed[name] = entries[firstKey(entries)]
		return renamed
	case step == Each && !isMap:
		items, _ := into.([]any)
		return append([]any{p[1:].Put(stepInto(items, Each), value)}, items[min(1, len(items)):]...)
	case step == Each:
		step = firstKey(entries)
	}
	copied := make(map[string]any, len(entries)+1)
	maps.Copy(copied, entries)
	copied[step] = p[1:].Put(entries[step], value)
	if copied[step] == nil {
		delete(copied, step)
	}
	return copied
}

// Blank reports whether a value is missing, or an empty string, list or map. Unlike in a condition, false and 0 are not.
func Blank(value any) bool {
	switch value := value.(type) {
	case string:
		return value == ""
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	}
	return value == nil
}
