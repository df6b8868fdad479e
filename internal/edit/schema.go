package edit

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// zeroValues stand in for the value of a field that is not set, by the schema's type.
var zeroValues = map[string]any{"string": "", "integer": int64(0), "number": int64(0), "boolean": false}

// allowedValues returns scalars of the same type as current that the schema accepts. Some may equal current.
func allowedValues(schema apiextensionsv1.JSONSchemaProps, current any) []any {
	if len(schema.XValidations) > 0 || combines(schema) && !schema.XIntOrString {
		return nil
	}
	if len(schema.Enum) > 0 {
		var values []any
		for _, value := range schema.Enum {
			if len(value.Raw) > 0 && string(value.Raw) != "null" {
				values = append(values, json.RawMessage(value.Raw))
			}
		}
		return values
	}
	switch current := current.(type) {
	case bool:
		return []any{!current}
	case int64:
		return allowedNumbers(schema, float64(current))
	case float64:
		return allowedNumbers(schema, current)
	case string:
		return allowedTexts(schema)
	}
	return nil
}

func combines(schema apiextensionsv1.JSONSchemaProps) bool {
	return len(schema.OneOf)+len(schema.AnyOf)+len(schema.AllOf) > 0 || schema.Not != nil
}

func allowedNumbers(schema apiextensionsv1.JSONSchemaProps, current float64) []any {
	step, lowest, highest := 1.0, 0.0, float64(math.MaxInt32)
	if schema.MultipleOf != nil {
		step = *schema.MultipleOf
	}
	if schema.Maximum != nil {
		highest = *schema.Maximum
	}
	if schema.Minimum != nil {
		lowest = *schema.Minimum
	}
	var values []any
	for _, number := range []float64{current + step, current - step, (math.Floor(lowest/step) + 1) * step} {
		above := number > lowest || number == lowest && !schema.ExclusiveMinimum
		below := number < highest || number == highest && !schema.ExclusiveMaximum
		if above && below && (schema.Type != "integer" || number == math.Trunc(number)) {
			values = append(values, number)
		}
	}
	return values
}

// allowedTexts tries a word, a duration and a quantity, which between them fit most patterns.
func allowedTexts(schema apiextensionsv1.JSONSchemaProps) []any {
	pattern, err := regexp.Compile(schema.Pattern)
	if err != nil || schema.Format != "" {
		return nil
	}
	return slices.DeleteFunc([]any{editedText, "7m", "7"}, func(candidate any) bool {
		text, _ := candidate.(string)
		length := int64(len(text))
		return !pattern.MatchString(text) ||
			schema.MinLength != nil && length < *schema.MinLength || schema.MaxLength != nil && length > *schema.MaxLength
	})
}
