package e2e

import (
	"slices"
	"strings"
	"testing"
)

const claim = `apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: "{{ .Release.Name }}-data"}
spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`

func TestAClaimMayOnlyGrow(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		change *strings.Replacer
		code   int
	}{
		"larger":                   {strings.NewReplacer("1Gi", "2048Mi"), passed},
		"smaller":                  {strings.NewReplacer("1Gi", "900Mi"), failed},
		"larger, in another class": {strings.NewReplacer("1Gi", "2Gi", "fast", "slow"), failed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t).chart("old/chart", claim).chart("new/chart", c.change.Replace(claim))
			target := check(t, w.dir, c.code, "new/chart --base old/chart --checks upgrade")
			if c.code == failed {
				wantEqual(t, "findings", strings.Count(strings.Join(findings(target), ","), "error upgrade-fails"), len(target.Reconcilers))
				return
			}
			// The way back would shrink it.
			wantFindings(t, target, slices.Repeat([]string{"new warning rollback-fails PersistentVolumeClaim/chart-data"}, len(target.Reconcilers))...)
			wantText(t, strings.Join(target.Notes, " "), "grows from 1Gi to 2Gi", "allowVolumeExpansion")
			wantText(t, target.Changes[0].Objects[0].Diff, "+ storage: 2Gi")
		})
	}
}

func TestRenamingAnApplicationsReleasePrunesItsClaim(t *testing.T) {
	t.Parallel()
	for old, renamed := range map[string]string{"releaseName: web": "releaseName: site", "namespace: staging": "namespace: other"} {
		w := fixture(t, "gitops/argocd").write("charts/web/templates/claim.yaml", claim).commit().replace("apps/staging.yaml", old, renamed)
		wantFindings(t, check(t, w.dir, failed, "--base main --checks upgrade"), "new error upgrade-deletes-data PersistentVolumeClaim/web-data")
	}
}
