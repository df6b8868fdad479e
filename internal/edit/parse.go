package edit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	yamlv3 "go.yaml.in/yaml/v3"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// Parse reads an --edits file: a JSON or YAML list of edits. name is for error messages.
func Parse(name string, data []byte) ([]Edit, error) {
	edits, err := parse(bytes.TrimPrefix(data, []byte("\ufeff")))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return edits, nil
}

func parse(data []byte) ([]Edit, error) {
	data, err := toJSON(data)
	if err != nil {
		return nil, fmt.Errorf("not a JSON or YAML list: %w", err)
	}
	var entries []json.RawMessage
	if json.Unmarshal(data, &entries) != nil {
		return nil, errors.New("the top level must be a list of edits, each with an id, an object and a patch")
	}
	if len(entries) == 0 {
		return nil, errors.New("it lists no edits: add one, or leave the file out to use the catalogue")
	}
	edits := make([]Edit, len(entries))
	seen := map[[2]string]int{}
	for i, entry := range entries {
		edits[i], err = parseEntry(entry)
		if err != nil {
			return nil, fmt.Errorf("entry %d: %w", i+1, err)
		}
		key := [2]string{edits[i].ID, edits[i].Object}
		if first, repeated := seen[key]; repeated {
			return nil, fmt.Errorf("entries %d and %d are both %q on %q: give one another id", first, i+1, key[0], key[1])
		}
		seen[key] = i + 1
	}
	return edits, nil
}

func parseEntry(entry json.RawMessage) (Edit, error) {
	var e Edit
	strict, err := strictjson.UnmarshalStrict(entry, &e)
	if err != nil {
		return e, fmt.Errorf("%w (id, object and manager are strings, patch is a list of steps, delete is true or false)", err)
	}
	if len(strict) > 0 {
		return e, fmt.Errorf("%w (an edit has id, object, patch, manager, subresource and delete; a step has op, path, from and value)", strict[0])
	}
	return e, e.Validate()
}

// toJSON leaves JSON alone, because YAML 1.1 does not know all of its escapes.
func toJSON(data []byte) ([]byte, error) {
	if json.Valid(data) {
		return data, nil
	}
	// The conversion would silently drop every document but the first.
	documents := yamlv3.NewDecoder(bytes.NewReader(data))
	for count := 0; ; count++ {
		var document yamlv3.Node
		err := documents.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return yaml.YAMLToJSONStrict(data)
		case err != nil:
			return nil, err
		case count > 0 && document.Content[0].Tag != "!!null":
			return nil, fmt.Errorf("line %d starts a second document: put all edits in one list", document.Line)
		}
	}
}
