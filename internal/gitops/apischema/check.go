package apischema

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

var metadata = schemaOf(reflect.TypeFor[metav1.ObjectMeta]())

// Check says what the server refuses in an object. It names fields and never their values, which may be secret.
// Text for which isUnknown holds may stand for anything. CEL rules are not evaluated.
func Check(s Schema, content map[string]any, isUnknown func(string) bool) error {
	top := object(fields{"apiVersion kind": text, "metadata!": metadata, "status": anything})
	for name, field := range s.Properties {
		if _, isCommon := top.Properties[name]; !isCommon {
			top.Properties[name] = field
		}
	}
	top.Required, top.XPreserveUnknownFields = slices.Concat(top.Required, s.Required), s.XPreserveUnknownFields
	faults := slices.Compact(slices.Concat(checker{isUnknown}.value("", top, content), checkName(content, isUnknown)))
	const shown = 3
	if len(faults) > shown {
		faults = append(faults[:shown], fmt.Sprintf("and %d more", len(faults)-shown))
	}
	if len(faults) == 0 {
		return nil
	}
	return errors.New(strings.Join(faults, "; "))
}

func checkName(content map[string]any, isUnknown func(string) bool) []string {
	meta, _ := content["metadata"].(map[string]any)
	name, isText := meta["name"].(string)
	switch {
	case meta != nil && meta["name"] == nil && meta["generateName"] == nil:
		return []string{"metadata.name is required: add it"}
	case isText && !isUnknown(name) && len(validation.IsDNS1123Subdomain(name)) > 0:
		return []string{"metadata.name must be lowercase letters, digits, dashes and dots, with a letter or digit at each end"}
	}
	return nil
}

type checker struct{ isUnknown func(string) bool }

var typeNames = map[string]string{
	"string": "text", "boolean": "true or false", "integer": "a whole number", "number": "a number", "array": "a list", "object": "a map",
}

func typeOf(value any) string {
	switch value := value.(type) {
	case string:
		return "string"
	case bool:
		return "boolean"
	case int64:
		return "integer"
	case float64:
		if value == math.Trunc(value) {
			return "integer"
		}
		return "number"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	}
	return "null"
}

func (c checker) value(path string, s Schema, value any) []string {
	word, isText := value.(string)
	actual := typeOf(value)
	switch {
	case isText && c.isUnknown(word):
		return nil
	case s.XIntOrString && !isText && actual != "integer":
		return []string{path + " must be a whole number or text"}
	case s.Type == "" || s.Type == "number" && actual == "integer":
		return nil
	case s.Pattern == durationPattern && (!isText || !matches(s.Pattern, word)):
		return []string{path + " must be a duration in h, m, s or ms, such as 1h30m"}
	case s.Type == "string" && slices.Contains([]string{"boolean", "integer", "number"}, actual):
		return []string{path + " must be text: quote it"}
	case s.Type != actual:
		return []string{path + " must be " + typeNames[s.Type]}
	}
	switch value := value.(type) {
	case string:
		return checkText(path, s, value)
	case []any:
		return c.list(path, s, value)
	case map[string]any:
		return c.object(path, s, value)
	}
	return nil
}

func checkText(path string, s Schema, value string) []string {
	allowed := make([]string, len(s.Enum))
	for i, word := range s.Enum {
		_ = json.Unmarshal(word.Raw, &allowed[i]) // The server takes no CRD that lists anything else for text.
	}
	length := int64(utf8.RuneCountInString(value))
	switch {
	case len(allowed) > 0 && !slices.Contains(allowed, value):
		return []string{path + " must be one of " + strings.Join(allowed, ", ")}
	case s.MinLength != nil && length < *s.MinLength:
		return []string{path + " is too short: fill it in, or remove it"}
	case s.MaxLength != nil && length > *s.MaxLength:
		return []string{fmt.Sprintf("%s must have at most %d characters", path, *s.MaxLength)}
	case s.Pattern != "" && !matches(s.Pattern, value):
		return []string{path + " must match " + s.Pattern}
	}
	return nil
}

func matches(pattern, value string) bool {
	matched, err := regexp.MatchString(pattern, value)
	return err == nil && matched
}

func (c checker) list(path string, s Schema, items []any) (faults []string) {
	if s.Items == nil || s.Items.Schema == nil {
		return nil
	}
	for i, item := range items {
		faults = append(faults, c.value(fmt.Sprintf("%s[%d]", path, i), *s.Items.Schema, item)...)
	}
	return faults
}

func (c checker) object(path string, s Schema, content map[string]any) (faults []string) {
	at := func(name string) string { return strings.TrimPrefix(path+"."+name, ".") }
	for _, name := range slices.Sorted(maps.Keys(content)) {
		field, isKnown := s.Properties[name]
		if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
			field, isKnown = *s.AdditionalProperties.Schema, true
		}
		switch {
		case isKnown && content[name] != nil: // The server drops a null.
			faults = append(faults, c.value(at(name), field, content[name])...)
		case isKnown || len(s.Properties) == 0 || s.XPreserveUnknownFields != nil && *s.XPreserveUnknownFields:
		default:
			known, _ := nearest(name, slices.Collect(maps.Keys(s.Properties)))
			faults = append(faults, fmt.Sprintf("%s is not a known field: the nearest is %s", at(name), known))
		}
	}
	for _, name := range s.Required {
		if content[name] == nil && s.Properties[name].Default == nil {
			faults = append(faults, at(name)+" is required: add it")
		}
	}
	return faults
}
