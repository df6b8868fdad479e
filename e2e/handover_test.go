package e2e

import "testing"

// The real tools did this with a change that hands the release over and drops an env var.
func TestHandovers(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		from, to    string
		staysBehind bool
	}{
		{"helm3", "helm4", false},
		{"helm3", "flux", false},
		{"helm4", "flux", true},
		{"helm3", "argocd", true},
		{"helm4", "argocd:server-side-apply", true},
	} {
		t.Run(c.from+" to "+c.to, func(t *testing.T) {
			t.Parallel()
			w := fixture(t, "drift").add("base", "drift/chart").
				replace("chart/Chart.yaml", "1.0.0", "1.1.0").
				replace("chart/templates/deployment.yaml", "            - {name: MODE, value: prod}\n", "")
			line := "chart --base base --checks upgrade --installed-by " + c.from + " --reconciler " + c.to
			if !c.staysBehind {
				target := check(t, w.dir, passed, line)
				wantFindings(t, target)
				wantEqual(t, "restarts", restarted(target), []string{"Deployment/web"})
				return
			}
			target := check(t, w.dir, failed, line)
			wantFindings(t, target, "new error upgrade-diverges Deployment/web")
			wantText(t, target.Findings[0].Field, "env", "MODE")
			wantEqual(t, "restarts", restarted(target), nil)
		})
	}
}

func TestWhatArgoCDPrunes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ flags, option string }{
		"after a change of settings": {"--installed-by argocd", "Validate=true"},
		"not if told so":             {"", "Prune=false"},
		"not without confirmation":   {"", "Prune=confirm"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dropped := "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: dropped, annotations: {argocd.argoproj.io/sync-options: " + c.option + "}}\n"
			w := newWorkspace(t).chart("new/chart", configMap).chart("old/chart", configMap+dropped)
			wantFindings(t, check(t, w.dir, passed, "new/chart --base old/chart --checks upgrade --reconciler argocd:server-side-apply "+c.flags))
		})
	}
}
