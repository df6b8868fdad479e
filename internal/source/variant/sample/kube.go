package sample

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/driftgate/driftgate/internal/source/variant/flow"
)

//go:embed kube.yaml
var kubeYAML []byte

// known holds each sample as JSON, with its $name and $port still in it.
var known = sync.OnceValue(func() map[string][]json.RawMessage {
	var table map[string][]json.RawMessage
	if err := yaml.UnmarshalStrict(kubeYAML, &table); err != nil {
		panic(err) // The file is ours, and a test reads it.
	}
	return table
})

const maxName = 32

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// nameFor is a DNS label that says which value it is for.
func nameFor(path flow.Path) string {
	keys := slices.DeleteFunc(slices.Clone(path), func(step string) bool { return step == flow.Each || step == flow.EachKey })
	name := notInName.ReplaceAllString(strings.ToLower(strings.Join(keys, "-")), "-")
	for len(name) > maxName && strings.Contains(name, "-") {
		_, name, _ = strings.Cut(name, "-")
	}
	return cmp.Or(strings.TrimLeft(strings.Trim(name[:min(len(name), maxName)], "-"), "0123456789-"), "sample")
}

func portFor(path flow.Path) int64 { return 8000 + int64(crc32.ChecksumIEEE([]byte(path.ID()))%1000) }

// curated returns the table's samples for a field that fit its type.
func curated(f field, path flow.Path) []any {
	name, port := nameFor(path), portFor(path)
	expand := strings.NewReplacer(`"$port"`, fmt.Sprint(port), "$port", fmt.Sprint(port), `"$nodePort"`, fmt.Sprint(port+23000),
		"$name", name, "$NAME", strings.ToUpper(strings.ReplaceAll(name, "-", "_")))
	for _, key := range []string{f.owner + "." + f.name, f.Name(), f.name} {
		var samples []any
		for _, entry := range known()[key] {
			encoded := []byte(expand.Replace(string(entry)))
			var sample any
			if decodes(encoded, f.Type) && kjson.UnmarshalCaseSensitivePreserveInts(encoded, &sample) == nil {
				samples = append(samples, sample)
			}
		}
		if len(samples) > 0 {
			return samples
		}
	}
	return nil
}

func decodes(encoded []byte, t reflect.Type) bool {
	unknownFields, err := kjson.UnmarshalStrict(encoded, reflect.New(t).Interface())
	return err == nil && len(unknownFields) == 0
}

// typed returns values for a field, and whether the table vouches for them.
func typed(f field, path flow.Path, depth int) (samples []any, isCurated bool) {
	samples = curated(f, path)
	if len(samples) > 0 || depth > maxDepth {
		return samples, true
	}
	switch {
	case f.Name() == "IntOrString":
		return []any{int64(1)}, true
	case f.Kind() == reflect.Bool:
		return []any{true}, true
	case f.Kind() == reflect.Int32 || f.Kind() == reflect.Int64:
		return []any{int64(1), int64(2)}, false
	case f.Kind() == reflect.String && f.name == "name":
		return []any{nameFor(path)}, false
	case f.Kind() == reflect.String:
		return []any{"sample"}, false
	case f.Kind() == reflect.Slice && f.Elem().Kind() == reflect.Uint8:
		return []any{"c2FtcGxl"}, true
	case f.Kind() == reflect.Slice || f.Kind() == reflect.Map:
		items, isCurated := typed(f.item(), path, depth+1)
		for _, item := range items {
			if f.Kind() == reflect.Slice {
				samples = append(samples, []any{item})
			} else {
				samples = append(samples, map[string]any{nameFor(path): item})
			}
		}
		return samples, isCurated || f.Kind() == reflect.Map
	case f.Kind() == reflect.Struct:
		return []any{typedStruct(f, path, depth)}, false
	}
	return nil, false
}

// typedStruct has the required fields, or the first if none is.
func typedStruct(f field, path flow.Path, depth int) map[string]any {
	fields := fieldsOf(f.Type)
	if required := slices.DeleteFunc(slices.Clone(fields), func(f field) bool { return !f.required }); len(required) > 0 {
		fields = required
	} else {
		fields = fields[:min(1, len(fields))]
	}
	sample := map[string]any{}
	for _, inner := range fields {
		if values, _ := typed(inner, path, depth+1); len(values) > 0 {
			sample[inner.name] = values[0]
		}
	}
	return sample
}
