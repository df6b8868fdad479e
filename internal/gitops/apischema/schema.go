package apischema

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Schema is as a CRD has it.
type Schema = apiextensionsv1.JSONSchemaProps

const durationPattern = `^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$`

var (
	text      = Schema{Type: "string"}
	boolean   = Schema{Type: "boolean"}
	integer   = Schema{Type: "integer"}
	intOrText = Schema{XIntOrString: true}
	duration  = Schema{Type: "string", Pattern: durationPattern}
	anything  = Schema{XPreserveUnknownFields: new(true)}
	anyObject = Schema{Type: "object", XPreserveUnknownFields: new(true)}
	texts     = listOf(text)
	textMap   = mapOf(text)
)

func listOf(item Schema) Schema {
	return Schema{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &item}}
}

func mapOf(value Schema) Schema {
	return Schema{Type: "object", AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: &value}}
}

func oneOf(words ...string) Schema {
	s := text
	for _, word := range words {
		s.Enum = append(s.Enum, apiextensionsv1.JSON{Raw: []byte(strconv.Quote(word))})
	}
	return s
}

func upTo(length int64) Schema { return Schema{Type: "string", MaxLength: &length} }

// fields gives the type of each field. A key may list several names, and a name that ends in ! is required.
type fields map[string]Schema

func object(parts ...fields) Schema {
	s := Schema{Type: "object", Properties: map[string]Schema{}}
	for _, part := range parts {
		for _, names := range slices.Sorted(maps.Keys(part)) {
			for name := range strings.FieldsSeq(names) {
				name, required := strings.CutSuffix(name, "!")
				s.Properties[name] = part[names]
				if required {
					s.Required = append(s.Required, name)
				}
			}
		}
	}
	return s
}

// textFields is an object that holds only text.
func textFields(names string) Schema { return object(fields{names: text}) }

var labelSelector = schemaOf(reflect.TypeFor[metav1.LabelSelector]())

// schemaOf derives a schema as controller-gen does from a type that has no markers.
func schemaOf(t reflect.Type) Schema {
	switch {
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem())
	case t == reflect.TypeFor[metav1.Duration]():
		return duration
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return anything
	}
	switch t.Kind() {
	case reflect.String:
		return text
	case reflect.Bool:
		return boolean
	case reflect.Int, reflect.Int32, reflect.Int64:
		return integer
	case reflect.Slice:
		return listOf(schemaOf(t.Elem()))
	case reflect.Map:
		return mapOf(schemaOf(t.Elem()))
	case reflect.Struct:
		return object(fieldsOf(t))
	}
	return anything
}

func fieldsOf(t reflect.Type) fields {
	all := fields{}
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous && name == "":
			maps.Copy(all, fieldsOf(field.Type))
		case strings.Contains(options, "omit"):
			all[name] = schemaOf(field.Type)
		default:
			all[name+"!"] = schemaOf(field.Type)
		}
	}
	return all
}
