package gitops

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dario.cat/mergo"

	"github.com/driftgate/driftgate/internal/expand"
)

// child runs a generator of a matrix or a merge.
func (e *expansion) child(entry values, depth int) ([]parameters, error) {
	g, err := parseGenerator(entry)
	if err != nil {
		return nil, err
	}
	kinds := g.kinds()
	if len(kinds) > 1 {
		return nil, fmt.Errorf("%s share one item of a list of generators: give each its own", strings.Join(kinds, " and "))
	}
	return e.run(g, kinds[0], depth)
}

func (e *expansion) matrix(spec generatorSpec, depth int) ([]parameters, error) {
	if len(spec.Generators) != 2 {
		return nil, fmt.Errorf("a matrix takes two generators, and this has %d", len(spec.Generators))
	}
	rows, err := e.child(spec.Generators[0], depth)
	if err != nil {
		return nil, err
	}
	seconds, err := e.interpolate(spec.Generators[1], rows)
	if err != nil {
		return nil, err
	}
	var sets []parameters
	for i, row := range rows {
		columns, err := e.child(seconds[i], depth)
		if err != nil {
			return nil, err
		}
		if len(sets)+len(columns) > maxInputs {
			return nil, errTooManyInputs
		}
		for _, column := range columns {
			p, err := e.combine(row, column)
			if err != nil {
				return nil, err
			}
			sets = append(sets, p)
		}
	}
	return sets, nil
}

// interpolate fills a matrix's second generator with each row, except for its post selector.
// A text in a generator's values that needs more than the row is left for that generator.
func (e *expansion) interpolate(entry values, rows []parameters) ([]values, error) {
	texts := keysAndTexts(entry)
	fillings, err := e.fill(texts, rows)
	if err != nil {
		return nil, err
	}
	strict := e.templater
	strict.options = []string{"missingkey=error"}
	strictFillings, err := strict.fill(texts, rows)
	if err != nil {
		return nil, err
	}
	entries := make([]values, len(rows))
	for i, row := range rows {
		tree, err := mapTexts(entry, nil, func(path []string, text string) (string, error) {
			where := "the matrix's second generator, at " + strings.Join(path, ".") + ","
			switch {
			case len(row) == 0 || len(path) > 0 && path[0] == "selector" || isGeneratorValue(path) && strictFillings[i][text].MissingKey:
				return text, nil
			case isGeneratorValue(path):
				return e.text(strictFillings[i], where, text)
			}
			return e.text(fillings[i], where, text)
		})
		if err != nil {
			return nil, err
		}
		entries[i] = tree.(values)
	}
	return entries, nil
}

// isGeneratorValue is true of KIND.values.KEY, also within matrix.generators or merge.generators.
func isGeneratorValue(path []string) bool {
	if len(path) > 2 && path[1] == "generators" {
		path = path[2:]
	}
	return len(path) == 3 && path[1] == "values"
}

// combine lets the first generator's parameters win. Without goTemplate, the two must agree.
func (e *expansion) combine(row, column parameters) (parameters, error) {
	if e.isGoTemplate() {
		p := expand.Input(column).Clone()
		return p, mergeParameters(p, row)
	}
	p := parameters{}
	for key, value := range row {
		p[key] = fmt.Sprint(value)
	}
	for _, key := range slices.Sorted(maps.Keys(column)) {
		text := fmt.Sprint(column[key])
		if p[key] != nil && p[key] != text {
			return nil, fmt.Errorf("the matrix's generators give different values for %s: rename one, or set pathParamPrefix", key)
		}
		p[key] = text
	}
	return p, nil
}

func mergeParameters(into, over parameters) error {
	if err := mergo.Merge(&into, expand.Input(over).Clone(), mergo.WithOverride); err != nil {
		return fmt.Errorf("the parameters of two generators cannot be merged: %s", redact(err))
	}
	return nil
}

func (e *expansion) merge(spec generatorSpec, depth int) ([]parameters, error) {
	if len(spec.Generators) < 2 || len(spec.MergeKeys) == 0 {
		return nil, errors.New("a merge takes two or more generators, and one or more mergeKeys")
	}
	sets, err := e.child(spec.Generators[0], depth)
	if err != nil {
		return nil, err
	}
	base, err := byMergeKeys(sets, spec.MergeKeys)
	if err != nil {
		return nil, err
	}
	for _, entry := range spec.Generators[1:] {
		// An override that selects no cluster takes no Application away.
		gap := e.gap
		overrides, err := e.child(entry, depth)
		e.gap = gap
		if err != nil {
			return nil, err
		}
		keyed, err := byMergeKeys(overrides, spec.MergeKeys)
		if err != nil {
			return nil, err
		}
		for key, override := range keyed {
			switch {
			case len(base[key]) == 0:
			case e.isGoTemplate():
				err = errors.Join(err, mergeParameters(base[key], override))
			default:
				maps.Copy(base[key], override)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return sets, nil
}

// byMergeKeys looks a key up as it is written, so one with a dot finds nothing in a Go template's parameters.
func byMergeKeys(sets []parameters, keys []string) (map[string]parameters, error) {
	keyed := map[string]parameters{}
	for _, p := range sets {
		var identity []any
		for _, key := range keys {
			identity = append(identity, p[key])
		}
		data, _ := json.Marshal(identity) // It came from JSON.
		if _, isTaken := keyed[string(data)]; isTaken {
			return nil, fmt.Errorf("a generator of its merge gives two sets of parameters with the same %s: choose mergeKeys that tell them apart", strings.Join(keys, " and "))
		}
		keyed[string(data)] = p
	}
	return keyed, nil
}
