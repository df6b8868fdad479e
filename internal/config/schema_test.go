package config

import (
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/internal/result"
)

const schemaFile = "../../schema/driftgate.schema.json"

var update = flag.Bool("update", false, "write the JSON Schema anew")

type schema = map[string]any

// schemaOf describes a type, with the limits that a schema can express added by path.
func schemaOf(t reflect.Type, path string) schema {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	s := schema{}
	switch kind := t.Kind(); {
	case t == anyJSON:
	case kind == reflect.Struct:
		properties := schema{}
		for name, field := range fieldsOf(t) {
			properties[name] = schemaOf(field, member(path, name))
		}
		s = schema{"type": []string{"object", "null"}, "properties": properties, "additionalProperties": false}
	case kind == reflect.Map:
		s = schema{"type": []string{"object", "null"}, "additionalProperties": schemaOf(t.Elem(), path+".*")}
	case kind == reflect.Slice:
		s = schema{"type": []string{"array", "null"}, "items": schemaOf(t.Elem(), path+"[]")}
	default:
		s["type"] = map[reflect.Kind]string{reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer"}[kind]
	}
	for key, limit := range map[string]schema{
		"":                  {"$schema": "http://json-schema.org/draft-07/schema#", "title": FileName, "patternProperties": schema{"^x-": true}},
		"version":           {"const": formatVersion},
		"checks[]":          {"enum": checks.Names()},
		"failOn":            {"enum": result.FailOnLevels},
		"rules":             {"propertyNames": schema{"enum": checks.RuleNames()}},
		"rules.*":           {"enum": severities},
		"targets[]":         {"required": []string{"chart"}},
		"argocd.clusters[]": {"required": []string{"name"}},
		"edits[]":           {"required": []string{"id", "object"}},
		"waivers[]":         {"required": []string{"rule", "reason"}},
		"waivers[].rule":    {"enum": checks.RuleNames()},
	}[path] {
		s[key] = limit
	}
	return s
}

func TestSchemaAgreesWithTheTypes(t *testing.T) {
	want, err := json.MarshalIndent(schemaOf(reflect.TypeFor[Config](), ""), "", "  ")
	want = append(want, '\n')
	if err == nil && *update {
		err = os.WriteFile(schemaFile, want, 0o644)
	}
	if got, _ := os.ReadFile(schemaFile); err != nil || string(got) != string(want) {
		t.Fatalf("the schema is stale (%v): run go test ./internal/config -update", err)
	}
	compiled, err := jsonschema.NewCompiler().Compile(schemaFile)
	if err != nil {
		t.Fatal(err)
	}
	for text, valid := range map[string]bool{manualExample(t): true, "failon: error": false, "waivers: [{rule: leftovers}]": false} {
		var content any
		if err := yaml.Unmarshal([]byte(strings.ReplaceAll(text, ": off", `: "off"`)), &content); err != nil {
			t.Fatal(err)
		}
		if err := compiled.Validate(content); (err == nil) != valid {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
