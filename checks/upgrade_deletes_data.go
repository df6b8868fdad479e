package checks

import (
	"fmt"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

const upgradeDeletesDataName = "upgrade-deletes-data"

var upgradeDeletesData = rule{applies: triedUpgrade, find: findDeletedData, Rule: Rule{
	Name: upgradeDeletesDataName, Severity: result.Error, Blocks: true,
	Title: "The upgrade deleted a PersistentVolumeClaim, a Namespace or a CRD",
	Why:   "What it held goes with it, and no rollback brings that back.",
	Mend: "Keep the object under its old name. To let go of it, first release a version that annotates it with `helm.sh/resource-policy: keep` " +
		"and, for Argo CD, `argocd.argoproj.io/sync-options: Prune=false`.",
	More: "It also covers a PersistentVolumeClaim that is a hook, and those of a removed StatefulSet whose retention policy is Delete.",
}}

func findDeletedData(run *record.Run) []finding {
	var findings []finding
	for _, ref := range run.Upgrade.Deleted {
		findings = append(findings, finding{
			ref: ref, message: "The upgrade deletes it, and with it " + object.DataIn(ref.GroupKind) + ".",
			fix: "Keep the object under its old name, or first annotate it with `helm.sh/resource-policy: keep` (for Argo CD, `argocd.argoproj.io/sync-options: Prune=false`). " +
				"If the data may go, add the label `driftgate-accept` to the pull request, or this under waivers in .driftgate.yaml: " +
				fmt.Sprintf("`{rule: %s, object: %s, reason: WHY}`", upgradeDeletesDataName, ref),
		})
	}
	return findings
}
