package checks

import (
	"fmt"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

const upgradeDeletesDataName = "upgrade-deletes-data"

var upgradeDeletesData = rule{applies: triedUpgrade, find: findDeletedData, Rule: Rule{
	Name: upgradeDeletesDataName, Severity: result.Error, Blocks: true,
	Title: "An upgrade, a prune or a removal deleted a PersistentVolumeClaim, a Namespace or a CRD",
	Why:   "What it held goes with it, and no rollback brings that back.",
	Mend: "Keep the object under its old name. To let go of it, first release a version that annotates it with `helm.sh/resource-policy: keep` " +
		"and, for Argo CD, `argocd.argoproj.io/sync-options: Prune=false`. For a Flux Kustomization it is `kustomize.toolkit.fluxcd.io/prune: disabled`.",
	More: "It also covers a PersistentVolumeClaim that is a hook, and those of a removed StatefulSet whose retention policy is Delete.",
}}

func findDeletedData(run *record.Run) []finding {
	var findings []finding
	for _, ref := range run.Upgrade.Deleted {
		findings = append(findings, finding{
			ref: ref, message: describeDeletion(run, ref),
			fix: "Keep the object under its old name, or first merge a change that annotates it with " + keepAnnotation(run) + ". " +
				"If the data may go, add the label `driftgate-accept` to the pull request, or this under waivers in .driftgate.yaml: " +
				fmt.Sprintf("`{rule: %s, object: %s, reason: WHY}`", upgradeDeletesDataName, ref),
		})
	}
	return findings
}

func describeDeletion(run *record.Run, ref object.Ref) string {
	deletion := "The upgrade deletes it"
	switch {
	case run.Upgrade.Removal != "":
		deletion = run.Upgrade.Removal + " That deletes " + ref.String()
	case run.Plain() && run.Upgrade.After.Rendered[ref] == nil:
		deletion = "Pruning deletes it"
	}
	message := deletion + ", and with it " + object.DataIn(ref.GroupKind) + "."
	heir := heirOf(run.Upgrade, ref)
	if heir != "" {
		message += " It stays only if " + heir + " wins the race to take it over."
	}
	return message
}

func keepAnnotation(run *record.Run) string {
	switch {
	case run.Under.Name == spec.FluxKustomize:
		return "`kustomize.toolkit.fluxcd.io/prune: disabled`"
	case run.Deployed && run.Under.Name == spec.ArgoCD:
		return "`argocd.argoproj.io/sync-options: Prune=false,Delete=false`"
	case run.Deployed:
		return "`helm.sh/resource-policy: keep`"
	}
	return "`helm.sh/resource-policy: keep` (for Argo CD, `argocd.argoproj.io/sync-options: Prune=false`)"
}
