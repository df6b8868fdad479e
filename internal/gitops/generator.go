package gitops

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/driftgate/driftgate/internal/expand"
	helmvalues "github.com/driftgate/driftgate/internal/source/values"
)

// generator is one item of a list of generators. It usually has one kind.
type generator struct {
	specs    map[string]generatorSpec
	selector metav1.LabelSelector
}

// generatorSpec has the fields of all the kinds that are expanded.
type generatorSpec struct {
	Template values            `json:"template"`
	Values   map[string]string `json:"values"`

	Elements     []json.RawMessage `json:"elements"`
	ElementsYAML string            `json:"elementsYaml"`

	RepoURL         string        `json:"repoURL"`
	Directories     []pathPattern `json:"directories"`
	Files           []pathPattern `json:"files"`
	PathParamPrefix string        `json:"pathParamPrefix"`

	Selector metav1.LabelSelector `json:"selector"`
	FlatList bool                 `json:"flatList"`

	Generators []values `json:"generators"`
	MergeKeys  []string `json:"mergeKeys"`
}

// remoteGenerators ask something outside the repository.
var remoteGenerators = []string{"scmProvider", "pullRequest", "plugin", "clusterDecisionResource"}

func parseGenerator(entry values) (generator, error) {
	g := generator{specs: map[string]generatorSpec{}}
	for _, key := range slices.Sorted(maps.Keys(entry)) {
		data, err := json.Marshal(entry[key])
		switch {
		case err != nil || entry[key] == nil:
		case key == "selector":
			g.selector, err = decode[metav1.LabelSelector](object{json: data})
		default:
			g.specs[key], err = decode[generatorSpec](object{json: data})
		}
		if err != nil {
			return g, fmt.Errorf("in a generator's %s, %w", key, err)
		}
	}
	if len(g.specs) == 0 {
		return g, errors.New("a generator is empty: give it a kind, such as clusters: {}")
	}
	return g, nil
}

func (g generator) kinds() []string { return slices.Sorted(maps.Keys(g.specs)) }

// expansion runs one of an ApplicationSet's generators, and those inside it.
type expansion struct {
	templater
	argo    argo
	cluster *cluster
	// gap says why there may be more Applications than were made.
	gap error
	// matched tells of each Git repository that was asked whether anything matched.
	matched map[string]bool
	// unmatched says that it gave nothing because a git generator matched nothing.
	unmatched bool
	// globbed holds the matches of each pattern, since a matrix asks again for each of its rows.
	globbed map[globQuery][]string
}

func newExpansion(a argo, c *cluster, t templater) *expansion {
	return &expansion{templater: t, argo: a, cluster: c, matched: map[string]bool{}, globbed: map[globQuery][]string{}}
}

func (e *expansion) isGoTemplate() bool { return e.dialect == expand.ArgoGo }

// run gives the parameters of one of a generator's kinds. Depth counts the generators around it.
func (e *expansion) run(g generator, kind string, depth int) (sets []parameters, err error) {
	spec := g.specs[kind]
	switch {
	case kind == "list":
		sets, err = e.list(spec)
	case kind == "git":
		sets, err = e.git(spec)
	case kind == "clusters":
		return e.clusters(spec, g.selector)
	case slices.Contains(remoteGenerators, kind):
		err = unsupportedf("its %s generator asks a service outside the repository", kind)
	case kind != "matrix" && kind != "merge":
		err = fmt.Errorf("%s is no generator: use list, git, clusters, matrix, merge, %s", kind, strings.Join(remoteGenerators, ", "))
	case depth > 1:
		err = fmt.Errorf("its %s generator is inside two others, and Argo CD allows one", kind)
	case kind == "matrix":
		sets, err = e.matrix(spec, depth+1)
	default:
		sets, err = e.merge(spec, depth+1)
	}
	if err != nil {
		return nil, err
	}
	return selectParameters(sets, g.selector)
}

func (e *expansion) list(spec generatorSpec) ([]parameters, error) {
	var sets []parameters
	for _, raw := range spec.Elements {
		var element parameters
		// As in Argo CD, every number becomes a float.
		if json.Unmarshal(raw, &element) != nil {
			return nil, errors.New("an element of its list generator is not a map")
		}
		if !e.isGoTemplate() {
			if err := flattenElement(element); err != nil {
				return nil, err
			}
		}
		sets = append(sets, element)
	}
	var more []parameters
	err := helmvalues.CheckAliases([]byte(spec.ElementsYAML))
	if err == nil {
		err = yaml.Unmarshal([]byte(spec.ElementsYAML), &more)
	}
	if err != nil {
		return nil, fmt.Errorf("elementsYaml is not a list of maps: %s", redact(err))
	}
	return append(sets, more...), nil
}

// flattenElement moves what is under values up, and refuses whatever is not text.
func flattenElement(element parameters) error {
	if nested, isMap := element["values"].(values); isMap {
		delete(element, "values")
		for key, value := range nested {
			element["values."+key] = value
		}
	}
	for _, key := range slices.Sorted(maps.Keys(element)) {
		if key == "values" {
			return errors.New("values in its list generator is not a map, which Argo CD refuses without goTemplate")
		}
		if _, isText := element[key].(string); !isText {
			return fmt.Errorf("%s in its list generator is not text, which Argo CD refuses without goTemplate: quote it", key)
		}
	}
	return nil
}

// addValues fills a generator's values with each set of parameters, and adds them to it.
func (e *expansion) addValues(texts map[string]string, sets []parameters) error {
	fillings, err := e.fill(slices.Collect(maps.Values(texts)), sets)
	if err != nil || len(texts) == 0 {
		return err
	}
	for i, p := range sets {
		filled := map[string]string{}
		for _, key := range slices.Sorted(maps.Keys(texts)) {
			filled[key], err = e.text(fillings[i], "a generator's values."+key, texts[key])
			if err != nil {
				return err
			}
		}
		e.put(p, "values", filled)
	}
	return nil
}

// put sets a map of texts, or each of its keys after a dot for a template that is not Go's.
func (e *expansion) put(p parameters, name string, texts map[string]string) {
	if e.isGoTemplate() {
		p[name] = texts
		return
	}
	for key, text := range texts {
		p[name+"."+key] = text
	}
}
