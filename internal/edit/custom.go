package edit

import (
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

var customEdits = []entry{
	{"custom-resource-change", "Change a value in a custom resource's spec, within its schema", "", onCustomSpec(changeCustomValue)},
	{"custom-resource-field-add", "Set an optional field in a custom resource's spec", "", onCustomSpec(addCustomField)},
	{"custom-resource-field-remove", "Remove an optional field from a custom resource's spec", "", onCustomSpec(removeCustomField)},
}

// typedNode is a place in a custom resource with its schema, which is empty where anything goes.
type typedNode struct {
	node
	schema apiextensionsv1.JSONSchemaProps
}

func onCustomSpec(plan func(spec typedNode) []Operation) func(Subject) []Operation {
	return func(s Subject) []Operation {
		spec := typedNode{node: s.root().at("spec")}
		if _, isMap := spec.live.(fields); !s.Custom || !isMap {
			return nil
		}
		if s.Schema != nil {
			spec.schema = s.Schema.Properties["spec"]
		}
		return plan(spec)
	}
}

func (t typedNode) field(key string) typedNode {
	schema, known := t.schema.Properties[key]
	if extra := t.schema.AdditionalProperties; !known && extra != nil && extra.Schema != nil {
		schema = *extra.Schema
	}
	return typedNode{t.at(key), schema}
}

// free says that no selector and no validation rule of the schema depends on the field.
func (t typedNode) free(key string) bool {
	return !strings.Contains(strings.ToLower(key), "selector") &&
		!slices.Contains([]string{"apiVersion", "kind"}, key) &&
		!t.hasRule("."+key) && !t.field(key).hasRule("self == oldSelf")
}

func (t typedNode) hasRule(text string) bool {
	return slices.ContainsFunc(t.schema.XValidations, func(v apiextensionsv1.ValidationRule) bool { return strings.Contains(v.Rule, text) })
}

func (t typedNode) children() []typedNode {
	var children []typedNode
	for _, key := range stableFirst(t.statedKeys()) {
		if t.free(key) {
			children = append(children, t.field(key))
		}
	}
	for _, item := range t.positions() {
		child := typedNode{node: item}
		if t.schema.Items != nil && t.schema.Items.Schema != nil {
			child.schema = *t.schema.Items.Schema
		}
		children = append(children, child)
	}
	return children
}

// changeCustomValue takes the shallowest value that can change, as the likeliest to be there in other versions.
func changeCustomValue(spec typedNode) []Operation {
	for queue := spec.children(); len(queue) > 0; queue = append(queue[1:], queue[0].children()...) {
		if steps := firstOf(allowedValues(queue[0].schema, queue[0].live), queue[0].change); steps != nil {
			return steps
		}
	}
	return nil
}

// optional says that the object is valid with the field and without it, and that no default brings it back.
func (t typedNode) optional(key string) bool {
	return t.free(key) && t.field(key).schema.Default == nil && !slices.Contains(t.schema.Required, key) && !combines(t.schema)
}

func addCustomField(spec typedNode) []Operation {
	if len(spec.schema.Properties) == 0 && spec.schema.AdditionalProperties == nil {
		if keeps := spec.schema.XPreserveUnknownFields; spec.schema.Type == "" || keeps != nil && *keeps {
			return spec.addKey(editedText)
		}
	}
	return firstOf(slices.Sorted(maps.Keys(spec.schema.Properties)), func(key string) []Operation {
		field := spec.field(key)
		if field.exists() || !spec.optional(key) {
			return nil
		}
		return firstOf(allowedValues(field.schema, zeroValues[field.schema.Type]), field.add)
	})
}

func removeCustomField(spec typedNode) []Operation {
	return firstOf(stableFirst(spec.statedKeys()), func(key string) []Operation {
		switch spec.at(key).live.(type) {
		case fields, []any:
			return nil
		}
		if !spec.optional(key) {
			return nil
		}
		return spec.at(key).remove()
	})
}
