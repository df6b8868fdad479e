package gitops

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"
)

const (
	maxRendered   = 1 << 20
	maxRenderTime = 5 * time.Second
)

var (
	placeholder       = regexp.MustCompile(`\{\{[^{}]*\}\}`)
	notInDNSName      = regexp.MustCompile(`[^-a-z0-9.]`)
	missingFunction   = regexp.MustCompile(`function "(\w+)" not defined`)
	templateOptions   = []string{"missingkey=default", "missingkey=invalid", "missingkey=zero", "missingkey=error"}
	templateFunctions = argoFunctions()
)

// templater renders an ApplicationSet's template, string by string as Argo CD does.
type templater struct {
	goTemplate bool
	options    []string
}

func argoFunctions() template.FuncMap {
	functions := sprig.HermeticTxtFuncMap()
	// These can fill the memory in one call, and this is not a worker process.
	for _, name := range []string{"until", "untilStep", "seq", "repeat"} {
		delete(functions, name)
	}
	functions["normalize"] = normalize
	functions["toYaml"] = func(value any) (string, error) {
		data, err := yaml.Marshal(value)
		return strings.TrimSuffix(string(data), "\n"), err
	}
	functions["fromYaml"] = fromYAML[values]
	functions["fromYamlArray"] = fromYAML[[]any]
	return functions
}

func fromYAML[T any](text string) (T, error) {
	var parsed T
	err := yaml.Unmarshal([]byte(text), &parsed)
	return parsed, err
}

func normalize(name string) string {
	const limit = 253
	name = notInDNSName.ReplaceAllString(strings.ToLower(name), "-")
	return strings.Trim(name[:min(len(name), limit)], "-.")
}

func (t templater) renderTree(tree any, p parameters) (any, error) {
	var err error
	switch tree := tree.(type) {
	case string:
		return t.render(tree, p)
	case []any:
		rendered := make([]any, len(tree))
		for i, item := range tree {
			if rendered[i], err = t.renderTree(item, p); err != nil {
				return nil, err
			}
		}
		return rendered, nil
	case values:
		rendered := values{}
		for key, item := range tree {
			if key, err = t.render(key, p); err != nil {
				return nil, err
			}
			if rendered[key], err = t.renderTree(item, p); err != nil {
				return nil, err
			}
		}
		return rendered, nil
	}
	return tree, nil
}

func (t templater) render(text string, p parameters) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	if t.goTemplate {
		return t.execute(text, p)
	}
	flat := flatten(p)
	return placeholder.ReplaceAllStringFunc(text, func(tag string) string {
		if value, ok := flat[strings.TrimSpace(strings.Trim(tag, "{}"))]; ok {
			return value
		}
		return tag
	}), nil
}

func (t templater) execute(text string, p parameters) (string, error) {
	for _, option := range t.options {
		if !slices.Contains(templateOptions, option) {
			return "", fmt.Errorf("goTemplateOptions takes only %s", strings.Join(templateOptions, ", "))
		}
	}
	parsed, err := template.New("").Funcs(templateFunctions).Option(t.options...).Parse(text)
	if err != nil {
		if match := missingFunction.FindStringSubmatch(err.Error()); match != nil {
			return "", unsupportedf("its template calls %s, which driftgate does not offer", match[1])
		}
		return "", err
	}
	// A template cannot be cancelled, only left behind.
	var out limitedText
	done := make(chan error, 1)
	go func() { done <- parsed.Execute(&out, p) }()
	select {
	case err := <-done:
		return out.String(), err
	case <-time.After(maxRenderTime):
		return "", fmt.Errorf("it takes over %s", maxRenderTime)
	}
}

type limitedText struct{ strings.Builder }

func (l *limitedText) Write(data []byte) (int, error) {
	if l.Len()+len(data) > maxRendered {
		return 0, errors.New("it gives over 1 MiB of text")
	}
	return l.Builder.Write(data)
}
