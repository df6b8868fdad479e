package object

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Step is a map key or, with Item, a list item named by its key or index.
type Step struct {
	Key  string
	Item bool
}

// Path is a field's place in an object. It names list items by their keys, so it survives reordering.
type Path []Step

// PathOf makes a path of map keys.
func PathOf(keys ...string) Path {
	path := make(Path, len(keys))
	for i, key := range keys {
		path[i].Key = key
	}
	return path
}

// String spells the path like spec.containers[app].env[LEVEL].value or metadata.labels["helm.sh/chart"].
func (p Path) String() string {
	var text strings.Builder
	for i, step := range p {
		switch {
		case step.Item:
			text.WriteString("[" + step.Key + "]")
		case strings.ContainsAny(step.Key, "./[] "):
			text.WriteString("[" + strconv.Quote(step.Key) + "]")
		case i > 0:
			text.WriteString("." + step.Key)
		default:
			text.WriteString(step.Key)
		}
	}
	return text.String()
}

// Within reports whether the path is parent or lies below it.
func (p Path) Within(parent Path) bool {
	return len(p) >= len(parent) && slices.Equal(p[:len(parent)], parent)
}

// Last is the final step's key.
func (p Path) Last() string { return p[len(p)-1].Key }

// Has reports whether any map key on the path is one of keys.
func (p Path) Has(keys ...string) bool {
	return slices.ContainsFunc(p, func(s Step) bool { return !s.Item && slices.Contains(keys, s.Key) })
}

// In returns the value at the path, or nil.
func (p Path) In(content map[string]any) any {
	var value any = content
	for _, step := range p {
		if step.Item {
			list, _ := value.([]any)
			value = itemOf(list, step.Key)
		} else {
			fields, _ := value.(map[string]any)
			value = fields[step.Key]
		}
	}
	return value
}

func (p Path) with(step Step) Path { return append(slices.Clip(p), step) }

func itemOf(list []any, key string) any {
	for _, field := range keyFields {
		if keys, ok := keysBy(list, field); ok && slices.Contains(keys, key) {
			return list[slices.Index(keys, key)]
		}
	}
	if index, err := strconv.Atoi(key); err == nil && index >= 0 && index < len(list) {
		return list[index]
	}
	return nil
}

// keyFields identify list items, best first: a volume can be mounted twice, and a port may have no name.
var keyFields = []string{"mountPath", "name", "port", "containerPort"}

// keysBy names each item by one of its fields, numbering repeats. It fails if an item lacks the field.
func keysBy(list []any, field string) ([]string, bool) {
	keys := make([]string, len(list))
	seen := map[string]int{}
	for i, entry := range list {
		item, _ := entry.(map[string]any)
		if item[field] == nil {
			return nil, false
		}
		key := fmt.Sprint(item[field])
		if field == "port" || field == "containerPort" {
			protocol, _ := item["protocol"].(string)
			key += "/" + cmp.Or(protocol, "TCP")
		}
		seen[key]++
		if seen[key] > 1 {
			key += "#" + strconv.Itoa(seen[key])
		}
		keys[i] = key
	}
	return keys, true
}
