package sample

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/driftgate/driftgate/internal/source/variant/flow"
)

// built makes values from what the default, the schema and the templates show of a path's type.
func (s *Set) built(path flow.Path, schemas []*jsonschema.Schema, depth int) []any {
	var built []any
	for _, shape := range s.shapes(path, schemas) {
		switch shape {
		case "boolean":
			built = append(built, true)
		case "integer", "number":
			if named, isNumber := byName(path).(int64); isNumber {
				built = append(built, named)
			}
			built = append(built, int64(1))
		case "string":
			built = append(built, byName(path), "sample")
		case "array":
			for _, item := range s.at(path.Child(flow.Each), depth+1) {
				built = append(built, []any{item})
			}
		case "object":
			built = append(built, s.builtMaps(path, schemas, depth)...)
		}
	}
	return built
}

// pluralMap matches names that are plural, and yet seldom lists.
var pluralMap = regexp.MustCompile(`(?i)(labels|annotations|resources|limits|requests|settings|options|params|tls)$`)

// shapes returns the likely types of a value, by their names in JSON Schema.
func (s *Set) shapes(path flow.Path, schemas []*jsonschema.Schema) []string {
	uses := s.uses[path.ID()]
	used := func(kind flow.UseKind) bool {
		return slices.ContainsFunc(uses, func(use flow.Use) bool { return use.Kind == kind })
	}
	children := s.children[path.ID()]
	switch path.In(s.defaults).(type) {
	case []any:
		return []string{"array"}
	case map[string]any:
		return []string{"object"}
	case float64, int64:
		return []string{"integer"}
	}
	var shapes []string
	for _, schema := range schemas {
		if schema.Types != nil {
			shapes = append(shapes, schema.Types.ToStrings()...)
		}
	}
	_, isText := path.In(s.defaults).(string)
	switch {
	case path[len(path)-1] == flow.EachKey:
		return []string{"string"}
	case used(flow.AsMap) || slices.Contains(children, flow.EachKey):
		return append(shapes, "object", "array")
	case used(flow.AsList) || used(flow.Ranged):
		return append(shapes, "array", "object")
	case len(children) > 0:
		return append(shapes, "object")
	case used(flow.AsNumber):
		return append(shapes, "integer")
	case !isText && slices.ContainsFunc(uses, func(use flow.Use) bool { return use.Place.Encoded }):
		if strings.HasSuffix(path[len(path)-1], "s") && !pluralMap.MatchString(path.Name()) {
			return append(shapes, "array", "object", "string")
		}
		return append(shapes, "object", "array", "string")
	case isText || used(flow.Printed) || used(flow.Compared) || !used(flow.Tested) && len(uses) > 0 || path[len(path)-1] == flow.Each:
		return append(shapes, "string")
	}
	return append(shapes, "boolean", "string")
}

// builtMaps have the keys that the schema requires, or else one. Complete adds those that the templates turn out to need.
func (s *Set) builtMaps(path flow.Path, schemas []*jsonschema.Schema, depth int) []any {
	var keys, allowed []string
	for _, schema := range schemas {
		keys = append(keys, schema.Required...)
		allowed = append(allowed, slices.Sorted(maps.Keys(schema.Properties))...)
	}
	named := slices.DeleteFunc(slices.Clone(s.children[path.ID()]), func(step string) bool { return step == flow.Each || step == flow.EachKey })
	printed := slices.IndexFunc(named, func(key string) bool { return len(s.places(path.Child(key))) > 0 })
	switch {
	case len(keys) > 0:
	case slices.Contains(named, "name"):
		keys = []string{"name"}
	case len(named) > 0:
		keys = []string{named[max(printed, 0)]}
	case len(allowed) > 0:
		keys = allowed[:1]
	}
	if len(keys) == 0 {
		return s.builtEntries(path, depth)
	}
	built := map[string]any{}
	for _, key := range keys {
		if values := s.at(path.Child(key), depth+1); len(values) > 0 {
			built[key] = values[0]
		}
	}
	return []any{built}
}

// builtEntries are maps of one entry, for a path whose keys are the user's to choose.
func (s *Set) builtEntries(path flow.Path, depth int) []any {
	name := nameFor(path)
	if names := s.at(path.Child(flow.EachKey), depth+1); len(names) > 0 {
		name = fmt.Sprint(names[0])
	}
	var built []any
	for _, value := range s.at(path.Child(flow.Each), depth+1) {
		built = append(built, map[string]any{name: value})
	}
	return built
}

// conventions give a value by the end of its name, the first that matches.
var conventions = []struct {
	name  *regexp.Regexp
	value any
}{
	{regexp.MustCompile(`enabled?$|create$`), true},
	{regexp.MustCompile(`replicas$|count$|limit$|seconds$|weight$|threshold$`), int64(2)},
	{regexp.MustCompile(`percent(age)?$`), int64(80)},
	{regexp.MustCompile(`interval$|timeout$|duration$|period$|ttl$`), "30s"},
	{regexp.MustCompile(`size$|memory$|storage$`), "1Gi"},
	{regexp.MustCompile(`cpu$`), "100m"},
	{regexp.MustCompile(`(url|uri|endpoint)s?$`), "https://sample.example.com"},
	{regexp.MustCompile(`(host|domain|address)s?$`), "sample.example.com"},
	{regexp.MustCompile(`registry$`), "example.invalid"},
	{regexp.MustCompile(`repository$|image$`), "example.invalid/sample"},
	{regexp.MustCompile(`tag$|version$`), "1.0.0"},
	{regexp.MustCompile(`digest(chroot)?$`), "sha256:" + strings.Repeat("a", 64)},
	{regexp.MustCompile(`sha$`), strings.Repeat("a", 64)},
	{regexp.MustCompile(`(path|dir|directory)s?$`), "/sample"},
	{regexp.MustCompile(`cidrs?$`), "192.0.2.0/24"},
	{regexp.MustCompile(`email$`), "sample@example.com"},
	{regexp.MustCompile(`schedule$`), "0 0 * * *"},
	{regexp.MustCompile(`namespace(override)?$`), "default"},
}

// byName guesses a single value from its name.
func byName(path flow.Path) any {
	name := strings.ToLower(path.Name())
	switch {
	case path[len(path)-1] == flow.EachKey:
		return nameFor(path)
	case strings.HasSuffix(name, "port") || strings.HasSuffix(name, "ports"):
		return portFor(path)
	case name == "name":
		return nameFor(path)
	}
	for _, convention := range conventions {
		if convention.name.MatchString(name) {
			return convention.value
		}
	}
	return "sample"
}
