package gitops

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	helmvalues "github.com/driftgate/driftgate/internal/source/values"
	"github.com/driftgate/driftgate/internal/unit"
)

// parameters fill an ApplicationSet's template once.
type parameters = map[string]any

// generator has the fields of the list and the git generator.
type generator struct {
	Template values `json:"template"`

	Elements     []parameters `json:"elements"`
	ElementsYAML string       `json:"elementsYaml"`

	RepoURL         string            `json:"repoURL"`
	Directories     []pathPattern     `json:"directories"`
	Files           []pathPattern     `json:"files"`
	PathParamPrefix string            `json:"pathParamPrefix"`
	Values          map[string]string `json:"values"`
}

type pathPattern struct {
	Path    string `json:"path"`
	Exclude bool   `json:"exclude"`
}

func (g generator) list(goTemplate bool) ([]parameters, error) {
	for _, element := range g.Elements {
		if key, found := notText(element); found && !goTemplate {
			return nil, fmt.Errorf("%s in its list generator is not text, which Argo CD refuses without goTemplate: quote it", key)
		}
	}
	var more []parameters
	if err := yaml.Unmarshal([]byte(g.ElementsYAML), &more); err != nil {
		return nil, fmt.Errorf("elementsYaml is not a list of maps: %s", redact(err))
	}
	return slices.Concat(g.Elements, more), nil
}

// notText finds a value that is no string, among an element's own and those under its values.
func notText(element parameters) (string, bool) {
	flat := maps.Clone(element)
	if nested, isMap := element["values"].(values); isMap {
		delete(flat, "values")
		for key, value := range nested {
			flat["values."+key] = value
		}
	}
	for _, key := range slices.Sorted(maps.Keys(flat)) {
		if _, isText := flat[key].(string); !isText || key == "values" {
			return key, true
		}
	}
	return "", false
}

func (a argo) git(g generator, manifest string, t templater) ([]parameters, error) {
	isFiles := len(g.Directories) == 0
	base, matches, err := a.match(g, manifest, isFiles)
	if err != nil {
		return nil, err
	}
	if len(matches) == 0 {
		return nil, danglingf("its git generator matches nothing in this checkout; it reads %s", unit.Redact(g.RepoURL))
	}
	var sets []parameters
	for _, match := range matches {
		contents := []parameters{{}}
		if isFiles {
			if contents, err = a.parametersIn(path.Join(base, match)); err != nil {
				return sets, err
			}
		}
		for _, content := range contents {
			p := parameters{}
			maps.Copy(p, content)
			maps.Copy(p, pathParameters(match, isFiles, g.PathParamPrefix, t.goTemplate))
			extra := values{}
			for key, text := range g.Values {
				if extra[key], err = t.render(text, p); err != nil {
					return sets, fmt.Errorf("the generator's value %s does not render: %s", key, redact(err))
				}
			}
			if len(extra) > 0 {
				p["values"] = extra
			}
			sets = append(sets, p)
		}
	}
	return sets, nil
}

// match lists the generator's folders or files, relative to base.
func (a argo) match(g generator, manifest string, isFiles bool) (base string, matches []string, err error) {
	patterns := g.Directories
	if isFiles {
		patterns = g.Files
	}
	included := map[string]bool{}
	for i, pattern := range patterns {
		if i == 0 {
			base, _ = a.baseFor(manifest, fixedPrefix(pattern.Path))
		}
		found, err := a.matchOne(path.Join(base, pattern.Path), isFiles)
		if err != nil {
			return "", nil, err
		}
		for _, name := range found {
			name = relative(name, base)
			if isIn, seen := included[name]; (isIn || !seen) && (isFiles || !strings.Contains("/"+name, "/.")) {
				included[name] = !pattern.Exclude
			}
		}
	}
	maps.DeleteFunc(included, func(_ string, isIn bool) bool { return !isIn })
	return base, slices.Sorted(maps.Keys(included)), nil
}

func (a argo) matchOne(pattern string, isFiles bool) ([]string, error) {
	if isFiles {
		// By default Argo CD gives the pattern to git ls-files, whose * crosses folders.
		return a.glob(strings.ReplaceAll(strings.ReplaceAll(pattern, "**", "*"), "*", "**"))
	}
	if _, err := path.Match(pattern, ""); err != nil {
		return nil, fmt.Errorf("%q is not a valid glob", pattern)
	}
	// For folders it uses path.Match, where even ** stays within one.
	_, dirs := a.walk(fixedPrefix(pattern), nil)
	return slices.DeleteFunc(dirs, func(dir string) bool {
		matched, _ := path.Match(pattern, dir) // The pattern is valid.
		return !matched
	}), nil
}

func (a argo) parametersIn(file string) ([]parameters, error) {
	data, err := a.read(file)
	if err != nil {
		return nil, err
	}
	if err := helmvalues.CheckAliases(data); errors.Is(err, helmvalues.ErrAliasBomb) {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	var one parameters
	err = yaml.Unmarshal(data, &one)
	if err == nil {
		return []parameters{one}, nil
	}
	var many []parameters
	if yaml.Unmarshal(data, &many) != nil {
		return nil, fmt.Errorf("%s is neither a map nor a list of maps: %s", file, redact(err))
	}
	return many, nil
}

func pathParameters(match string, isFile bool, prefix string, goTemplate bool) parameters {
	dir, fields := match, values{}
	if isFile {
		dir = path.Dir(match)
		fields["filename"], fields["filenameNormalized"] = path.Base(match), normalize(path.Base(match))
	}
	fields["basename"], fields["basenameNormalized"] = path.Base(dir), normalize(path.Base(dir))
	segments := strings.Split(dir, "/")
	p := parameters{"path": fields}
	if goTemplate {
		fields["path"], fields["segments"] = dir, segments
	} else {
		p["path"] = dir
		for key, value := range fields {
			p["path."+key] = value
		}
		for i, segment := range segments {
			p[fmt.Sprintf("path[%d]", i)] = segment
		}
	}
	if prefix != "" {
		return parameters{prefix: p}
	}
	return p
}
