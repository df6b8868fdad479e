package object

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// Manifest is an object as a chart states it.
type Manifest struct {
	*unstructured.Unstructured
	// Source is the template that made it, as Helm names it: chart/templates/file.yaml.
	Source string
	// Plain says that no chart made it. Source is then its own file.
	Plain bool
}

// Ref returns the manifest's Ref.
func (m Manifest) Ref() Ref { return RefOf(m.Unstructured) }

// FromCRDFolder reports whether it comes from a chart's crds/ folder, which has its own life cycle.
func (m Manifest) FromCRDFolder() bool { return !m.Plain && crdFolder.MatchString(m.Source) }

var (
	sourceComment = regexp.MustCompile(`(?m)^# Source: (.+)$`)
	crdFolder     = regexp.MustCompile(`^[^/]+/(charts/[^/]+/)*crds/`)
)

// Parse reads YAML documents. Each takes the last "# Source:" comment seen, or else source.
func Parse(text, source string) ([]Manifest, error) {
	var manifests []Manifest
	reader := yaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text)))
	for {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return manifests, nil
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source, err)
		}
		if match := sourceComment.FindSubmatch(document); match != nil {
			source = strings.TrimSpace(string(match[1]))
		}
		var content map[string]any
		if err := yaml.Unmarshal(document, &content); err != nil {
			return nil, fmt.Errorf("%s: %w", source, err)
		}
		manifests, err = appendFlat(manifests, content, source)
		if err != nil {
			return nil, err
		}
	}
}

func appendFlat(manifests []Manifest, content map[string]any, source string) ([]Manifest, error) {
	if len(content) == 0 {
		return manifests, nil
	}
	obj := &unstructured.Unstructured{Object: content}
	if obj.GetKind() == "" || obj.GetAPIVersion() == "" {
		return nil, fmt.Errorf("%s: a document has no apiVersion or no kind", source)
	}
	if _, hasItems := content["items"]; !hasItems || !strings.HasSuffix(obj.GetKind(), "List") {
		return append(manifests, Manifest{Unstructured: obj, Source: source}), nil
	}
	for _, item := range Items(content, "items") {
		var err error
		manifests, err = appendFlat(manifests, item, source)
		if err != nil {
			return nil, err
		}
	}
	return manifests, nil
}

// Items returns the maps in the list at a path, without copying them.
func Items(content map[string]any, path ...string) []map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(content, path...)
	list, _ := value.([]any)
	var items []map[string]any
	for _, entry := range list {
		if item, ok := entry.(map[string]any); ok {
			items = append(items, item)
		}
	}
	return items
}

// Map returns the map at a path, without copying it; nil if there is none.
func Map(content map[string]any, path ...string) map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(content, path...)
	found, _ := value.(map[string]any)
	return found
}

// Text returns the string at a path; empty if there is none.
func Text(content map[string]any, path ...string) string {
	text, _, _ := unstructured.NestedString(content, path...)
	return text
}

// Annotation returns one annotation. Unlike GetAnnotations it copes with a null beside it.
func Annotation(obj *unstructured.Unstructured, key string) string {
	if obj == nil {
		return ""
	}
	return Text(obj.Object, "metadata", "annotations", key)
}

// SetMetadata sets one entry of "labels" or "annotations", and keeps the others as they are.
func SetMetadata(obj *unstructured.Unstructured, section, key, value string) {
	metadata := Map(obj.Object, "metadata")
	if metadata == nil {
		metadata = map[string]any{}
		obj.Object["metadata"] = metadata
	}
	entries := Map(metadata, section)
	if entries == nil {
		entries = map[string]any{}
		metadata[section] = entries
	}
	entries[key] = value
}

// Objects returns the manifests' objects, without copying them.
func Objects(manifests []Manifest) []*unstructured.Unstructured {
	objects := make([]*unstructured.Unstructured, len(manifests))
	for i, manifest := range manifests {
		objects[i] = manifest.Unstructured
	}
	return objects
}

// SetOf returns the manifests' objects by their refs, without copying them.
func SetOf(manifests []Manifest) Set {
	set := make(Set, len(manifests))
	for _, manifest := range manifests {
		set[manifest.Ref()] = manifest.Unstructured
	}
	return set
}

// Present reports whether a live object exists and is not on its way out.
func Present(live *unstructured.Unstructured) bool {
	return live != nil && live.GetDeletionTimestamp() == nil
}
