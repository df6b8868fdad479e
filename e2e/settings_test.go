package e2e

import (
	"cmp"
	"maps"
	"slices"
	"testing"

	"github.com/driftgate/driftgate/internal/result"
)

func TestTheRenumberedPortHasAVerifiedRemedy(t *testing.T) {
	t.Parallel()
	settings := map[string]string{
		"helm3": "--force", "helm4": "--force-replace", "flux": "--override-manager=kubectl-edit", "argocd": "Replace=true",
	}
	w := fixture(t, "port-renumbered")
	const line = "chart --edits edits.yaml --checks drift"
	target := check(t, w.dir, passed, line)
	wantEqual(t, "the number of findings", len(target.Findings), len(settings))
	for _, f := range target.Findings {
		if f.Rule != result.DriftStuck || f.Remedy == nil || f.Remedy.TradeOff == "" || f.Remedy.VerifiedOn != "Service/app" {
			t.Fatalf("want drift-stuck with a remedy and its price: %+v", f)
		}
		wantText(t, f.Remedy.Setting, settings[f.Reconciler])
	}
	// A user who takes the advice gets what it promised.
	fixed := []string{"helm3:force", "helm4:server-side=false,force-replace", "flux:override-manager=kubectl-edit", "argocd:replace"}
	target = check(t, w.dir, passed, line, reconcilerFlags(fixed)...)
	for _, spec := range fixed {
		wantEqual(t, spec, verdictsUnder(target, spec), verdicts{"service-port-change": result.Converged})
	}
}

func TestReconcilerSettings(t *testing.T) {
	t.Parallel()
	const (
		ignoreInDeployments = "argocd:\n  ignoreDifferences:\n    - group: apps\n      kind: Deployment\n      "
		ignoreReplicas      = ignoreInDeployments + "jsonPointers: [/spec/replicas]\n"
		// A sync that the image calls for also sends the ignored field, unless the Application says otherwise.
		scaleAndHotfix = `
edits:
  - id: scale-and-hotfix
    object: Deployment/web
    patch:
      - {op: replace, path: /spec/replicas, value: 5}
      - {op: replace, path: /spec/template/spec/containers/0/image, value: "example.invalid/web:hotfix"}
`
	)
	for name, c := range map[string]struct {
		spec, config string
		// annotation goes on Service/web.
		annotation string
		want       verdicts
	}{
		"flux warns": {
			spec: "flux:mode=warn",
			want: verdicts{"env-change": result.Reported, "service-port-change": result.Stuck},
		},
		"flux without drift detection corrects at the next upgrade": {
			spec: "flux:mode=disabled",
			want: verdicts{"env-change": result.Converged, "env-add": result.Survived, "secret-change": result.Converged},
		},
		"flux ignore rule": {
			spec: "flux", config: "flux:\n  ignore: [{paths: [/spec/replicas, /data], target: {kind: Deployment}}]\n",
			want: verdicts{"replicas-edit": result.Ignored, "env-change": result.Converged, "env-add": result.Survived, "configmap-change": result.Converged},
		},
		"flux opt-out annotation": {
			spec: "flux", annotation: "helm.toolkit.fluxcd.io/driftDetection: disabled",
			want: verdicts{"service-port-change": result.Ignored, "service-port-change-unnamed": result.Stuck},
		},
		"kustomize-controller's force": {
			spec: "flux-kustomize:force",
			want: verdicts{"service-port-change": result.Converged, "probe-handler-swap": result.Converged},
		},
		"argocd pointer": {
			spec: "argocd", config: ignoreReplicas + scaleAndHotfix,
			want: verdicts{"replicas-edit": result.Ignored, "env-add": result.Survived, "scale-and-hotfix": result.Converged},
		},
		"argocd respects what it ignores": {
			spec: "argocd:respect-ignore-differences", config: ignoreReplicas + scaleAndHotfix,
			want: verdicts{"image-change": result.Converged, "scale-and-hotfix": result.Ignored},
		},
		"argocd jq": {
			spec: "argocd", config: ignoreInDeployments + `jqPathExpressions: ['.spec.template.spec.containers[].env[] | select(.name == "LOG_LEVEL")']`,
			want: verdicts{"env-change": result.Ignored, "env-remove": result.Converged},
		},
		"argocd manager": {
			spec: "argocd", config: ignoreInDeployments + "managedFieldsManagers: [kubectl-set]\n",
			want: verdicts{"env-change-set": result.Ignored, "env-change": result.Converged},
		},
		"argocd replaces one object": {
			spec: "argocd", annotation: "argocd.argoproj.io/sync-options: Replace=true",
			want: verdicts{"service-port-change": result.Converged, "service-port-change-unnamed": result.Stuck},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := fixture(t, "drift").keepEdits(slices.Collect(maps.Keys(c.want))...).write(".driftgate.yaml", cmp.Or(c.config, "version: 1\n"))
			if c.annotation != "" {
				w.annotate("chart/templates/services.yaml", c.annotation)
			}
			target := check(t, w.dir, passed, "chart --edits edits.json --checks drift --reconciler "+c.spec)
			wantEqual(t, "verdicts", verdictsUnder(target, c.spec), c.want)
			for _, f := range target.Findings {
				if verdict := c.want[f.Edit]; verdict != result.Stuck && verdict != result.Survived {
					t.Errorf("%s ended %s, yet raises %s", f.Edit, verdict, f.Rule)
				}
			}
		})
	}
}

// Under plain argocd, the first fixture installs and the second loses its claim.
func TestSyncOptionsOfOneObject(t *testing.T) {
	t.Parallel()
	const options = "argocd.argoproj.io/sync-options: "
	w := fixture(t, "duplicate-env").annotate("chart/templates/deployment.yaml", options+"ServerSideApply=true")
	wantFindings(t, check(t, w.dir, failed, "chart --checks install --reconciler argocd"), "new error install-fails Deployment/app")

	w = fixture(t, "claim-renamed").annotate("base/templates/claim.yaml", options+"Prune=false")
	wantFindings(t, check(t, w.dir, passed, "chart --base base --checks upgrade --reconciler argocd"))
}
