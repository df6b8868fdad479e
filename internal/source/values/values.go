// Package values reads Helm values as Helm does, with errors that never repeat a value.
package values

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"sigs.k8s.io/yaml"

	"github.com/driftgate/driftgate/internal/source/confine"
	"github.com/driftgate/driftgate/internal/unit"
)

// maxSize bounds a YAML file, both as written and with its aliases expanded.
const maxSize = 16 << 20

// ReadText returns a text file of bounded size as UTF-8, whichever byte order mark it starts with.
func ReadText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, readError(path, err)
	}
	defer func() { _ = file.Close() }()
	return decodeText(path, file)
}

// ReadConfined is ReadText for a path that untrusted input names, and that must stay within root.
func ReadConfined(root, path string) ([]byte, error) {
	data, err := confine.Root(root).Read(path, maxSize)
	if err != nil {
		return nil, err
	}
	return decodeText(confine.Display(path), bytes.NewReader(data))
}

func decodeText(name string, from io.Reader) ([]byte, error) {
	text := transform.NewReader(from, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(text, maxSize+1))
	if err != nil {
		return nil, readError(name, err)
	}
	if len(data) > maxSize {
		return nil, unit.Invalidf("%s is larger than the limit of %d MiB", name, maxSize>>20)
	}
	return data, nil
}

func readError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot read %s: %w", path, err)
}

// Parse reads values as Helm 4 does: several documents are merged in order, and no text gives an empty map. Errors call it name.
func Parse(name string, data []byte) (map[string]any, error) {
	if err := checkMappings(data); err != nil {
		return nil, unit.Invalidf("%s: %w", name, err)
	}
	parsed, err := loader.LoadValues(bytes.NewReader(data))
	if err != nil {
		return nil, unit.Invalidf("%s: %w", name, explain(err, data))
	}
	return parsed, nil
}

// ParseFirst reads only the first document, as Helm 3 does with any values file, and Flux with valuesFiles.
func ParseFirst(name string, data []byte) (map[string]any, error) {
	if err := CheckAliases(data); errors.Is(err, ErrAliasBomb) {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	parsed := map[string]any{}
	if err := yaml.Unmarshal(data, &parsed); err != nil {
		return nil, unit.Invalidf("%s: %w", name, cmp.Or(checkMappings(data), explain(err, data)))
	}
	return parsed, nil
}

// Merge lays each layer over those before it, as repeated -f flags do.
func Merge(layers ...map[string]any) map[string]any {
	merged := map[string]any{}
	for _, layer := range layers {
		merged = loader.MergeMaps(merged, layer)
	}
	return merged
}
