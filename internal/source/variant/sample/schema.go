package sample

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	kjson "sigs.k8s.io/json"

	"github.com/driftgate/driftgate/internal/source/variant/flow"
)

// schemaOf compiles a chart's schema, reading no file and no URL. It is nil if there is none to take samples from:
// the render reports one that is broken.
func (s *Set) schemaOf(scope flow.Scope) *jsonschema.Schema {
	compiled, seen := s.schemas[scope.Chart]
	if seen {
		return compiled
	}
	const url = "file:///values.schema.json"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(scope.Chart.Files["values.schema.json"]))
	if err == nil && compiler.AddResource(url, document) == nil {
		compiled, _ = compiler.Compile(url)
	}
	s.schemas[scope.Chart] = compiled
	return compiled
}

// schemasAt returns all that the schemas say of a path, alternatives included.
func (s *Set) schemasAt(path flow.Path) []*jsonschema.Schema {
	var all []*jsonschema.Schema
	for _, scope := range s.analysis.Scopes {
		if !path.Within(scope.Path) {
			continue
		}
		current := expand(nil, s.schemaOf(scope))
		for _, step := range path[len(scope.Path):] {
			var next []*jsonschema.Schema
			for _, schema := range current {
				next = expand(next, child(schema, step))
			}
			current = next
		}
		all = append(all, current...)
	}
	return all
}

func expand(into []*jsonschema.Schema, schema *jsonschema.Schema) []*jsonschema.Schema {
	if schema == nil || slices.Contains(into, schema) {
		return into
	}
	into = expand(append(into, schema), schema.Ref)
	for _, other := range slices.Concat(schema.AllOf, schema.AnyOf, schema.OneOf) {
		into = expand(into, other)
	}
	return into
}

func child(schema *jsonschema.Schema, step string) *jsonschema.Schema {
	items, _ := schema.Items.(*jsonschema.Schema)
	others, _ := schema.AdditionalProperties.(*jsonschema.Schema)
	switch {
	case step == flow.EachKey:
		return nil
	case step == flow.Each && items != nil:
		return items
	case step == flow.Each && schema.Items2020 != nil:
		return schema.Items2020
	case schema.Properties[step] != nil:
		return schema.Properties[step]
	}
	return others
}

// suggested returns the values that schemas name.
func suggested(schemas []*jsonschema.Schema) []any {
	var values []any
	for _, schema := range schemas {
		if schema.Const != nil {
			values = append(values, *schema.Const)
		}
		if schema.Enum != nil {
			values = append(values, schema.Enum.Values...)
		}
		values = append(values, schema.Examples...)
		if schema.Default != nil {
			values = append(values, *schema.Default)
		}
		if schema.Minimum != nil {
			least, _ := schema.Minimum.Float64()
			values = append(values, least)
		}
	}
	return values
}

// plain gives a value the types that --set would: int64 for whole numbers, and no json.Number.
func plain(value any) any {
	var decoded any
	if encoded, err := json.Marshal(value); err != nil || kjson.UnmarshalCaseSensitivePreserveInts(encoded, &decoded) != nil {
		return nil
	}
	return decoded
}

// Missing returns the paths at which the schemas want a value that is absent or blank.
func (s *Set) Missing(values map[string]any) []flow.Path {
	var missing []flow.Path
	for _, scope := range s.analysis.Scopes {
		schema := s.schemaOf(scope)
		if schema == nil || !(&flow.State{Values: values}).Allows(scope.Enabled...) {
			continue
		}
		if refusal, isRefused := errors.AsType[*jsonschema.ValidationError](schema.Validate(scope.Path.In(values))); isRefused {
			missing = append(missing, missingIn(refusal, scope.Path, values)...)
		}
	}
	slices.SortFunc(missing, slices.Compare)
	return slices.CompactFunc(missing, slices.Equal)
}

func missingIn(refusal *jsonschema.ValidationError, scope flow.Path, values map[string]any) []flow.Path {
	path := scope
	for _, step := range refusal.InstanceLocation {
		if _, isList := path.In(values).([]any); isList && step == strconv.Itoa(0) {
			step = flow.Each
		} else if isList {
			return nil
		}
		path = path.Child(step)
	}
	var missing []flow.Path
	switch reason := refusal.ErrorKind.(type) {
	case *kind.Required:
		for _, key := range reason.Missing {
			missing = append(missing, path.Child(key))
		}
	case *kind.AnyOf, *kind.OneOf:
		// One alternative is enough.
		for _, cause := range refusal.Causes {
			missing = missingIn(cause, scope, values)
			if len(missing) > 0 {
				break
			}
		}
	default:
		for _, cause := range refusal.Causes {
			missing = append(missing, missingIn(cause, scope, values)...)
		}
		if len(refusal.Causes) == 0 && len(path) > 0 && flow.Blank(path.In(values)) {
			missing = append(missing, path)
		}
	}
	return missing
}
