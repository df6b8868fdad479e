package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/driftgate/driftgate/internal/source/values"
)

// Load reads and validates a file. Its error has one line for each mistake: file, line, cause and fix.
func Load(path string) (Config, error) {
	data, err := values.ReadText(path)
	if err != nil {
		return Config{}, err
	}
	c, err := parse(path, data)
	if err != nil {
		return Config{}, err
	}
	c.File, err = filepath.Abs(path)
	c.Dir = filepath.Dir(c.File)
	return c, err
}

func parse(file string, data []byte) (Config, error) {
	var c Config
	// This words syntax errors, and refuses an alias bomb before anything expands it.
	if _, err := values.Parse(file, data); err != nil {
		return c, err
	}
	r := &reader{lines: map[string]int{}}
	root, err := r.onlyDocument(data)
	if err != nil {
		return c, fmt.Errorf("%s: %w", file, err)
	}
	if root != nil {
		tree := r.mapping(root, reflect.TypeOf(c), "")
		if version, _ := tree["version"].(int); version > formatVersion {
			return c, fmt.Errorf("%s:%d: version %d is newer than this driftgate reads (%d): upgrade driftgate", file, r.lines["version"], version, formatVersion)
		}
		text, err := json.Marshal(tree)
		if err == nil {
			err = json.Unmarshal(text, &c)
		}
		if err != nil {
			return c, fmt.Errorf("%s: %w", file, err)
		}
	}
	if len(r.mistakes) == 0 {
		r.validate(c)
	}
	return c, r.err(file)
}

func (r *reader) onlyDocument(data []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, err
		case len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode:
		case root != nil:
			r.at(document.Line, "a second document starts here: remove the ---")
		default:
			root = document.Content[0]
		}
	}
}

type mistake struct {
	line int
	text string
}

func (r *reader) err(file string) error {
	const shown = 20
	slices.SortFunc(r.mistakes, func(a, b mistake) int { return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.text, b.text)) })
	var errs []error
	for _, m := range r.mistakes[:min(len(r.mistakes), shown)] {
		errs = append(errs, fmt.Errorf("%s:%d: %s", file, m.line, m.text))
	}
	if more := len(r.mistakes) - shown; more > 0 {
		errs = append(errs, fmt.Errorf("%s: and %d more", file, more))
	}
	return errors.Join(errs...)
}
