package e2e

import (
	"testing"

	"github.com/driftgate/driftgate/internal/result"
)

func TestGitOpsRepositories(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		reconcilers map[string][]string
		// file has "hello from", which a pull request changes.
		file string
		// greetings are the new values that the changed targets must get.
		greetings map[string]string
	}{
		"flux": {
			map[string][]string{"production/web": {"flux:source=git"}, "staging/web": {"flux:mode=disabled,source=git"}},
			"apps/base/release.yaml",
			map[string]string{"production/web": "welcome to production", "staging/web": "welcome to staging"},
		},
		"argocd": {
			map[string][]string{"web-production": {"argocd:server-side-apply"}, "web-staging": {"argocd"}},
			"values/production.yaml",
			map[string]string{"web-production": "welcome to production"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := fixture(t, "gitops/"+name).commit()
			reconcilers := map[string][]string{}
			for _, target := range driftgate(t, w.dir, passed, checkJSON).result().Targets {
				reconcilers[target.Name] = target.Reconcilers
				wantEqual(t, target.Name+": env-change", verdictsUnder(target, target.Reconcilers[0])["env-change"], result.Converged)
			}
			wantEqual(t, "targets", reconcilers, c.reconcilers)

			w.replace(c.file, "hello from", "welcome to")
			changed := driftgate(t, w.dir, passed, checkJSON+"--base main --checks upgrade,version").result().Targets
			wantEqual(t, "the number of changed targets", len(changed), len(c.greetings))
			for _, target := range changed {
				wantFindings(t, target)
				wantEqual(t, target.Name+": restarts", restarted(target), []string{"Deployment/web"})
				wantText(t, target.Changes[0].Objects[0].Diff, "+ value: "+c.greetings[target.Name])
			}
			wantEqual(t, "git status", w.git("status", "--porcelain"), " M "+c.file+"\n")
		})
	}
}

func restarted(target result.Target) []string {
	var workloads []string
	for _, change := range target.Changes {
		for _, restart := range change.Restarts {
			workloads = append(workloads, restart.Object)
		}
	}
	return workloads
}
