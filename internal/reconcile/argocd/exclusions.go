package argocd

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/object"
)

// exclusions are the resource.exclusions that Argo CD ships in argocd-cm. It never syncs these kinds.
var exclusions = []struct{ groups, kinds []string }{
	{[]string{"", "discovery.k8s.io"}, []string{"Endpoints", "EndpointSlice"}},
	{[]string{"coordination.k8s.io"}, []string{"Lease"}},
	{[]string{"authentication.k8s.io", "authorization.k8s.io"}, []string{
		"LocalSubjectAccessReview", "SelfSubjectAccessReview", "SelfSubjectReview", "SelfSubjectRulesReview", "SubjectAccessReview", "TokenReview",
	}},
	{[]string{"certificates.k8s.io"}, []string{"CertificateSigningRequest"}},
	{[]string{"cert-manager.io"}, []string{"CertificateRequest"}},
	{[]string{"cilium.io"}, []string{"CiliumEndpoint", "CiliumEndpointSlice", "CiliumIdentity"}},
	{[]string{"kyverno.io", "reports.kyverno.io", "wgpolicyk8s.io"}, []string{
		"AdmissionReport", "BackgroundScanReport", "ClusterAdmissionReport", "ClusterBackgroundScanReport",
		"ClusterEphemeralReport", "ClusterPolicyReport", "EphemeralReport", "PolicyReport", "UpdateRequest",
	}},
}

func excluded(kind schema.GroupKind) bool {
	for _, exclusion := range exclusions {
		if slices.Contains(exclusion.groups, kind.Group) && slices.Contains(exclusion.kinds, kind.Kind) {
			return true
		}
	}
	return false
}

func exclusionNote(refs []object.Ref) string {
	var kinds []string
	for _, ref := range refs {
		kinds = append(kinds, ref.Kind)
	}
	slices.Sort(kinds)
	return "Argo CD does not create the chart's " + strings.Join(slices.Compact(kinds), ", ") +
		" objects unless their kind is taken out of resource.exclusions in argocd-cm, so they were left out under it."
}
