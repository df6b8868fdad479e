package charts

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/driftgate/driftgate/internal/source/values"
	"github.com/driftgate/driftgate/internal/unit"
)

// schemaURL is where Helm places a chart's schema, so relative references resolve to files.
const schemaURL = "file:///" + schemaFile

var standardDraft = regexp.MustCompile(`^https?://json-schema\.org/(draft-0[467]/|draft/(2019-09|2020-12)/)?schema#?$`)

// sealSchemas leaves no schema that would make Helm read a file or a URL. A mirrored URL is embedded.
func (s *Store) sealSchemas(ctx context.Context, b *bundle) error {
	if schema := b.files[schemaFile]; len(schema) > 0 {
		sealed, err := s.seal(ctx, schema)
		if err != nil {
			return fmt.Errorf("%s of chart %s: %w", schemaFile, b.metadata.Name, err)
		}
		b.files[schemaFile] = sealed
	}
	for _, subchart := range b.subcharts {
		if err := s.sealSchemas(ctx, subchart); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) seal(ctx context.Context, schema []byte) ([]byte, error) {
	// A schema that is no JSON object refers to nothing; the install says what is wrong with it.
	parsed, _ := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	root, isObject := parsed.(map[string]any)
	if !isObject || !mayReferOut(root) {
		return schema, nil
	}
	mirrored := &schemaLoader{fetch: func(url string) (map[string]any, error) { return s.mirroredSchema(ctx, url) }}
	if err := mirrored.compile(root); err != nil || len(mirrored.loaded) == 0 {
		return schema, err
	}
	embed(root, mirrored.loaded)
	offline := &schemaLoader{fetch: func(url string) (map[string]any, error) {
		return nil, unit.Invalidf("%s cannot be embedded; copy its definitions into the schema", unit.Redact(url))
	}}
	if err := offline.compile(root); err != nil {
		return nil, err
	}
	return json.Marshal(root)
}

// mayReferOut spares most schemas a compilation, which alone can tell where a reference leads.
func mayReferOut(node any) bool {
	switch node := node.(type) {
	case []any:
		return slices.ContainsFunc(node, mayReferOut)
	case map[string]any:
		for key, child := range node {
			text, isText := child.(string)
			isRef := key == "$ref" || key == "$dynamicRef" || key == "$recursiveRef"
			if isText && (isRef && !strings.HasPrefix(text, "#") || key == "$schema" && !standardDraft.MatchString(text)) || mayReferOut(child) {
				return true
			}
		}
	}
	return false
}

func (s *Store) mirroredSchema(ctx context.Context, url string) (map[string]any, error) {
	if !isWebURL(url) {
		return nil, unit.Invalidf("it refers to the file %q, which a chart may not read; copy its definitions into the schema", strings.TrimPrefix(url, "file://"))
	}
	address, mirrored := s.mirrors.apply(url)
	if !mirrored {
		return nil, unit.Invalidf("it refers to %s, which a chart may not fetch; copy its definitions into the schema, or allow the URL under mirrors in .driftgate.yaml (it may map to itself)", unit.Redact(url))
	}
	file, err := s.keep(ctx, address, func() ([]byte, error) { return s.web.get(ctx, address, address, maxDocumentSize) })
	if err != nil {
		return nil, err
	}
	data, err := values.ReadText(file)
	if err != nil {
		return nil, err
	}
	parsed, _ := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if object, isObject := parsed.(map[string]any); isObject {
		return object, nil
	}
	return nil, fmt.Errorf("%s is not a JSON schema", unit.Redact(address))
}

// embed makes each document a resource of root, known by its URL.
func embed(root map[string]any, documents map[string]map[string]any) {
	definitions, _ := root["definitions"].(map[string]any)
	if definitions == nil {
		definitions = map[string]any{}
		root["definitions"] = definitions
	}
	for i, url := range slices.Sorted(maps.Keys(documents)) {
		document := documents[url]
		document["$id"], document["id"] = url, url // Draft 4 spells it without the dollar.
		definitions[fmt.Sprintf("driftgate-embedded-%d", i)] = document
	}
}

// schemaLoader stands where Helm has its file and HTTP loaders.
type schemaLoader struct {
	fetch  func(url string) (map[string]any, error)
	loaded map[string]map[string]any
	// refusal is kept because the compiler does not wrap it.
	refusal error
}

func (l *schemaLoader) Load(url string) (any, error) {
	if strings.HasPrefix(url, "urn:") {
		return true, nil // As in Helm, which loads nothing for a URN.
	}
	if len(l.loaded) == maxSchemaRefs {
		l.refusal = unit.Invalidf("it refers to more than the limit of %d other schemas", maxSchemaRefs)
	} else {
		l.loaded[url], l.refusal = l.fetch(url)
	}
	return l.loaded[url], l.refusal
}

func (l *schemaLoader) compile(root map[string]any) error {
	l.loaded = map[string]map[string]any{}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(l)
	err := compiler.AddResource(schemaURL, root)
	if err == nil {
		_, err = compiler.Compile(schemaURL)
	}
	if l.refusal != nil {
		return l.refusal
	}
	return unit.Invalid(err)
}
