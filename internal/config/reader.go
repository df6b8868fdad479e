package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
)

var anyJSON = reflect.TypeFor[json.RawMessage]()

// reader holds YAML against the Go types, which are the one definition of the format, and remembers where each value is.
type reader struct {
	// lines is keyed by paths such as targets[0].chart.
	lines    map[string]int
	mistakes []mistake
}

func (r *reader) at(line int, format string, args ...any) {
	r.mistakes = append(r.mistakes, mistake{line, fmt.Sprintf(format, args...)})
}

// read gives the node's JSON form, or nil for a mistake.
func (r *reader) read(node *yaml.Node, t reflect.Type, path string) any {
	r.lines[path] = node.Line
	node = resolve(node)
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch kind := t.Kind(); {
	case t == anyJSON:
		return scalar[any](r, node, path, "a JSON value, with no key given twice")
	case node.Tag == "!!null":
		return nil
	case kind == reflect.Bool:
		return scalar[bool](r, node, path, "true or false")
	case kind == reflect.Int:
		return scalar[int](r, node, path, "a whole number")
	case kind == reflect.String && node.Kind == yaml.ScalarNode:
		return node.Value // As written: version 1.10 is not 1.1.
	case kind == reflect.String:
		r.at(r.lines[path], "%s must be one piece of text: quote it if it has brackets or a colon and a space", path)
	case kind == reflect.Slice && node.Kind == yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			items[i] = r.read(item, t.Elem(), index(path, i))
		}
		return items
	case kind == reflect.Slice:
		r.at(r.lines[path], "%s must be a list: put it in [ ]", path)
	case node.Kind == yaml.MappingNode:
		return r.mapping(node, t, path)
	default:
		r.at(r.lines[path], "%s must be \"key: value\" pairs", path)
	}
	return nil
}

func scalar[T any](r *reader, node *yaml.Node, path, wanted string) any {
	var value T
	if err := node.Decode(&value); err != nil {
		r.at(node.Line, "%s must be %s", path, wanted)
		return nil
	}
	return value
}

func (r *reader) mapping(node *yaml.Node, t reflect.Type, path string) map[string]any {
	tree, fields := map[string]any{}, fieldsOf(t)
	for _, pair := range r.pairs(node) {
		key := pair.key.Value
		valueType, known := fields[key]
		if t.Kind() == reflect.Map {
			valueType, known = t.Elem(), true
		}
		switch {
		case known:
			tree[key] = r.read(pair.value, valueType, member(path, key))
			r.lines[member(path, key)] = pair.key.Line
		case path != "" || !strings.HasPrefix(key, "x-"):
			r.at(pair.key.Line, "unknown key %q: %s", key, suggest(key, slices.Sorted(maps.Keys(fields))))
		}
	}
	return tree
}

type pair struct{ key, value *yaml.Node }

// pairs lists a mapping's own entries, then those that it merges in with << and does not override.
func (r *reader) pairs(node *yaml.Node) []pair {
	var pairs, merged []pair
	seen := map[string]int{}
	for entry := range slices.Chunk(node.Content, 2) {
		key, value := resolve(entry[0]), entry[1]
		switch first, repeated := seen[key.Value]; {
		case key.Tag == "!!merge":
			sources := []*yaml.Node{value}
			if resolve(value).Kind == yaml.SequenceNode {
				sources = resolve(value).Content
			}
			for _, source := range sources {
				source = resolve(source)
				if source.Kind == yaml.MappingNode {
					merged = append(merged, r.pairs(source)...)
				}
			}
		case repeated:
			r.at(key.Line, "key %q is already on line %d: keep one", key.Value, first)
		default:
			seen[key.Value], pairs = key.Line, append(pairs, pair{key, value})
		}
	}
	for _, p := range merged {
		if _, overridden := seen[p.key.Value]; !overridden {
			seen[p.key.Value], pairs = p.key.Line, append(pairs, p)
		}
	}
	return pairs
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func fieldsOf(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	if t.Kind() == reflect.Struct {
		for _, field := range reflect.VisibleFields(t) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
				fields[name] = field.Type
			}
		}
	}
	return fields
}

func index(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }

func member(path, key string) string { return strings.TrimPrefix(path+"."+key, ".") }

// suggest names the nearest valid word and, if that is not near, the others too.
func suggest(word string, valid []string) string {
	const longest = 64
	word = strings.ToLower(word[:min(len(word), longest)])
	distance := func(to string) int { return levenshtein.ComputeDistance(word, strings.ToLower(to)) }
	nearest := slices.MinFunc(valid, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) <= 1+len(nearest)/3 {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return fmt.Sprintf("the nearest is %q; use one of %s", nearest, strings.Join(valid, ", "))
}
