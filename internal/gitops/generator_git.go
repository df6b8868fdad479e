package gitops

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/driftgate/driftgate/internal/expand"
	helmvalues "github.com/driftgate/driftgate/internal/source/values"
	"github.com/driftgate/driftgate/internal/unit"
)

type pathPattern struct {
	Path    string `json:"path"`
	Exclude bool   `json:"exclude"`
}

type globQuery struct {
	pattern string
	isFiles bool
}

func (e *expansion) git(spec generatorSpec) ([]parameters, error) {
	patterns, isFiles := spec.Directories, len(spec.Directories) == 0
	if isFiles {
		patterns = spec.Files
	}
	if len(patterns) == 0 {
		return nil, errors.New("its git generator has neither directories nor files")
	}
	base, matches, err := e.match(patterns, isFiles)
	if err != nil {
		return nil, err
	}
	e.matched[spec.RepoURL] = e.matched[spec.RepoURL] || len(matches) > 0
	var sets []parameters
	for _, match := range matches {
		contents := []parameters{{}}
		if isFiles {
			contents, err = e.argo.parametersIn(path.Join(base, match))
			if err != nil {
				return nil, err
			}
		}
		for _, content := range contents {
			p := pathParameters(match, isFiles, spec.PathParamPrefix, e.isGoTemplate())
			sets = append(sets, e.withContent(content, p))
		}
	}
	return sets, e.addValues(spec.Values, sets)
}

func (e *expansion) withContent(content, place parameters) parameters {
	p := parameters{}
	if e.isGoTemplate() {
		maps.Copy(p, content)
	} else {
		for key, text := range flatten(content) {
			p[key] = text
		}
	}
	maps.Copy(p, place)
	return p
}

// checkRepositories takes a git generator that matches nothing at its word only
// if there are Applications all the same, and its repository is known to be this one.
func (e *expansion) checkRepositories(sets []parameters) error {
	for _, url := range slices.Sorted(maps.Keys(e.matched)) {
		if !e.matched[url] && (len(sets) == 0 || !e.argo.own[repositoryKey(url)] && !e.deploysFrom(url)) {
			e.unmatched = len(sets) == 0
			return danglingf("its git generator matches nothing in this checkout; it reads %s", unit.Redact(url))
		}
	}
	return nil
}

// deploysFrom reports whether the set's template names a folder of this checkout in a repository.
func (e *expansion) deploysFrom(url string) bool {
	set, _ := decode[struct { // A template that does not decode names none.
		Spec struct {
			Template application `json:"template"`
		} `json:"spec"`
	}](e.set)
	return slices.ContainsFunc(set.Spec.Template.sources(), func(s argoSource) bool {
		dir := path.Join(".", fixedPrefix(s.Path))
		_, isHere := e.argo.baseFor(e.set.file, dir)
		return isHere && dir != "." && repositoryKey(s.RepoURL) == repositoryKey(url)
	})
}

// match lists the generator's folders or files, relative to base.
func (e *expansion) match(patterns []pathPattern, isFiles bool) (base string, matches []string, err error) {
	first := max(slices.IndexFunc(patterns, func(p pathPattern) bool { return !p.Exclude }), 0)
	base, _ = e.argo.baseFor(e.set.file, fixedPrefix(patterns[first].Path))
	included := map[string]bool{}
	for _, pattern := range patterns {
		query := globQuery{path.Join(base, pattern.Path), isFiles}
		if _, isKnown := e.globbed[query]; !isKnown {
			e.globbed[query], err = e.argo.matchOne(query)
			if err != nil {
				return "", nil, err
			}
		}
		for _, name := range e.globbed[query] {
			name = relative(name, base)
			isIn, seen := included[name]
			if (isIn || !seen) && (isFiles || !strings.Contains("/"+name, "/.")) {
				included[name] = !pattern.Exclude
			}
		}
	}
	maps.DeleteFunc(included, func(_ string, isIn bool) bool { return !isIn })
	return base, slices.Sorted(maps.Keys(included)), nil
}

func (a argo) matchOne(query globQuery) ([]string, error) {
	if query.isFiles {
		// By default Argo CD gives the pattern to git ls-files, whose * crosses folders.
		return a.glob(strings.ReplaceAll(strings.ReplaceAll(query.pattern, "**", "*"), "*", "**"))
	}
	if _, err := path.Match(query.pattern, ""); err != nil {
		return nil, fmt.Errorf("%q is not a valid glob", query.pattern)
	}
	// For folders it uses path.Match, where even ** stays within one.
	_, dirs := a.walk(fixedPrefix(query.pattern), nil)
	return slices.DeleteFunc(dirs, func(dir string) bool {
		matched, _ := path.Match(query.pattern, dir) // The pattern is valid.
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
		fields["filename"], fields["filenameNormalized"] = path.Base(match), expand.Normalize(path.Base(match))
	}
	fields["basename"], fields["basenameNormalized"] = path.Base(dir), expand.Normalize(path.Base(dir))
	segments := strings.Split(dir, "/")
	if goTemplate {
		fields["path"], fields["segments"] = dir, segments
		if prefix != "" {
			return parameters{prefix: parameters{"path": fields}}
		}
		return parameters{"path": fields}
	}
	name := strings.TrimPrefix(prefix+".path", ".")
	p := parameters{name: dir}
	for key, value := range fields {
		p[name+"."+key] = value
	}
	for i, segment := range segments {
		p[fmt.Sprintf("%s[%d]", name, i)] = segment
	}
	return p
}
