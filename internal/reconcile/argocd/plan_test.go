package argocd

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/unit"
)

func inWave(kind, name string, wave int) string {
	return annotated(kind, name, fmt.Sprintf("argocd.argoproj.io/sync-wave: '%d'", wave))
}

// steps spells a plan, with a minus before what is pruned.
func steps(rendered, surplus []object.Manifest, pruneLast bool) string {
	v := newRevision(rendered, unit.ArgoSettings{})
	tasks := tasksOf(v.manifests, syncPhase)
	for _, p := range syncPhases {
		tasks = append(tasks, tasksOf(v.hooks[p], p)...)
	}
	var words []string
	for _, step := range plan(tasks, surplus, pruneLast) {
		words = append(words, "|")
		for _, t := range step {
			words = append(words, map[bool]string{true: "-"}[t.prune]+t.GetName())
		}
	}
	return strings.Join(words[1:], " ")
}

func TestPlan(t *testing.T) {
	const crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: crd}, spec: {group: example.com, names: {kind: NetworkPolicy}}}"
	custom := func(annotations string) string {
		return "{apiVersion: example.com/v1, kind: NetworkPolicy, metadata: {name: custom, namespace: jobs, annotations: {" + annotations + "}}}"
	}
	waves := []string{inWave("Secret", "early", -1), inWave("Secret", "usual", 0), inWave("Secret", "late", 3)}
	for _, c := range []struct {
		name              string
		rendered, surplus []string
		pruneLast         bool
		want              string
	}{
		{name: "phases, then waves, then kinds", want: "pre | early | secret pod class | post", rendered: []string{
			annotated("Pod", "post", "helm.sh/hook: post-install, helm.sh/hook-weight: '-9'"), annotated("Pod", "pre", "helm.sh/hook: pre-install, helm.sh/hook-weight: '9'"),
			inWave("PriorityClass", "class", 0), inWave("Pod", "pod", 0), inWave("Secret", "secret", 0), inWave("Pod", "early", -1),
		}},
		{name: "a CRD goes before a kind that sorts before it", rendered: []string{crd, custom("")}, want: "crd custom"},
		{name: "a CRD and a namespace join a hook", want: "jobs crd custom | other",
			rendered: []string{crd, custom("helm.sh/hook: pre-install"), inWave("Namespace", "jobs", 0), inWave("Namespace", "other", 0)}},
		{name: "an earlier CRD stays", rendered: []string{crd, custom("helm.sh/hook: post-install")}, want: "crd | custom"},
		{name: "what is pruned needs nothing", rendered: []string{crd}, surplus: []string{custom("argocd.argoproj.io/sync-wave: '-1'")}, want: "-custom | crd"},
		{name: "one wave is pruned in its place", rendered: waves, surplus: []string{inWave("Pod", "old", 3)}, want: "early | usual | late -old"},
		{name: "several are pruned in reverse", rendered: waves, surplus: []string{inWave("Pod", "first", -1), inWave("Pod", "last", 3)},
			want: "early -last | usual | late -first"},
		{name: "PruneLast", rendered: waves, surplus: []string{inWave("Pod", "old", 0)}, pruneLast: true, want: "early | usual | late | -old"},
	} {
		rendered, random := parse(t, c.rendered...), rand.New(rand.NewPCG(1, 2))
		for range 10 {
			random.Shuffle(len(rendered), reflect.Swapper(rendered))
			if got := steps(rendered, parse(t, c.surplus...), c.pruneLast); got != c.want {
				t.Fatalf("%s: got %q, want %q", c.name, got, c.want)
			}
		}
	}
}
