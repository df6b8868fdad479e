package discover

import (
	"fmt"
	"strings"
	"testing"
)

const (
	claim     = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\nspec: {volumeName: a}\n"
	byFolders = "{git: {repoURL: 'https://git.example/fleet', revision: HEAD, directories: [{path: '%s/*'}]}}"
)

func setOf(generators string) tree {
	return tree{"argocd/set.yaml": "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: set}\nspec:\n  generators: [" + generators + "]\n" +
		"  template:\n    metadata: {name: '{{path.basename}}'}\n    spec:\n      project: default\n      destination: {namespace: shop}\n" +
		"      source: {repoURL: 'https://git.example/fleet', path: '{{path}}'}\n"}
}

func TestAGitGeneratorMayRunEmpty(t *testing.T) {
	inApps, inJobs := fmt.Sprintf(byFolders, "apps"), fmt.Sprintf(byFolders, "jobs")
	one, more := with(setOf(inApps), worker), tree{"apps/db/claim.yaml": claim}
	accountFor(t, map[string]change{
		"one folder of two goes":   {base: with(one, more), remove: []string{"apps/worker"}, want: "worker:removed"},
		"the last one goes":        {base: one, remove: []string{"apps"}, want: "worker:removed", says: "Argo CD deletes its resources"},
		"the first one comes":      {base: setOf(inApps), add: worker, want: "worker new-unit"},
		"the pattern is mistyped":  {base: one, edit: edits{{"argocd/set.yaml", "apps/*", "aps/*"}}, want: "broken-by-change argocd/set.yaml", says: "matches nothing"},
		"one generator of two":     {base: with(setOf(inApps+", "+inJobs), worker, tree{"jobs/db/claim.yaml": claim}), remove: []string{"jobs"}, want: "db:removed"},
		"beside one that is empty": {base: with(setOf(inApps+", "+inJobs), worker, more), remove: []string{"apps/db"}, want: "db:removed; known-limit argocd/set.yaml"},
	})
}

func TestAnUnsetVariableFailsWithoutABase(t *testing.T) {
	substituting := strings.Replace(pruning("apps", "./apps"), "prune:", "postBuild: {substitute: {size: a}}, prune:", 1)
	for name, c := range map[string]struct{ kustomization, use, want string }{
		"unset":            {substituting, "${sise}", apps + "; prod/web; install-fails clusters/prod/apps.yaml"},
		"set":              {substituting, "${size}", apps + "; prod/web"},
		"with a default":   {substituting, "${sise:=a}", apps + "; prod/web"},
		"may be elsewhere": {strings.Replace(substituting, "substitute: {size: a}", "substituteFrom: [{kind: Secret, name: vault}]", 1), "${sise}", apps + "; prod/web"},
	} {
		t.Run(name, func(t *testing.T) {
			checkout(t, with(pruningRepo, tree{"clusters/prod/apps.yaml": c.kustomization, "apps/worker/job.yaml": strings.Replace(claim, ": a}", ": '"+c.use+"'}", 1)}))
			got, _ := account(t, Options{})
			same(t, got, c.want)
		})
	}
}

func TestWhatNoExperimentSeesIsNamed(t *testing.T) {
	folder := with(webChart, tree{"shop/release.yaml": plainRelease, "shop/claim.yaml": claim})
	overlay := with(folder, tree{"shop/kustomization.yaml": "resources: [release.yaml, claim.yaml]"})
	release := func(text string) edits { return edits{{"apps/web/release.yaml", "  suspend", text + "\n  suspend"}} }
	accountFor(t, map[string]change{
		"a manifest beside a release": {base: folder, edit: edits{{"shop/claim.yaml", ": a}", ": b}"}}, want: "known-limit shop/claim.yaml", says: "no Kustomization or Application"},
		"it is deleted":               {base: folder, remove: []string{"shop/claim.yaml"}, want: "known-limit shop/claim.yaml"},
		"its overlay drops it":        {base: overlay, edit: edits{{"shop/kustomization.yaml", ", claim.yaml", ""}}, want: "known-limit shop/kustomization.yaml"},
		"it gets a comment":           {base: overlay, edit: edits{{"shop/claim.yaml", "kind:", "# why\nkind:"}}},
		"its folder is renamed":       {base: folder, remove: []string{"shop"}, add: tree{"store/release.yaml": plainRelease, "store/claim.yaml": claim}},
		"only the release goes":       {base: folder, remove: []string{"shop/release.yaml"}, want: "shop/web:removed"},
		"a Kustomization applies it":  {base: pruningRepo, add: tree{"clusters/prod/claim.yaml": claim}, want: "prod/Kustomization/flux-system"},

		"a release's cluster":         {base: pruningRepo, edit: release("  kubeConfig: {secretRef: {name: edge}}"), want: "known-limit apps/web/release.yaml", says: "the cluster"},
		"a release's service account": {base: pruningRepo, edit: release("  serviceAccountName: tenant"), want: "known-limit apps/web/release.yaml"},
		"an Application's repository": {base: argoRepo, edit: edits{{"argocd/worker.yaml", "fleet", "flete"}}, want: "known-limit argocd/worker.yaml", says: "the repository"},
		"its address for SSH":         {base: argoRepo, edit: edits{{"argocd/worker.yaml", "https://git.example/fleet", "ssh://git@git.example/fleet.git"}}},
		"a release's timeout":         {base: pruningRepo, edit: release("  timeout: 9m")},
	})
}

func TestArgoCDsDefaultsNeedNoManifest(t *testing.T) {
	loose := with(worker, tree{"argocd/worker.yaml": cascading("worker", "apps/worker")})
	editing := func(old, replacement string) edits { return edits{{"argocd/worker.yaml", old, replacement}} }
	accountFor(t, map[string]change{
		"the project is mistyped":      {base: loose, edit: editing("default", "defaolt"), want: "broken-reference argocd/worker.yaml", says: "defaolt"},
		"a project from elsewhere":     {base: loose, edit: editing("default", "payments")},
		"its namespace is spelled out": {base: loose, edit: editing("name: worker", "name: worker, namespace: argocd")},
		"it gets another namespace":    {base: loose, edit: editing("name: worker", "name: worker, namespace: team"), want: "worker; worker:removed"},
	})
}

func TestAnOverlayAtTheStartLetsGo(t *testing.T) {
	applications := with(appOfApps, tree{"root.yaml": "", "argocd/kustomization.yaml": "resources: [web.yaml, worker.yaml]"})
	releases := with(webChart, tree{
		"shop/kustomization.yaml": "namespace: shop\nresources: [a.yaml, web]", "shop/a.yaml": strings.Replace(plainRelease, "name: web", "name: a", 1),
		"shop/web/kustomization.yaml": "resources: [release.yaml]", "shop/web/release.yaml": plainRelease,
	})
	nested := with(pruningRepo, tree{"apps/kustomization.yaml": "resources: [web/ks.yaml]", "apps/web/ks.yaml": pruning("web", "./apps/web")})
	accountFor(t, map[string]change{
		"of an Application":        {base: applications, edit: edits{{"argocd/kustomization.yaml", ", worker.yaml", ""}}, want: "worker:removed"},
		"of a folder":              {base: releases, edit: edits{{"shop/kustomization.yaml", ", web", ""}}, want: "shop/web:removed"},
		"not when it is reordered": {base: applications, edit: edits{{"argocd/kustomization.yaml", "web.yaml, worker.yaml", "worker.yaml, web.yaml"}}},
		"not when it is deleted":   {base: applications, remove: []string{"argocd/kustomization.yaml"}},
		"not when it breaks":       {base: applications, edit: edits{{"argocd/kustomization.yaml", "worker", "wroker"}}, want: "broken-by-change argocd/kustomization.yaml"},
		"not when it is included":  {base: applications, add: tree{"top/kustomization.yaml": "resources: [../argocd]"}},
		"a leftover is in no race": {base: nested, remove: []string{"clusters/prod/apps.yaml"}, want: "prod/web:removed", says: "removes Kustomization/apps, so Flux uninstalls"},
	})
}

func TestAMistypedGroupFails(t *testing.T) {
	group := func(name string) edits { return edits{{"apps/web/release.yaml", "helm.toolkit.fluxcd.io", name}} }
	accountFor(t, map[string]change{
		"a HelmRelease's":   {base: pruningRepo, edit: group("helm.toolkit.flux.io"), want: apps + "; install-fails apps/web/release.yaml", says: "nearest is helm.toolkit.fluxcd.io"},
		"an Application's":  {base: appOfApps, edit: edits{{"argocd/worker.yaml", "argoproj.io", "argoproj.com"}}, want: "root; install-fails argocd/worker.yaml"},
		"another project's": {base: pruningRepo, edit: group("apps.open-cluster-management.io"), want: apps + "; prod/web:removed"},
	})
}

func TestAPlaceholderHidesNoChange(t *testing.T) {
	const deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: work}\nspec:\n  replicas: "
	repo := func(replicas string) tree {
		return with(pruningRepo, tree{
			"clusters/prod/apps.yaml": strings.Replace(pruning("apps", "./apps"), "prune:", "postBuild: {substituteFrom: [{kind: Secret, name: vault}]}, prune:", 1),
			"apps/worker/job.yaml":    deployment + replicas,
		})
	}
	accountFor(t, map[string]change{
		"a number becomes a variable": {base: repo("1"), add: repo("${COUNT}"), want: apps},
		"another variable":            {base: repo("${COUNT}"), add: repo("${CUONT}"), want: apps},
		"the same variable":           {base: repo("${COUNT}"), add: repo("${COUNT} # why")},
	})
}
