package gitops

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/chartutil"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

type applicationSet struct {
	Spec struct {
		GoTemplate        bool                         `json:"goTemplate"`
		GoTemplateOptions []string                     `json:"goTemplateOptions"`
		Generators        []map[string]json.RawMessage `json:"generators"`
		Template          values                       `json:"template"`
		TemplatePatch     string                       `json:"templatePatch"`
	} `json:"spec"`
}

// applicationSet gives the releases of the Applications that its list and git generators make.
func (a argo) applicationSet(c *cluster, o object) []release {
	set, err := decode[applicationSet](o)
	if err != nil {
		c.fail(o, err)
		return nil
	}
	var releases []release
	for _, generator := range set.Spec.Generators {
		apps, err := a.generate(o, set, generator)
		if set.deploysNoChart() {
			err = asSkip(err)
		}
		if err != nil {
			c.failReading(o, origin{reads: a.pathsNamedIn(o), partial: len(set.Spec.Generators) > 1 && stateOf(err) == Unsupported}, err)
		}
		for _, app := range apps {
			for _, r := range a.application(c, app) {
				r.generatedBy = c.id(o)
				releases = append(releases, r)
			}
		}
	}
	return releases
}

func (set applicationSet) deploysNoChart() bool {
	template, err := json.Marshal(set.Spec.Template)
	if err != nil || set.Spec.TemplatePatch != "" {
		return false
	}
	app, err := decode[application](object{json: template})
	return err == nil && len(app.sources()) > 0 && !slices.ContainsFunc(app.sources(), argoSource.mayBeHelm)
}

// generate returns the Applications that could be made even if another could not.
func (a argo) generate(o object, set applicationSet, fields map[string]json.RawMessage) ([]object, error) {
	kinds := slices.DeleteFunc(slices.Sorted(maps.Keys(fields)), func(key string) bool { return key == "selector" })
	if len(kinds) != 1 || kinds[0] != "list" && kinds[0] != "git" {
		return nil, unsupportedf("only list and git generators are expanded, not %s", strings.Join(kinds, " with "))
	}
	g, err := decode[generator](object{json: fields[kinds[0]]})
	if err != nil {
		return nil, err
	}
	selector, err := parseSelector(fields["selector"])
	if err != nil {
		return nil, err
	}
	t := templater{goTemplate: set.Spec.GoTemplate, options: set.Spec.GoTemplateOptions}
	var sets []parameters
	if kinds[0] == "list" {
		sets, err = g.list(t.goTemplate)
	} else {
		sets, err = a.git(g, o.file, t)
	}
	errs := []error{err}
	template := chartutil.MergeMaps(set.Spec.Template, withoutBlanks(g.Template))
	var apps []object
	for _, p := range sets {
		if !selector.Matches(labels.Set(flatten(p))) {
			continue
		}
		app, err := t.application(o, template, set.Spec.TemplatePatch, p)
		errs = append(errs, err)
		if err == nil {
			apps = append(apps, app)
		}
	}
	return apps, cmp.Or(errs...)
}

func parseSelector(data json.RawMessage) (labels.Selector, error) {
	if data == nil {
		return labels.Everything(), nil
	}
	written, err := decode[metav1.LabelSelector](object{json: data})
	if err != nil {
		return nil, err
	}
	// Argo CD, unlike Kubernetes, takes any text as a value here.
	expressions, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: written.MatchExpressions})
	if err != nil {
		return nil, unsupportedf("a generator's selector cannot be evaluated: %s", redact(err))
	}
	requirements, _ := labels.SelectorFromValidatedSet(written.MatchLabels).Requirements()
	return expressions.Add(requirements...), nil
}

// withoutBlanks drops the empty fields that the schema makes a generator's own template spell out.
func withoutBlanks(tree values) values {
	kept := values{}
	for key, value := range tree {
		if nested, ok := value.(values); ok {
			kept[key] = withoutBlanks(nested)
		} else if value != nil && value != "" {
			kept[key] = value
		}
	}
	return kept
}

func (t templater) application(set object, template values, patch string, p parameters) (object, error) {
	rendered, err := t.renderTree(template, p)
	if err == nil {
		patch, err = t.render(patch, p)
	}
	var data []byte
	if err == nil {
		data, err = patched(rendered, []byte(patch))
	}
	var app object
	if err == nil {
		app, err = newObject(set.file, data)
	}
	if err != nil && !isSkip(err) {
		err = errors.New("its template does not render: " + redact(err))
	}
	app.kind, app.trail, app.owner, app.unknown, app.secrets = applicationKind, set.trail, set.owner, set.unknown, set.secrets
	return app, err
}

// flatten names each leaf by its path with dots, as Argo CD does for templates that are not Go templates.
func flatten(p parameters) map[string]string {
	flat := map[string]string{}
	var add func(key string, value any)
	add = func(key string, value any) {
		switch value := value.(type) {
		case values:
			for name, item := range value {
				add(key+"."+name, item)
			}
		case []any:
			for i, item := range value {
				add(fmt.Sprintf("%s.%d", key, i), item)
			}
		default:
			flat[key] = fmt.Sprint(value)
		}
	}
	for key, value := range p {
		add(key, value)
	}
	return flat
}
