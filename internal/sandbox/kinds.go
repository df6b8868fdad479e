package sandbox

import (
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/driftgate/driftgate/internal/object"
)

const aggregatorGroup = "apiregistration.k8s.io"

// Custom reports whether a kind is not one of Kubernetes' own.
func Custom(kind schema.GroupKind) bool {
	return !scheme.Scheme.IsGroupRegistered(kind.Group) && kind.Group != crds.Group && kind.Group != aggregatorGroup
}

// builtInGroups has, for the name of each of Kubernetes' own kinds, the groups that it is in.
var builtInGroups = sync.OnceValue(func() map[string][]string {
	groups := map[string][]string{object.CRDKind.Kind: {crds.Group}, "APIService": {aggregatorGroup}}
	for kind := range scheme.Scheme.AllKnownTypes() {
		groups[kind.Kind] = append(groups[kind.Kind], kind.Group)
	}
	return groups
})

// namesakes are real CRDs in Kubernetes' own domain that have the name of a built-in kind.
var namesakes = []schema.GroupKind{{Group: "migration.k8s.io", Kind: "StorageVersionMigration"}}

// definable reports whether some CRD could and would define the kind. A built-in kind under a mistyped group has none.
func definable(kind schema.GroupKind) bool {
	if !Custom(kind) || !strings.Contains(kind.Group, ".") {
		return false
	}
	groups := builtInGroups()[kind.Kind]
	community := strings.HasSuffix(kind.Group, ".x-k8s.io") || strings.HasSuffix(kind.Group, ".sigs.k8s.io")
	if len(groups) == 0 || community || slices.Contains(namesakes, kind) {
		return true
	}
	// Only Kubernetes' API review gives out groups in its own domains.
	return !apihelpers.IsProtectedCommunityGroup(kind.Group) && !slices.ContainsFunc(groups, func(group string) bool {
		const slips = 2
		return strings.HasSuffix(group, ".k8s.io") &&
			(strings.HasPrefix(group, kind.Group+".") || levenshtein.ComputeDistance(group, kind.Group) <= slips)
	})
}
