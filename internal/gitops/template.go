package gitops

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/expand"
	"github.com/driftgate/driftgate/internal/unit"
)

// parameters fill a template once.
type parameters = map[string]any

// templater runs the templates of one ApplicationSet or ResourceSet.
type templater struct {
	index   *index
	dialect expand.Dialect
	options []string
	set     object
}

// filling is what each text gave with one input.
type filling map[string]expand.Filled

// fill runs all the texts with all the inputs in one request.
func (t templater) fill(texts []string, inputs []parameters) ([]filling, error) {
	fillings := make([]filling, len(inputs))
	batch := expand.Batch{Dialect: t.dialect, Options: t.options, Texts: slices.DeleteFunc(slices.Clone(texts), t.isLiteral)}
	if len(batch.Texts) == 0 || len(inputs) == 0 {
		return fillings, nil
	}
	slices.Sort(batch.Texts)
	batch.Texts = slices.Compact(batch.Texts)
	for _, input := range inputs {
		batch.Inputs = append(batch.Inputs, input)
	}
	results, err := t.index.renderer().Templates(t.index.ctx, batch)
	if errors.Is(err, unit.ErrInvalid) {
		return nil, err
	}
	if err != nil {
		return nil, t.index.noting(fmt.Errorf("the templates of %s in %s: %w", t.set, t.set.file, err))
	}
	for i, result := range results {
		fillings[i] = make(filling, len(result))
		for j, filled := range result {
			fillings[i][batch.Texts[j]] = filled
		}
	}
	return fillings, nil
}

func (t templater) isLiteral(text string) bool {
	if t.dialect == expand.FluxOperator {
		return !strings.Contains(text, "<<")
	}
	return !strings.Contains(text, "{{")
}

var (
	templatePosition = regexp.MustCompile(`^template: :[\d:]+ (executing "" )?`)
	missingFunction  = regexp.MustCompile(`function "(\w+)" not defined`)
)

// text is what one of the texts became. One that was not run stays as it is.
func (t templater) text(f filling, where, text string) (string, error) {
	filled, wasRun := f[text]
	switch {
	case !wasRun:
		return text, nil
	case filled.Varying != "":
		return "", unsupportedf("%s calls %s, which gives another result each time", where, filled.Varying)
	case filled.Failure == "":
		return filled.Text, nil
	}
	cause := missingFunction.ReplaceAllString(templatePosition.ReplaceAllString(filled.Failure, ""), "there is no function $1")
	for _, secret := range t.set.secrets {
		if secret != "" {
			cause = strings.ReplaceAll(cause, secret, "…")
		}
	}
	return "", fmt.Errorf("%s does not render: %s", where, redact(errors.New(cause)))
}

// mapTexts copies a tree with each key and string changed. Like Argo CD's templating, it drops the keys that hold null.
func mapTexts(tree any, path []string, change func(path []string, text string) (string, error)) (any, error) {
	switch tree := tree.(type) {
	case string:
		return change(path, tree)
	case []any:
		items := make([]any, len(tree))
		for i, item := range tree {
			var err error
			items[i], err = mapTexts(item, path, change)
			if err != nil {
				return nil, err
			}
		}
		return items, nil
	case values:
		fields := make(values, len(tree))
		for _, key := range slices.Sorted(maps.Keys(tree)) {
			if tree[key] == nil {
				continue
			}
			name, err := change(path, key)
			if err == nil {
				fields[name], err = mapTexts(tree[key], append(path, key), change)
			}
			if err != nil {
				return nil, err
			}
		}
		return fields, nil
	}
	return tree, nil
}

func keysAndTexts(tree values) []string {
	var texts []string
	_, _ = mapTexts(tree, nil, func(_ []string, text string) (string, error) { // The function returns no error.
		texts = append(texts, text)
		return text, nil
	})
	return texts
}

// maxInputs is the Flux Operator's limit on permutations. Argo CD has none, and a matrix can outgrow the memory.
const maxInputs = 10000

var errTooManyInputs = unit.Invalidf("it combines over %d sets of parameters: split it", maxInputs)
