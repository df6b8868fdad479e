package crd

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/driftgate/driftgate/internal/object"
)

const root = "."

var (
	// anything is the schema of a field that the server keeps without a look at it.
	anything = &schema.Structural{Generic: schema.Generic{Nullable: true}, Extensions: schema.Extensions{XPreserveUnknownFields: true}}
	// each stands for every item of a list, or every entry of a map.
	each = object.Step{Key: "*", Item: true}
	// implicit are the fields that every object keeps, whether or not its schema names them.
	implicit = []string{"apiVersion", "kind", "metadata"}
)

// compareSchemas walks the fields that the old schema names. A field that it did not name breaks nothing unless it is required.
func compareSchemas(path object.Path, old, current *schema.Structural) []Break {
	below := func(step object.Step) object.Path { return append(slices.Clip(path), step) }
	if current == anything {
		return nil
	}
	if !takesType(old, current) {
		return []Break{at(path, fmt.Sprintf("The type changes from %s to %s.", typeOf(old), typeOf(current)))}
	}
	var breaks []Break
	for _, message := range tightened(old, current) {
		breaks = append(breaks, at(path, message))
	}
	for _, name := range validation(current).Required {
		// The server fills in a default before it validates.
		if !slices.Contains(validation(old).Required, name) && current.Properties[name].Default.Object == nil {
			breaks = append(breaks, at(below(object.Step{Key: name}), "The field is now required."))
		}
	}
	for name, before := range old.Properties {
		field := below(object.Step{Key: name})
		if after := property(current, name); after != nil {
			breaks = append(breaks, compareSchemas(field, &before, after)...)
		} else if isObject := len(path) == 0 || current.XEmbeddedResource; !isObject || !slices.Contains(implicit, name) {
			breaks = append(breaks, at(field, "The field is dropped."))
		}
	}
	if before := otherFields(old); before != nil && (current.Type == "object" || current.Type == "") {
		if after := otherFields(current); after != nil {
			breaks = append(breaks, compareSchemas(below(each), before, after)...)
		} else if !current.XIntOrString {
			breaks = append(breaks, at(path, "Fields that the schema does not name are no longer kept."))
		}
	}
	if old.Items != nil && current.Items != nil {
		breaks = append(breaks, compareSchemas(below(each), old.Items, current.Items)...)
	}
	return breaks
}

func at(path object.Path, message string) Break {
	return Break{Field: cmp.Or(path.String(), root), Message: message}
}

// property returns the schema of a field; nil if the server prunes it.
func property(s *schema.Structural, name string) *schema.Structural {
	if named, found := s.Properties[name]; found {
		return &named
	}
	return otherFields(s)
}

// otherFields returns the schema of the fields that s does not name; nil if the server prunes them.
func otherFields(s *schema.Structural) *schema.Structural {
	switch more := s.AdditionalProperties; {
	case more != nil && more.Structural != nil:
		return more.Structural
	case more != nil && more.Bool, s.XPreserveUnknownFields:
		return anything
	}
	return nil
}

const (
	anyType     = "any"
	intOrString = "integer or string"
)

func typeOf(s *schema.Structural) string {
	if s.XIntOrString {
		return intOrString
	}
	return cmp.Or(s.Type, anyType)
}

func takesType(old, current *schema.Structural) bool {
	before, after := typeOf(old), typeOf(current)
	return before == after || after == anyType || before == "integer" && (after == "number" || after == intOrString) || before == "string" && after == intOrString
}
