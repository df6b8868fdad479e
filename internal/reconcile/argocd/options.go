package argocd

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
)

const (
	syncOptions   = "argocd.argoproj.io/sync-options"
	outOfSyncOnly = "ApplyOutOfSyncOnly=true"
)

// options are those of the Application's that a remedy changes.
type options struct {
	spec.Spec
	// migrated is the manager whose fields a server-side apply takes over first.
	migrated string
}

func hasOption(obj *unstructured.Unstructured, option string) bool {
	return slices.Contains(listed(obj, syncOptions), option)
}

func (r *Reconciler) appHasOption(option string) bool {
	return slices.Contains(r.current.settings.SyncOptions, option)
}

// option is the object's value for Prune or Delete, or else the Application's.
func (r *Reconciler) option(obj *unstructured.Unstructured, key string) string {
	for _, entry := range slices.Concat(listed(obj, syncOptions), r.current.settings.SyncOptions) {
		if value, found := strings.CutPrefix(entry, key+"="); found {
			return value
		}
	}
	return ""
}

// refusesPrune takes a confirmation that nobody has given yet for a refusal.
func (r *Reconciler) refusesPrune(live *unstructured.Unstructured) bool {
	prune := r.option(live, "Prune")
	return r.current.settings.NoPrune || prune == "false" || prune == "confirm"
}

// spared reports whether deleting the Application leaves the object.
func (r *Reconciler) spared(live *unstructured.Unstructured) bool {
	return object.RefOf(live).GroupKind == object.CRDKind || r.option(live, "Delete") == "false" ||
		slices.Contains(listed(live, "helm.sh/resource-policy"), "keep")
}

// Keeps implements reconcile.Reconciler.
func (r *Reconciler) Keeps(live *unstructured.Unstructured) bool {
	return r.spared(live) || r.refusesPrune(live) || excluded(object.RefOf(live).GroupKind)
}
