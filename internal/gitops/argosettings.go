package gitops

import (
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/unit"
)

// argoSettings splits an Application's options into a SPEC and the rest.
func argoSettings(name string, app application, helm *argoHelm) (string, unit.ArgoSettings) {
	policy := app.Spec.SyncPolicy
	automated := policy.Automated != nil && (policy.Automated.Enabled == nil || *policy.Automated.Enabled)
	settings := unit.ArgoSettings{
		Name: name, IgnoreDifferences: app.Spec.IgnoreDifferences,
		SkipCRDs: helm.SkipCRDs, SkipSchemaValidation: helm.SkipSchemaValidation,
		NoSelfHeal: !automated || !policy.Automated.SelfHeal, NoPrune: !automated || !policy.Automated.Prune,
		RenderNamespace:  helm.Namespace,
		NoNamespace:      app.Spec.Destination.Namespace == "",
		MigrationManager: app.Metadata.Annotations["argocd.argoproj.io/client-side-apply-migration-manager"],
		KubeVersion:      helm.KubeVersion, APIVersions: helm.APIVersions,
	}
	inSpec := map[string]string{
		"ServerSideApply=true":          "server-side-apply",
		"Replace=true":                  "replace",
		"RespectIgnoreDifferences=true": "respect-ignore-differences",
	}
	var options []string
	for _, option := range policy.SyncOptions {
		if inSpec[option] != "" {
			options = append(options, inSpec[option])
		} else {
			settings.SyncOptions = append(settings.SyncOptions, option)
		}
	}
	compare := strings.Split(strings.ReplaceAll(app.Metadata.Annotations["argocd.argoproj.io/compare-options"], " ", ""), ",")
	if slices.Contains(compare, "ServerSideDiff=true") && !slices.Contains(compare, "ServerSideDiff=false") {
		options = append(options, "server-side-diff")
	}
	slices.Sort(settings.SyncOptions)
	slices.Sort(options)
	return strings.TrimSuffix(string(spec.ArgoCD)+":"+strings.Join(slices.Compact(options), ","), ":"), settings
}
