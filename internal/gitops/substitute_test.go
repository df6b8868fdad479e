package gitops

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"
)

const variableSources = `
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}, data: {A: repo}}
---
{apiVersion: v1, kind: Secret, metadata: {name: open}, stringData: {S: "hunter2\n"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: sealed}, stringData: {E: "ENC[AES256_GCM,data:a]"}}`

// substituted fills a manifest for a Kustomization that has the three sources above, and perhaps more.
func substituted(t *testing.T, manifest, more string, configured map[string]string) (o object, refusal error) {
	t.Helper()
	c := clusterOf(t, manifest+"\n---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: k}\nspec: {postBuild: {substituteFrom: "+
		"[{kind: ConfigMap, name: plain}, {kind: Secret, name: open}, {kind: Secret, name: sealed}"+more+"]}}"+variableSources, Options{Variables: configured})
	k, err := newKustomization(c.objects[1])
	if err != nil {
		t.Fatal(err)
	}
	v := c.variables(k, nil)
	o, err = v.substitute(c.objects[0])
	if err != nil {
		t.Fatal(err)
	}
	return o, v.refuses(c.objects[0])
}

const outside = ", {kind: Secret, name: outside}"

func TestVariables(t *testing.T) {
	configured := map[string]string{"A": "config", "C": "config"}
	for _, c := range []struct {
		text, more, want string
		unknown, refused bool
	}{
		{"${A}", "", "repo", false, false},
		{"${A}", outside, "repo", false, false},
		{"x${B}", "", "x", true, true},
		{"x${A:=${B}}", "", "xrepo", true, true},
		{"${B:=b}", "", "b", false, false},
		{"$${B} $B", "", "${B} $B", false, false},
		{"${MY_B}", outside, "unknown-my-b", true, false},
		{"${B:=b}", outside, "b", true, false},
		{"${E}", "", "unknown-e", true, false},
		{"${C:=b}", outside, "config", false, false},
		{"x${C}", "", "x", true, true},
	} {
		o, refusal := substituted(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {v: '"+c.text+"'}}", c.more, configured)
		if got := fieldOf(t, o, "data.v"); got != c.want || len(o.unknown) > 0 != c.unknown || refusal != nil != c.refused {
			t.Errorf("%s%s gives %q without %v, and %v", c.text, c.more, got, o.unknown, refusal)
		}
	}
}

func TestAnObjectCanOptOutOfSubstitution(t *testing.T) {
	o, refusal := substituted(t, "{kind: A, metadata: {name: c, labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}}, v: '${B}'}", "", nil)
	if fieldOf(t, o, "v") != "${B}" || refusal != nil || o.unknown != nil {
		t.Errorf("got %s and %v", o.json, refusal)
	}
}

func TestOnlyTheSecretsThatAreUsedAreCarried(t *testing.T) {
	for text, want := range map[string]string{"${S}": "[hunter2]", "${A}": "[]"} {
		if o, _ := substituted(t, "{kind: A, metadata: {name: c}, v: '"+text+"'}", "", nil); fmt.Sprint(o.secrets) != want {
			t.Errorf("%s gives %q", text, o.secrets)
		}
	}
}

func TestPlaceholdersFitTheirFields(t *testing.T) {
	for spec, want := range map[string]string{
		"{replicas: '${X}', ports: [{port: '${X}', name: '${X}'}]}":    `{"ports":[{"name":"unknown-x","port":8080}],"replicas":1}`,
		"{storage: '${X}Gi', externalIPs: ['${X}'], host: 'web.${X}'}": `{"externalIPs":["192.0.2.1"],"host":"web.unknown-x","storage":"1Gi"}`,
		"{labels: {port: '${X}'}, port: unknown-y, size: '${A}'}":      `{"labels":{"port":"unknown-x"},"port":"unknown-y","size":"repo"}`,
	} {
		if o, _ := substituted(t, "{kind: A, metadata: {name: c}, spec: "+spec+"}", outside, nil); !strings.Contains(string(o.json), want) {
			t.Errorf("%s gives %s", spec, o.json)
		}
	}
	secret, _ := substituted(t, "{apiVersion: v1, kind: Secret, metadata: {name: c}, data: {a: '${X}'}}", outside, nil)
	if data, err := dataOf(secret); err != nil || data["a"] != "unknown-x" {
		t.Errorf("a Secret has %v, %v", data, err)
	}
	source, _ := substituted(t, strings.Replace(validSource, "oci://a", "${X}", 1), outside, nil)
	if err := new(cluster).validate(source); err != nil {
		t.Errorf("a source is refused for its placeholder: %v", err)
	}
}

func TestAPlaceholderIsAValidName(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		name := make([]byte, 1+random.IntN(80))
		for i := range name {
			name[i] = "__aZ9"[random.IntN(5)]
		}
		if got := placeholderFor(string(name)); len(validation.IsDNS1035Label("some-text-before-"+got)) > 0 || !hasPlaceholder(got) {
			t.Fatalf("%s gives %s", name, got)
		}
	}
}

func TestAPlaceholderThatIsPassedOnStaysUnknown(t *testing.T) {
	v := variables{active: true, values: map[string]string{"A": "known", "B": "web.unknown-b"}, inherited: []string{"the postBuild variable B"}}
	for text, want := range map[string]int{"${A}": 0, "${B}": 1} {
		o, err := v.substitute(clusterOf(t, "{kind: A, metadata: {name: c}, v: '"+text+"'}", Options{}).objects[0])
		if err != nil || len(o.unknown) != want {
			t.Errorf("%s is made without %v: %v", text, o.unknown, err)
		}
	}
}
