package expand

import (
	"encoding/json"
	"maps"
	"slices"
)

// Input is what a template sees. Besides what JSON gives, it may hold int64, []string and map[string]string.
// These reach the child as they are, since a template can tell: a key that is not in a map[string]string is empty text.
type Input map[string]any

// node is a value with its type. At most one field is set.
type node struct {
	Map     map[string]node   `json:",omitzero"`
	List    []node            `json:",omitzero"`
	TextMap map[string]string `json:",omitzero"`
	Texts   []string          `json:",omitzero"`
	Integer *int64            `json:",omitzero"`
	Scalar  any               `json:",omitzero"`
}

// MarshalJSON keeps the types.
func (in Input) MarshalJSON() ([]byte, error) { return json.Marshal(newNode(map[string]any(in))) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (in *Input) UnmarshalJSON(data []byte) error {
	var root node
	err := json.Unmarshal(data, &root)
	*in = root.fields()
	return err
}

// Clone returns a copy that shares nothing.
func (in Input) Clone() map[string]any { return newNode(map[string]any(in)).fields() }

func newNode(value any) node {
	switch value := value.(type) {
	case map[string]any:
		fields := make(map[string]node, len(value))
		for key, item := range value {
			fields[key] = newNode(item)
		}
		return node{Map: fields}
	case []any:
		items := make([]node, len(value))
		for i, item := range value {
			items[i] = newNode(item)
		}
		return node{List: items}
	case map[string]string:
		return node{TextMap: maps.Clone(value)}
	case []string:
		return node{Texts: slices.Clone(value)}
	case int64:
		return node{Integer: &value}
	}
	return node{Scalar: value}
}

func (n node) fields() map[string]any {
	fields := make(map[string]any, len(n.Map))
	for key, item := range n.Map {
		fields[key] = item.value()
	}
	return fields
}

func (n node) value() any {
	switch {
	case n.Map != nil:
		return n.fields()
	case n.List != nil:
		items := make([]any, len(n.List))
		for i, item := range n.List {
			items[i] = item.value()
		}
		return items
	case n.TextMap != nil:
		return n.TextMap
	case n.Texts != nil:
		return n.Texts
	case n.Integer != nil:
		return *n.Integer
	}
	return n.Scalar
}
