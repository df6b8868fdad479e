package fix

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/source/coverage"
)

// body is a template's own text, or one define.
type body struct {
	*source
	tree *parse.Tree
}

// scope is the templates of a chart, with the edits so far, as seen from one object.
type scope struct {
	chart *coverage.Chart
	// owner is the chart or subchart that makes the object, and own the template.
	owner *coverage.Chart
	own   body
	// defines are those of the chart and all its subcharts.
	defines map[string]body
	sources map[string]*source
	// rendering is the control's.
	rendering
	// removes reports whether an object is no longer rendered with an edit.
	removes func(candidate, object.Ref) bool
}

func newScope(chart *coverage.Chart, texts map[string]string, r rendering, ref object.Ref) (scope, error) {
	s := scope{chart: chart, rendering: r, defines: map[string]body{}, sources: map[string]*source{}}
	// A chart's define takes the place of its subchart's.
	for _, c := range slices.Backward(chart.All()) {
		for _, t := range c.Templates {
			if text, edited := texts[t.File]; edited {
				t = coverage.ParseTemplate(t.File, text)
			}
			s.sources[t.File] = newSource(t)
			for name, tree := range t.Trees {
				if name != t.File {
					s.defines[name] = body{s.sources[t.File], tree}
				}
			}
		}
	}
	var found bool
	s.owner, s.own, found = s.templateOf(ref)
	switch {
	case !found:
		return s, errors.New("its template was not found")
	case s.owner.Downloaded:
		return s, errors.New("its template belongs to the dependency " + s.owner.Metadata.Name)
	}
	return s, nil
}

// templateOf follows Helm's name for an object's template, which has aliases in it, to the file.
func (s scope) templateOf(ref object.Ref) (*coverage.Chart, body, bool) {
	i := slices.IndexFunc(s.manifests, func(m object.Manifest) bool { return m.Ref() == ref })
	if i < 0 {
		return nil, body{}, false
	}
	chart := s.chart
	_, name, _ := strings.Cut(s.manifests[i].Source, "/")
	for chart != nil && strings.HasPrefix(name, "charts/") {
		var alias string
		alias, name, _ = strings.Cut(strings.TrimPrefix(name, "charts/"), "/")
		chart = subchart(chart, alias)
	}
	if chart == nil || s.sources[chart.Folder+name] == nil {
		return nil, body{}, false
	}
	file := s.sources[chart.Folder+name]
	return chart, body{file, file.Trees[file.File]}, file.Trees[file.File] != nil
}

func subchart(chart *coverage.Chart, alias string) *coverage.Chart {
	name := alias
	for _, dependency := range chart.Metadata.Dependencies {
		if cmp.Or(dependency.Alias, dependency.Name) == alias {
			name = dependency.Name
		}
	}
	for _, sub := range chart.Subcharts {
		if sub.Metadata.Name == name {
			return sub
		}
	}
	return nil
}

var included = regexp.MustCompile(`\b(?:include|template) +"([^"]+)"`)

// reachedFrom returns the defines that a text includes, directly or not, nearest first.
func (s scope) reachedFrom(text string) []body {
	var bodies []body
	for texts := []string{text}; len(texts) > 0; texts = texts[1:] {
		for _, match := range included.FindAllStringSubmatch(texts[0], -1) {
			define, known := s.defines[match[1]]
			if known && !slices.Contains(bodies, define) {
				bodies, texts = append(bodies, define), append(texts, define.tree.Root.String())
			}
		}
	}
	return bodies
}

// bodies returns the object's template, and the defines of the same chart that it includes. Another chart's have other users.
func (s scope) bodies() []body {
	foreign := func(b body) bool { return !strings.HasPrefix(b.File, s.owner.Folder+"templates/") }
	return append([]body{s.own}, slices.DeleteFunc(s.reachedFrom(s.own.tree.Root.String()), foreign)...)
}

func (s scope) entries(key string) []entry {
	var entries []entry
	for _, b := range s.bodies() {
		entries = append(entries, b.entries(key)...)
	}
	return entries
}

func (s scope) defineNames() []string { return slices.Sorted(maps.Keys(s.defines)) }

// uses counts the places that include a define.
func (s scope) uses(name string) int {
	count := 0
	for _, file := range s.sources {
		for _, match := range included.FindAllStringSubmatch(file.Text(), -1) {
			if match[1] == name {
				count++
			}
		}
	}
	return count
}

var setting = regexp.MustCompile(`\.(?:Values|Capabilities|Files)\b[\w.]*|\.Chart\.AppVersion`)

// settings returns what a piece of template depends on, beyond the release and the chart's name and version.
// One render shows nothing of what the piece gives when these differ.
func (s scope) settings(text string) []string {
	found := setting.FindAllString(text, -1)
	for _, define := range s.reachedFrom(text) {
		found = append(found, setting.FindAllString(define.tree.Root.String(), -1)...)
	}
	slices.Sort(found)
	return slices.Compact(found)
}
