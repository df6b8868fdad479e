package crd

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/utils/ptr"
)

func validation(s *schema.Structural) *schema.ValueValidation {
	if s.ValueValidation == nil {
		return &schema.ValueValidation{}
	}
	return s.ValueValidation
}

// tightened says how the rules for one field's own value have become stricter.
func tightened(old, current *schema.Structural) []string {
	before, after := validation(old), validation(current)
	messages := []string{
		enum(before.Enum, after.Enum),
		pattern(before, after),
		upperBound("maximum", maximum(old), maximum(current)),
		lowerBound("minimum", minimum(old), minimum(current)),
		upperBound("maxLength", size(before.MaxLength, math.Inf(1)), size(after.MaxLength, math.Inf(1))),
		lowerBound("minLength", size(before.MinLength, 0), size(after.MinLength, 0)),
		upperBound("maxItems", size(before.MaxItems, math.Inf(1)), size(after.MaxItems, math.Inf(1))),
		lowerBound("minItems", size(before.MinItems, 0), size(after.MinItems, 0)),
		upperBound("maxProperties", size(before.MaxProperties, math.Inf(1)), size(after.MaxProperties, math.Inf(1))),
		lowerBound("minProperties", size(before.MinProperties, 0), size(after.MinProperties, 0)),
		uniqueness(old, current),
	}
	if old.Nullable && !current.Nullable {
		messages = append(messages, "It can no longer be null.")
	}
	if after.MultipleOf != nil && (before.MultipleOf == nil || math.Mod(*before.MultipleOf, *after.MultipleOf) != 0) {
		messages = append(messages, fmt.Sprintf("It must now be a multiple of %v.", *after.MultipleOf))
	}
	// The server ignores a format that it does not know, and takes any string as a password.
	if current.Type == "string" && after.Format != before.Format && after.Format != "password" && strfmt.Default.ContainsName(after.Format) {
		messages = append(messages, "It must now have the format "+after.Format+".")
	}
	if !current.XIntOrString && narrowsAlternatives(before, after) {
		messages = append(messages, "Its allOf, anyOf, oneOf or not is new or changed, and may refuse what it took.")
	}
	return slices.DeleteFunc(append(messages, newRules(old, current)...), func(message string) bool { return message == "" })
}

// missing returns the items that others lacks.
func missing[T any](items, others []T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool {
		return slices.ContainsFunc(others, func(other T) bool { return reflect.DeepEqual(item, other) })
	})
}

func enum(before, after []schema.JSON) string {
	switch dropped := missing(before, after); {
	case len(after) == 0:
		return ""
	case len(before) == 0:
		return "It now takes only " + list(after) + "."
	case len(dropped) > 0:
		return "It no longer takes " + list(dropped) + "."
	}
	return ""
}

func list(values []schema.JSON) string {
	const most = 5
	var texts []string
	for _, value := range values[:min(len(values), most)] {
		texts = append(texts, strconv.Quote(fmt.Sprint(value.Object)))
	}
	if len(values) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(values)-most))
	}
	return strings.Join(texts, ", ")
}

// bound is a limit on a number or a size; infinite where there is none.
type bound struct {
	limit     float64
	exclusive bool
}

func (b bound) String() string {
	text := strconv.FormatFloat(b.limit, 'f', -1, 64)
	if b.exclusive {
		return text + " (exclusive)"
	}
	return text
}

func size(limit *int64, otherwise float64) bound {
	if limit == nil {
		return bound{limit: otherwise}
	}
	return bound{limit: float64(*limit)}
}

func maximum(s *schema.Structural) bound {
	b := bound{ptr.Deref(validation(s).Maximum, math.Inf(1)), validation(s).ExclusiveMaximum}
	if b.exclusive && (s.Type == "integer" || math.IsInf(b.limit, 0)) {
		return bound{limit: math.Ceil(b.limit) - 1}
	}
	return b
}

func minimum(s *schema.Structural) bound {
	b := bound{ptr.Deref(validation(s).Minimum, math.Inf(-1)), validation(s).ExclusiveMinimum}
	if b.exclusive && (s.Type == "integer" || math.IsInf(b.limit, 0)) {
		return bound{limit: math.Floor(b.limit) + 1}
	}
	return b
}

func upperBound(name string, before, after bound) string {
	return boundMessage(name, before, after, after.limit < before.limit)
}

func lowerBound(name string, before, after bound) string {
	return boundMessage(name, before, after, after.limit > before.limit)
}

func boundMessage(name string, before, after bound, movedIn bool) string {
	nowExclusive := after.limit == before.limit && after.exclusive && !before.exclusive
	switch {
	case !movedIn && !nowExclusive:
		return ""
	case math.IsInf(before.limit, 0):
		return fmt.Sprintf("It now has a %s of %s.", name, after)
	}
	return fmt.Sprintf("The %s changes from %s to %s.", name, before, after)
}

func uniqueness(old, current *schema.Structural) string {
	before, after := ptr.Deref(old.XListType, "atomic"), ptr.Deref(current.XListType, "atomic")
	switch {
	case after == "set" && before == "atomic":
		return "Its items must now be unique."
	case after == "map" && (before != "map" || len(missing(old.XListMapKeys, current.XListMapKeys)) > 0):
		return "Its items must now be unique by " + strings.Join(current.XListMapKeys, " and ") + "."
	}
	return ""
}

// narrowsAlternatives does not look inside the alternatives: it knows only that fewer conditions, or more choices, are looser.
func narrowsAlternatives(before, after *schema.ValueValidation) bool {
	fewerChoices := func(before, after []schema.NestedValueValidation) bool {
		return len(after) > 0 && (len(before) == 0 || len(missing(before, after)) > 0)
	}
	return len(missing(after.AllOf, before.AllOf)) > 0 || fewerChoices(before.AnyOf, after.AnyOf) || fewerChoices(before.OneOf, after.OneOf) ||
		after.Not != nil && !reflect.DeepEqual(before.Not, after.Not)
}
