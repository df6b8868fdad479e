package discover

import (
	"fmt"
	"strings"
	"testing"
)

const fleetSet = `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: set}
spec:
  generators: [%s]
  template:
    metadata: {name: 'web-{{name}}'}
    spec:
      project: default
      destination: {name: '{{name}}', namespace: shop}
      source: {repoURL: 'https://git.example/fleet', path: charts/web, helm: {valueFiles: ['/envs/{{name}}.yaml']}}
`

func TestWhatAChangeDoesToAnApplicationSet(t *testing.T) {
	fleet := func(generator, more string) tree {
		return with(webChart, tree{
			"argocd/set.yaml": fmt.Sprintf(fleetSet, generator) + more, "envs/a.yaml": "a: 1", "envs/b.yaml": "a: 1",
			".driftgate.yaml": "argocd: {clusters: [{name: a, labels: {web: 'yes'}}, {name: b, labels: {web: 'yes'}}]}",
		})
	}
	const list, selected = "{list: {elements: [{name: a}, {name: b}]}}", "{clusters: {selector: {matchLabels: {web: 'yes'}}}}"
	set := func(old, replacement string) edits { return edits{{"argocd/set.yaml", old, replacement}} }
	withoutB := set(", {name: b}", "")
	accountFor(t, map[string]change{
		"one cluster's values":       {base: fleet(selected, ""), add: tree{"envs/b.yaml": "a: 2"}, want: "web-b"},
		"an element goes":            {base: fleet(list, ""), edit: withoutB, want: "web-b:removed"},
		"its resources are kept":     {base: fleet(list, "  syncPolicy: {preserveResourcesOnDeletion: true}"), edit: withoutB, says: "not set to delete"},
		"its Application is kept":    {base: fleet(list, "  syncPolicy: {applicationsSync: create-update}"), edit: withoutB, says: "nothing prunes it"},
		"another generator does it":  {base: fleet(list, ""), edit: set(list, selected)},
		"a selector is mistyped":     {base: fleet(selected, ""), edit: set("{web:", "{wbe:"), want: "web-a:removed; web-b:removed; known-limit argocd/set.yaml"},
		"a service is asked instead": {base: fleet(list, ""), edit: set(list, "{plugin: {configMapRef: {name: a}}}"), want: "known-limit argocd/set.yaml"},
		"two get the same name":      {base: fleet(list, ""), edit: set("web-{{name}}", "web-a"), want: "broken-by-change argocd/set.yaml", says: "two Applications"},
		"a field is mistyped":        {base: fleet(list, ""), edit: set("project:", "revisonHistoryLimit: 1\n      project:"), want: "install-fails argocd/set.yaml", says: "revisionHistoryLimit"},
		"a values file is lost":      {base: fleet(list, ""), remove: []string{"envs/b.yaml"}, want: "broken-by-change argocd/set.yaml"},
	})
}

func TestWhatAChangeDoesToAResourceSet(t *testing.T) {
	const set = "apiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSet\nmetadata: {name: set}\nspec:\n  inputs: [{name: a}, {name: b}]\n  resourcesTemplate: |\n    "
	release := strings.Replace(plainRelease, "{name: web}", "{name: << inputs.name >>, namespace: shop}", 1)
	base := with(pruningRepo, tree{"apps/web/release.yaml": set + strings.ReplaceAll(release, "\n", "\n    ")})
	in := func(old, replacement string) edits { return edits{{"apps/web/release.yaml", old, replacement}} }
	accountFor(t, map[string]change{
		"an input goes":       {base: base, edit: in(", {name: b}", ""), want: "prod/b:removed"},
		"an input comes":      {base: base, edit: in("{name: b}", "{name: b}, {name: c}"), want: "prod/c new-unit"},
		"a key is mistyped":   {base: base, edit: in("inputs.name", "inputs.nome"), want: "broken-by-change apps/web/release.yaml", says: "nome"},
		"a field is mistyped": {base: base, edit: in("suspend", "suspnd"), want: "install-fails apps/web/release.yaml; install-fails apps/web/release.yaml", says: "suspnd"},
	})
}

func TestWhatAChangeDoesWithVariables(t *testing.T) {
	withPostBuild := func(postBuild string) tree {
		return with(pruningRepo, tree{"clusters/prod/apps.yaml": strings.Replace(pruning("apps", "./apps"), "prune:", "postBuild: "+postBuild+", prune:", 1)})
	}
	known, unknown := withPostBuild("{substitute: {size: '2'}}"), withPostBuild("{substituteFrom: [{kind: Secret, name: vault}]}")
	job := func(text string) edits {
		return edits{{"apps/worker/job.yaml", "parallelism: 1", "parallelism: '" + text + "'"}}
	}
	accountFor(t, map[string]change{
		"one that is set":             {base: known, edit: job("${size}"), want: apps},
		"one that is mistyped":        {base: known, edit: job("${szie}"), want: apps + "; broken-by-change clusters/prod/apps.yaml", says: "szie"},
		"one that may be elsewhere":   {base: unknown, edit: job("${szie}"), want: apps},
		"an unknown one as a version": {base: unknown, edit: edits{{"apps/web/release.yaml", "charts/web", "'${chart}'"}}, want: "known-limit apps/web/release.yaml", says: "variable chart"},
	})
}

func TestAnOldFaultIsNewInACopy(t *testing.T) {
	mistyped := plainRelease + "  valeus: {}\n"
	base := with(webChart, tree{"staging/release.yaml": mistyped})
	accountFor(t, map[string]change{
		"copied": {base: base, add: tree{"prod/release.yaml": mistyped}, want: "install-fails prod/release.yaml"},
		"moved":  {base: base, add: tree{"prod/release.yaml": mistyped}, remove: []string{"staging"}},
	})
}
