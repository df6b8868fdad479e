// Package sample offers values for a chart's options that are likely to make valid objects.
package sample

import (
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/driftgate/driftgate/internal/source/coverage"
	"github.com/driftgate/driftgate/internal/source/values"
	"github.com/driftgate/driftgate/internal/source/variant/flow"
)

const (
	maxSamples = 4
	// maxDepth bounds the nesting of a sample, since types and schemas may hold themselves.
	maxDepth = 8
	// maxExample is the most JSON that an example may take. A longer one makes a command that nobody reads.
	maxExample = 600
)

// Set has the samples of one chart and its subcharts.
type Set struct {
	analysis *flow.Analysis
	defaults map[string]any
	// Base has the samples of the chart before the change, if there is one.
	Base *Set
	// ci has the contents of the ci files. The maps below it go by the ID of a path.
	ci       []any
	comments map[string][]any
	uses     map[string][]flow.Use
	children map[string][]string
	samples  map[string][]any
	schemas  map[*coverage.Chart]*jsonschema.Schema
}

// New indexes a chart. The defaults show each value's type.
func New(analysis *flow.Analysis, defaults map[string]any) *Set {
	s := &Set{
		analysis: analysis, defaults: defaults, comments: map[string][]any{}, uses: map[string][]flow.Use{},
		children: map[string][]string{}, samples: map[string][]any{}, schemas: map[*coverage.Chart]*jsonschema.Schema{},
	}
	for _, use := range analysis.Uses {
		id := use.Path.ID()
		for i := 0; len(s.uses[id]) == 0 && i < len(use.Path); i++ {
			if parent := use.Path[:i].ID(); !slices.Contains(s.children[parent], use.Path[i]) {
				s.children[parent] = append(s.children[parent], use.Path[i])
			}
		}
		s.uses[id] = append(s.uses[id], use)
	}
	for _, scope := range analysis.Scopes {
		for id, examples := range commented(string(scope.Chart.Files["values.yaml"]), scope.Path) {
			s.comments[id] = append(s.comments[id], examples...)
		}
		for _, name := range slices.Sorted(maps.Keys(scope.Chart.Files)) {
			if path.Dir(name) != "ci" {
				continue
			}
			// A file that is not values is no source of samples, and no fault here.
			if parsed, err := values.Parse(name, scope.Chart.Files[name]); err == nil {
				s.ci = append(s.ci, scope.Path.Put(nil, parsed))
			}
		}
	}
	return s
}

// For returns values for a path that are not empty, the likeliest first.
func (s *Set) For(path flow.Path) []any { return s.at(s.general(path), 0) }

// general replaces each key that the templates never name, but reach by a range or a variable, with flow.Each.
func (s *Set) general(path flow.Path) flow.Path {
	var general flow.Path
	for _, step := range path {
		if children := s.children[general.ID()]; !slices.Contains(children, step) && slices.Contains(children, flow.Each) && step != flow.EachKey {
			step = flow.Each
		}
		general = append(general, step)
	}
	return general
}

func (s *Set) at(path flow.Path, depth int) []any {
	if samples, seen := s.samples[path.ID()]; seen || depth > maxDepth {
		return samples
	}
	if _, isBool := path.In(s.defaults).(bool); isBool {
		return []any{true}
	}
	schemas := s.schemasAt(path)
	vouched, likely := s.byPlace(path)
	if len(vouched)+len(likely) == 0 && s.Base != nil && reflect.DeepEqual(path.In(s.defaults), path.In(s.Base.defaults)) {
		// The change may be what put the value in a place that Kubernetes does not know.
		vouched, likely = s.Base.byPlace(path)
	}
	built := s.built(path, schemas, depth)
	if slices.Contains(s.children[path.ID()], flow.EachKey) {
		// The keys mean something to the templates, so any valid map will not do.
		vouched, likely, built = nil, built, slices.Concat(vouched, likely)
	}
	var samples, refused []any
	for _, sample := range slices.Concat(vouched, s.examples(path), suggested(schemas), s.compared(path), likely, built) {
		sample = plain(sample)
		isSame := func(other any) bool { return reflect.DeepEqual(sample, other) }
		switch {
		case flow.Blank(sample) || sample == false || sample == int64(0) || slices.ContainsFunc(samples, isSame):
		case len(schemas) > 0 && schemas[0].Validate(sample) != nil:
			refused = append(refused, sample)
		default:
			samples = append(samples, sample)
		}
	}
	if len(samples) == 0 {
		samples = refused // They may lack only a key, which Missing will name.
	}
	if len(samples) > maxSamples {
		// The last is the plainest, and stays in case all the examples are wrong.
		samples = append(samples[:maxSamples-1], samples[len(samples)-1])
	}
	s.samples[path.ID()] = samples
	return samples
}

func isNested(value any) bool {
	kind := reflect.ValueOf(value).Kind()
	return kind == reflect.Map || kind == reflect.Slice
}

func asYAML(value any) string {
	encoded, _ := yaml.Marshal(value) // It came from JSON.
	return strings.TrimSpace(string(encoded))
}

// examples returns what the ci files and the comments of values.yaml give a path. What lands in a Secret is never
// taken from them, since a sample is shown in reports.
func (s *Set) examples(path flow.Path) []any {
	if slices.ContainsFunc(s.analysis.Uses, func(use flow.Use) bool {
		return use.Place.Kind == "Secret" && (use.Path.Within(path) || path.Within(use.Path))
	}) {
		return nil
	}
	var examples []any
	for _, file := range s.ci {
		examples = append(examples, path.In(file))
	}
	for n := len(path); n > 0; n-- {
		for _, example := range s.comments[path[:n].ID()] {
			if !s.namesSibling(path[:n], example) {
				examples = append(examples, path[n:].In(example))
			}
		}
	}
	current := path.In(s.defaults)
	examples = slices.DeleteFunc(examples, func(example any) bool {
		encoded, err := json.Marshal(example)
		isOtherType := (isNested(current) || current != nil && isNested(example)) && reflect.TypeOf(current) != reflect.TypeOf(example)
		return err != nil || len(encoded) > maxExample || flow.Blank(example) || isOtherType
	})
	return examples[:min(len(examples), maxSamples/2)]
}

// namesSibling reports whether a comment below a key is for an option beside that key, and not for the key itself.
func (s *Set) namesSibling(path flow.Path, example any) bool {
	entries, _ := example.(map[string]any)
	return slices.ContainsFunc(s.children[path[:len(path)-1].ID()], func(sibling string) bool {
		return entries[sibling] != nil && !slices.Contains(s.children[path.ID()], sibling)
	})
}

// compared returns the literals that the templates compare a value with.
func (s *Set) compared(path flow.Path) []any {
	var literals []any
	for _, use := range s.uses[path.ID()] {
		if use.Kind == flow.Compared && use.Other != "-" && use.Other != "<nil>" {
			literals = append(literals, use.Other)
		}
	}
	return literals
}
