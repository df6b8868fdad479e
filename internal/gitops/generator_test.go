package gitops

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/expand"
	"github.com/driftgate/driftgate/internal/unit"
)

// clusterOf holds the objects of all.yaml, as they are written.
func clusterOf(t *testing.T, archive string, options Options) *cluster {
	t.Helper()
	x := newIndex(newCheckout(unpack(t, "-- all.yaml\n"+archive)))
	x.ctx, x.Options = t.Context(), options
	x.add(".")
	parsed := x.manifests("all.yaml")
	for _, document := range parsed.broken {
		t.Fatalf("%v in\n%s", document.err, document.text)
	}
	return &cluster{index: x, dir: ".", objects: parsed.objects}
}

const (
	setHeader = "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: set, namespace: argocd}\nspec:\n"
	setFiles  = `
-- apps/db/config.yaml
{app: {size: 1}}
-- apps/web/config.yaml
{app: {size: 2}}
-- apps/web/deep/a.txt
-- only/prod/cache/a.txt`
)

// generated gives the names of a set's Applications, and then why others were not made.
func generated(c *cluster) string {
	var words []string
	for _, app := range c.argo().generate(c, c.all(applicationSetKind)[0]) {
		words = append(words, app.name)
	}
	for _, r := range c.found {
		words = append(words, map[State]string{Invalid: "invalid: ", Unsupported: "unsupported: ", Dangling: "dangling: "}[stateOf(r.err)]+r.err.Error())
	}
	return strings.Join(words, " ")
}

// fits takes a want that ends in … as a prefix.
func fits(got, want string) bool {
	prefix, isPrefix := strings.CutSuffix(want, "…")
	return got == want || isPrefix && strings.HasPrefix(got, prefix)
}

var twoClusters = []Cluster{
	{Name: "test", Labels: map[string]string{"env": "test"}},
	{Name: "prod", Server: "https://prod.example.com", Labels: map[string]string{"env": "prod"}, Annotations: map[string]string{"size": "9"}},
}

func TestGenerators(t *testing.T) {
	const (
		ab      = "{list: {elements: [{x: a}, {x: b}]}}"
		managed = "{clusters: {selector: {matchLabels: {argocd.argoproj.io/secret-type: cluster}}}}"
		nested  = "{matrix: {generators: [" + ab + ", {list: {elements: [{z: c}]}}]}}"
	)
	matrix := func(a, b string) string { return "{matrix: {generators: [" + a + ", " + b + "]}}" }
	merge := func(key, a, b string) string {
		return "{merge: {mergeKeys: [" + key + "], generators: [" + a + ", " + b + "]}}"
	}
	// A name with {{ . is a Go template.
	for title, c := range map[string][3]string{
		"a list":                 {ab, "{{x}}-{{ z }}", "a-{{ z }} b-{{ z }}"},
		"values in a list":       {"{list: {elements: [{values: {x: a}}]}}", "{{values.x}}", "a"},
		"a number, as text":      {"{list: {elements: [{x: 1}]}}", "{{x}}", "invalid: x in its list generator is not text…"},
		"a number, in Go":        {"{list: {elements: [{x: 1}]}}", "{{ .x | kindOf }}", "float64"},
		"the same name twice":    {ab, "web", "web invalid: it generates two Applications named web…"},
		"in two generators":      {ab + ", " + ab, "{{x}}", "a b invalid: it generates two…"},
		"a missing key":          {"{list: {elements: [{x: a}, {z: b}]}}", "{{ .x }}", `a invalid: template.metadata.name does not render: at <.x>: map has no entry for key "x"`},
		"a mistyped function":    {ab, "{{ .x | uper }}", "invalid: template.metadata.name does not render: there is no function uper"},
		"a random name":          {ab, "{{ .x }}{{ uuidv4 }}", "unsupported: template.metadata.name calls uuidv4…"},
		"a remote generator":     {ab + ", {pullRequest: {}}", "{{x}}", "a b unsupported: its pullRequest generator…"},
		"a mistyped generator":   {"{lsit: {}}", "a", "invalid: lsit is no generator…"},
		"an empty generator":     {"{clusters: null}", "a", "invalid: a generator is empty…"},
		"a post selector":        {"{list: {elements: [{x: a, u: 'https://a'}, {x: b}]}, selector: {matchExpressions: [{key: u, operator: NotIn, values: ['https://a']}]}}", "{{x}}", "b"},
		"one that asks for keys": {"{list: {elements: [{x: a, u: v}, {x: b}]}, selector: {matchExpressions: [{key: u, operator: Exists}]}}", "{{x}}", "a"},
		"a mistyped operator":    {"{list: {}, selector: {matchExpressions: [{key: u, operator: in, values: [a]}]}}", "a", "invalid: a generator's selector is not valid for u…"},

		"folders":           {"{git: {directories: [{path: 'apps/**'}]}}", "{{path[0]}}-{{path.basename}}", "apps-db apps-web"},
		"less one":          {"{git: {directories: [{path: apps/db, exclude: true}, {path: 'apps/*'}]}}", "{{ .path.basename }}", "web"},
		"files":             {"{git: {files: [{path: '*/config.yaml'}], pathParamPrefix: p, values: {v: '{{p.path.basename}}'}}}", "{{values.v}}-{{app.size}}", "db-1 web-2"},
		"files, in Go":      {"{git: {files: [{path: '*/config.yaml'}], pathParamPrefix: p}}", "{{ .p.path.basename }}-{{ .app.size }}", "db-1 web-2"},
		"no file":           {"{git: {files: [{path: 'else/*.yaml'}]}}", "a", "dangling: its git generator matches nothing…"},
		"all clusters":      {"{clusters: {}}", "{{name}}@{{server}}", "prod@https://prod.example.com test@https://test.invalid in-cluster@https://kubernetes.default.svc"},
		"by label":          {"{clusters: {selector: {matchLabels: {env: prod}}, values: {v: '{{metadata.annotations.size}}'}}}", "{{metadata.labels.env}}-{{values.v}}", "prod-9"},
		"by label, in Go":   {"{clusters: {values: {v: '{{ .name }}'}}, selector: {matchLabels: {metadata.labels.env: test}}}", "{{ .metadata.labels.env }}-{{ .values.v }}", "test-test"},
		"by a label unused": {"{clusters: {selector: {matchLabels: {env: qa}}}}", "a", "unsupported: " + errNoCluster.Error()},
		"a flat list":       {"{clusters: {flatList: true}}", "all{{ range .clusters }}-{{ .name }}{{ end }}", "all-prod-test-in-cluster"},

		"a matrix":              {matrix(ab, managed), "{{x}}-{{name}}", "a-prod a-test b-prod b-test"},
		"a row selects":         {matrix("{list: {elements: [{e: prod}]}}", "{clusters: {selector: {matchLabels: {env: '{{ .e }}'}}}}"), "{{ .name }}", "prod"},
		"a row selects nothing": {matrix("{list: {elements: [{e: prod}, {e: qa}]}}", "{clusters: {selector: {matchLabels: {env: '{{ .e }}'}}}}"), "{{ .name }}", "prod unsupported: its clusters…"},
		"a row has no folders":  {matrix(managed, "{git: {directories: [{path: 'only/{{ .name }}/*'}]}}"), "{{ .name }}-{{ .path.basename }}", "prod-cache"},
		"values of both":        {matrix(ab, "{git: {directories: [{path: apps/db}], values: {a: '{{ .x }}', b: '{{ .path.basename }}'}}}"), "{{ .values.a }}-{{ .values.b }}", "a-db b-db"},
		"a row gives a list":    {matrix("{list: {elements: [{l: [{x: a}, {x: b}]}]}}", "{list: {elementsYaml: '{{ toJson .l }}'}}"), "{{ .x }}", "a b"},
		"the first wins":        {matrix("{list: {elements: [{m: {a: first}}]}}", "{list: {elements: [{m: {a: second, b: c}}]}}"), "{{ .m.a }}-{{ .m.b }}", "first-c"},
		"the two disagree":      {matrix(ab, ab), "{{x}}", "invalid: the matrix's generators give different values for x…"},
		"three in a matrix":     {matrix(ab, ab+", "+ab), "a", "invalid: a matrix takes two…"},
		"a nested matrix":       {matrix(nested, "{list: {elements: [{w: d}, {w: e}]}, selector: {matchLabels: {w: d}}}"), "{{x}}{{z}}{{w}}", "acd bcd"},
		"nested twice":          {matrix(matrix(nested, ab), ab), "a", "invalid: its matrix generator is inside two others…"},
		"a huge matrix":         {matrix("{list: {elements: ["+strings.Repeat("{}, ", 101)+"]}}", "{list: {elements: ["+strings.Repeat("{}, ", 100)+"]}}"), "a", "invalid: it combines over 10000…"},

		"a merge":              {merge("x", "{list: {elements: [{x: a, v: '1'}, {x: b, v: '1'}]}}", "{list: {elements: [{x: b, v: '2'}, {x: c, v: '3'}]}}"), "{{x}}{{v}}", "a1 b2"},
		"a deep merge":         {merge("x", "{list: {elements: [{x: a, m: {a: b, c: d}}]}}", "{list: {elements: [{x: a, m: {c: e}}]}}"), "{{ .m.a }}{{ .m.c }}", "be"},
		"a matrix in a merge":  {merge("x", nested, "{list: {elements: [{x: a, z: d}]}}"), "{{ .x }}{{ .z }}", "ad bc"},
		"overrides by cluster": {merge("server", "{clusters: {values: {v: a}}}", "{clusters: {selector: {matchLabels: {env: test}}, values: {v: b}}}"), "{{ .name }}-{{ .values.v }}", "prod-a test-b in-cluster-a"},
		"none overrides":       {merge("server", managed, "{clusters: {selector: {matchLabels: {env: qa}}}}"), "{{name}}", "prod test"},
		"no file overrides":    {merge("x", ab, "{git: {repoURL: own, files: [{path: 'else/*.yaml'}]}}"), "{{x}}", "a b"},
		"perhaps one does":     {merge("x", ab, "{git: {repoURL: other, files: [{path: 'else/*.yaml'}]}}"), "{{x}}", "dangling: its git generator…"},
		"a key that repeats":   {merge("z", nested, ab), "a", "invalid: a generator of its merge gives two sets…"},
	} {
		set := fmt.Sprintf("%s  goTemplate: %t\n  goTemplateOptions: [missingkey=error]\n  generators: [%s]\n  template: {metadata: {name: '%s'}, spec: {source: {repoURL: own, path: apps}}}",
			setHeader, strings.Contains(c[1], " ."), c[0], c[1])
		if got := generated(clusterOf(t, set+setFiles, Options{Clusters: twoClusters})); !fits(got, c[2]) {
			t.Errorf("%s gives %s", title, got)
		}
	}
}

func TestWhereClustersComeFrom(t *testing.T) {
	set := func(generator, name string) string {
		return setHeader + "  generators: [{clusters: " + generator + "}]\n  template: {metadata: {name: '" + name + "'}}\n"
	}
	secret := func(kind, data string) string {
		return "---\napiVersion: v1\nkind: Secret\nmetadata: {name: s, labels: {env: edge, argocd.argoproj.io/secret-type: " + kind + "}}\n" + data + "\n"
	}
	const (
		edge   = "stringData: {name: edge, server: 'https://edge', project: p}"
		sealed = "stringData: {name: 'ENC[AES256_GCM,data:a]'}"
	)
	all, labelled := set("{}", "{{name}}"), set("{selector: {matchLabels: {env: edge}}}", "{{name}}{{project}}")
	for title, c := range map[string]struct {
		files, want string
		clusters    []Cluster
	}{
		"nothing is known":        {all, "in-cluster", nil},
		"and a label selects":     {labelled, "unsupported: " + errNoCluster.Error(), nil},
		"and a label is read":     {set("{}", "{{metadata.labels.env}}"), "unsupported: " + errNoCluster.Error(), nil},
		"a Secret":                {labelled + secret("cluster", edge), "edgep", nil},
		"in another folder":       {labelled + "-- secrets/edge.yaml\n" + secret("cluster", "data: {name: ZWRnZQ==}"), "edge", nil},
		"a repository's Secret":   {all + secret("repository", edge), "in-cluster", nil},
		"the Secret wins":         {labelled + secret("cluster", edge), "edgep", []Cluster{{Name: "edge"}}},
		"Argo CD's own, renamed":  {all + secret("cluster", "stringData: {name: hub, server: '"+inClusterServer+"'}"), "hub", nil},
		"configured":              {labelled, "in-cluster", []Cluster{{Name: "in-cluster", Labels: map[string]string{"env": "edge"}}}},
		"an encrypted name":       {all + secret("cluster", sealed), "unsupported: the name of the cluster cannot be read from Secret/s…", nil},
		"for which the config is": {all + secret("cluster", sealed), "edge in-cluster", []Cluster{{Name: "edge"}}},
	} {
		if got := generated(clusterOf(t, c.files, Options{Clusters: c.clusters})); !fits(got, c.want) {
			t.Errorf("%s gives %s", title, got)
		}
	}
}

func TestDestinationsAreToldApart(t *testing.T) {
	for destination, want := range map[string]string{
		"{server: '{{server}}'}": "prod test in-cluster", "{name: '{{name}}'}": "prod test in-cluster",
		"{server: 'https://a:b@else'}": "https://else https://else https://else",
	} {
		c := clusterOf(t, setHeader+"  generators: [{clusters: {}}]\n  template: {metadata: {name: '{{name}}'}, spec: {destination: "+destination+"}}", Options{Clusters: twoClusters})
		var got []string
		for _, app := range c.argo().generate(c, c.objects[0]) {
			got = append(got, c.destinationOf(app))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s gives %v", destination, got)
		}
	}
}

func TestTemplatesAndPatches(t *testing.T) {
	const template = "  goTemplate: true\n  template: {metadata: {name: web, namespace: else, labels: {'{{ .x }}': b}}, " +
		"spec: {project: p, source: {path: base, helm: {valueFiles: [a], valuesObject: {m: {a: b}, gone: null}}}}}\n"
	for _, c := range []struct{ own, patch, field, want string }{
		{"", "", "metadata", "map[finalizers:[" + resourcesFinalizer + "] labels:map[a:b] name:web namespace:argocd]"},
		{"", "", "spec.source.helm.valuesObject", "map[m:map[a:b]]"},
		{"{spec: {project: '', source: {path: '{{ .x }}', helm: {valueFiles: []}}}}", "", "spec", "map[project:p source:map[helm:map[valueFiles:[a] valuesObject:map[m:map[a:b]]] path:a]]"},
		{"{spec: {source: {helm: {valueFiles: [b], valuesObject: {c: d}}}}}", "", "spec.source.helm", "map[valueFiles:[b] valuesObject:map[c:d]]"},
		{"", "spec: {project: q, source: {path: {{ .x }}, helm: null}}", "spec", "map[project:p source:map[path:a]]"},
		{"", "spec: {source: {helm: {valueFiles: [b], valuesObject: {c: d}}}}", "spec.source.helm", "map[valueFiles:[b] valuesObject:map[c:d m:map[a:b]]]"},
		{"", "metadata: {finalizers: [own]}", "metadata.finalizers", "[own " + resourcesFinalizer + "]"},
		{"", "{{ if false }}spec: {}{{ end }}", "spec.source.path", "base"},
		{"", "spec: {source: {helm: {valuesObject: {m: {c: d}}}}}", "", "templatePatch cannot be applied: valuesObject.m is in the template too…"},
		{"", "spec: [", "", "templatePatch cannot be applied…"},
	} {
		cl := clusterOf(t, setHeader+template+"  templatePatch: '"+c.patch+"'\n  generators:\n  - list:\n      elements: [{x: a}]\n      template: "+c.own, Options{})
		got := ""
		for _, app := range cl.argo().generate(cl, cl.objects[0]) {
			got += fieldOf(t, app, c.field)
		}
		for _, r := range cl.found {
			got += r.err.Error()
		}
		if !fits(got, c.want) {
			t.Errorf("%s%s gives %s", c.own, c.patch, got)
		}
	}
}

func fieldOf(t *testing.T, o object, path string) string {
	content, err := decode[map[string]any](o)
	if err != nil {
		t.Fatal(err)
	}
	value, _, err := unstructured.NestedFieldNoCopy(content, strings.Split(path, ".")...)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(value)
}

func TestWhatASetDeletes(t *testing.T) {
	for spec, want := range map[string][2]bool{
		"syncPolicy: {}": {true, true},
		"syncPolicy: {applicationsSync: create-delete}":   {true, true},
		"syncPolicy: {applicationsSync: create-update}":   {false, true},
		"syncPolicy: {applicationsSync: create-only}":     {false, true},
		"syncPolicy: {preserveResourcesOnDeletion: true}": {true, false},
		"template: {metadata: {finalizers: [own]}}":       {true, false},
		"syncPolicy: {preserveResourcesOnDeletion: true}\n  template: {metadata: {finalizers: [" + resourcesFinalizer + "/background]}}": {true, true},
	} {
		applications, resources := deletesApplications(clusterOf(t, setHeader+"  "+spec, Options{}).objects[0])
		if [2]bool{applications, resources} != want {
			t.Errorf("%s gives %t, %t", spec, applications, resources)
		}
	}
}

type countingRenderer struct {
	expand.InProcess
	calls *int
	err   error
}

func (r countingRenderer) Templates(ctx context.Context, batch expand.Batch) ([][]expand.Filled, error) {
	*r.calls++
	if r.err != nil {
		return nil, r.err
	}
	return r.InProcess.Templates(ctx, batch)
}

func TestTemplatesGoToTheRendererInBatches(t *testing.T) {
	const list = "{list: {elements: [{x: a}, {x: b}, {x: c}]}}"
	const set = setHeader + "  generators: [" + list + ", {list: {elements: [{x: d}]}}]\n  template: {metadata: {name: '{{x}}', labels: {a: 'a{{x}}'}}}"
	for _, c := range []struct {
		err       error
		calls     int
		want      string
		failsScan bool
	}{
		{nil, 2, "a b c d", false},
		{unit.Invalidf("it loops"), 1, "invalid: it loops", false},
		{unit.ErrUnavailable, 2, "…", true},
	} {
		calls := 0
		cl := clusterOf(t, set, Options{Renderer: countingRenderer{calls: &calls, err: c.err}})
		got := generated(cl)
		if !fits(got, c.want) || calls != c.calls || errors.Is(*cl.failure, unit.ErrUnavailable) != c.failsScan {
			t.Errorf("%v gives %q in %d calls, and the scan %v", c.err, got, calls, *cl.failure)
		}
	}
}

func TestTemplateErrorsHoldNoSecret(t *testing.T) {
	c := clusterOf(t, setHeader+"  goTemplate: true\n  generators: [{list: {elements: [{x: hunter2}]}}]\n  template: {metadata: {name: '{{ fail .x }}'}}", Options{})
	c.objects[0].secrets = []string{"hunter2"}
	if got := generated(c); strings.Contains(got, "hunter2") || !strings.Contains(got, "error calling fail") {
		t.Errorf("got %s", got)
	}
}
