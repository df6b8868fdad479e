package gitops

import (
	"fmt"
	"strings"
	"testing"
)

const resourceSetHeader = "apiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSet\nmetadata: {name: my-set, namespace: apps}\nspec:\n  "

func configMapNamed(name string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: '" + name + "'}}"
}

func TestResourceSets(t *testing.T) {
	provider := func(metadata, spec string) string {
		return "\n---\napiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSetInputProvider\nmetadata: {" + metadata + "}\nspec: {" + spec + "}"
	}
	providers := provider("name: p-2, namespace: apps, labels: {a: b}", "type: Static, defaultValues: {x: d}") +
		provider("name: p-1, namespace: apps, labels: {a: b}", "type: Static, defaultValues: {x: c}") +
		provider("name: far, namespace: else, labels: {a: b}", "type: Static, defaultValues: {x: e}") +
		provider("name: pulls, namespace: apps", "type: GitHubPullRequest")
	const ab = "inputs: [{x: a}, {x: b}]\n  "
	resources := func(name string) string { return "resources: [" + configMapNamed(name) + "]\n  " }
	byX := resources("<< inputs.x >>")
	for title, c := range map[string][2]string{
		"inputs":             {ab + byX, "a b"},
		"no inputs":          {resources("a"), "a"},
		"the same object":    {ab + resources("c"), "c"},
		"a missing input":    {ab + resources("<< inputs.z >>"), `invalid: resources[0] does not render: at <inputs>: map has no entry for key "z"`},
		"a template too":     {ab + byX + "resourcesTemplate: |\n    <<- range $i := until 2 >>\n    ---\n    apiVersion: v1\n    kind: ConfigMap\n    metadata: {name: << inputs.x >><< $i >>}\n    <<- end >>", "a b a0 a1 b0 b1"},
		"one that is broken": {"resourcesTemplate: 'a: ['", "invalid: resourcesTemplate gives no valid manifest…"},
		"one disabled":       {"inputs: [{x: a, r: disabled}, {x: b, r: enabled}]\n  resources: [{apiVersion: v1, kind: A, metadata: {name: << inputs.x >>, annotations: {" + reconcileAnnotation + ": << inputs.r >>}}}]", "b"},
		"providers":          {ab + byX + "inputsFrom: [{name: p-2}, {selector: {matchLabels: {a: b}}}]", "a b c d"},
		"who provides":       {"inputs: [{}]\n  inputsFrom: [{name: p-1}]\n  " + resources("<< inputs.provider.name >>"), "my-set p-1"},
		"permuted":           {ab + "inputStrategy: {name: Permute}\n  inputsFrom: [{name: p-1}]\n  " + resources("<< inputs.my_set.x >><< inputs.p_1.x >>"), "ac bc"},
		"only providers":     {"inputStrategy: {name: Permute}\n  inputsFrom: [{name: p-1}, {name: p-2}]\n  " + resources("<< inputs.p_2.x >><< inputs.p_1.x >>"), "dc"},
		"an empty one too":   {"inputStrategy: {name: Permute, includeEmptyProviders: true}\n  inputsFrom: [{name: p-1}]\n  " + resources("a"), ""},
		"a dynamic provider": {byX + "inputsFrom: [{name: pulls}]", "unsupported: its inputs come from ResourceSetInputProvider/pulls…"},
		"a missing provider": {byX + "inputsFrom: [{name: far}]", "dangling: its ResourceSetInputProvider apps/far is not…"},
		"none is selected":   {byX + "inputsFrom: [{selector: {matchLabels: {a: c}}}]", "unsupported: spec.inputsFrom[0] selects no…"},
		"steps":              {"steps: [{resources: [" + configMapNamed("a") + "]}, {resources: [" + configMapNamed("b") + "]}]", "a b"},
		"twice in steps":     {"steps: [{resources: [" + configMapNamed("a") + "]}, {resources: [" + configMapNamed("a") + "]}]", "invalid: ConfigMap/a is in two of its steps…"},
		"steps and more":     {byX + "steps: [{resourcesTemplate: a}]", "invalid: it has steps beside…"},
	} {
		cl := clusterOf(t, resourceSetHeader+c[0]+providers, Options{})
		objects, err := cl.expandResourceSet(cl.objects[0])
		var words []string
		for _, o := range objects {
			words = append(words, o.name)
		}
		if err != nil {
			words = append(words, map[State]string{Invalid: "invalid: ", Unsupported: "unsupported: ", Dangling: "dangling: "}[stateOf(err)]+err.Error())
		}
		if got := strings.Join(words, " "); !fits(got, c[1]) {
			t.Errorf("%s gives %s", title, got)
		}
	}
}

func TestResourceSetObjectsCarryTheSet(t *testing.T) {
	copied := func(from string) string {
		return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, annotations: {%s: base/%[1]s}}}", from, copyAnnotation)
	}
	c := clusterOf(t, resourceSetHeader+"commonMetadata: {labels: {team: a}}\n  resources: ["+copied("here")+", "+copied("absent")+"]\n"+
		"---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: here, namespace: base}\ndata: {a: b}", Options{})
	set := c.objects[0]
	set.owner, set.trail = &kustomization{}, []string{"kustomization.yaml"}
	objects, err := c.expandResourceSet(set)
	if err != nil || len(objects) != 1 {
		t.Fatalf("got %v, %v", objects, err)
	}
	o := objects[0]
	if o.owner != set.owner || fmt.Sprint(o.places()) != "[kustomization.yaml all.yaml]" || fieldOf(t, o, "data.a") != "b" || fieldOf(t, o, "metadata.labels.team") != "a" {
		t.Errorf("got %s in %v", o.json, o.places())
	}
}
