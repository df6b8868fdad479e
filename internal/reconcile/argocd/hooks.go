package argocd

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
)

type phase string

const (
	preSync    phase = "PreSync"
	syncPhase  phase = "Sync"
	postSync   phase = "PostSync"
	preDelete  phase = "PreDelete"
	postDelete phase = "PostDelete"
)

// helmPhases leaves out Helm's test and rollback hooks, which Argo CD drops.
var helmPhases = map[string]phase{
	"pre-install": preSync, "pre-upgrade": preSync, "post-install": postSync, "post-upgrade": postSync,
	"pre-delete": preDelete, "post-delete": postDelete,
}

// listed returns the entries of an annotation that holds a list.
func listed(obj *unstructured.Unstructured, annotation string) []string {
	return strings.FieldsFunc(object.Annotation(obj, annotation), func(r rune) bool { return r == ',' || r == ' ' })
}

func hasOption(obj *unstructured.Unstructured, option string) bool {
	return slices.Contains(listed(obj, "argocd.argoproj.io/sync-options"), option)
}

// isHook also covers Skip, which is then in no phase.
func isHook(obj *unstructured.Unstructured) bool {
	helm := object.Annotation(obj, "helm.sh/hook")
	return object.Annotation(obj, "argocd.argoproj.io/hook") != "" || helm != "" && helm != "crd-install"
}

func runsIn(hook *unstructured.Unstructured, p phase) bool {
	if own := listed(hook, "argocd.argoproj.io/hook"); len(own) > 0 {
		return slices.Contains(own, string(p))
	}
	return slices.ContainsFunc(listed(hook, "helm.sh/hook"), func(event string) bool { return helmPhases[event] == p })
}

func wave(obj *unstructured.Unstructured) int {
	// What is no number is wave 0.
	n, _ := strconv.Atoi(cmp.Or(object.Annotation(obj, "argocd.argoproj.io/sync-wave"), object.Annotation(obj, "helm.sh/hook-weight")))
	return n
}

// deletePolicy says when a hook is deleted.
func deletePolicy(hook *unstructured.Unstructured) (beforeCreation, onSuccess bool) {
	policies := slices.Concat(listed(hook, "argocd.argoproj.io/hook-delete-policy"), listed(hook, "helm.sh/hook-delete-policy"))
	has := func(names ...string) bool {
		return slices.ContainsFunc(policies, func(policy string) bool { return slices.Contains(names, policy) })
	}
	return len(policies) == 0 || has("BeforeHookCreation", "before-hook-creation"), has("HookSucceeded", "hook-succeeded")
}

// spared reports whether deleting the Application leaves the object.
func spared(live *unstructured.Unstructured) bool {
	return object.RefOf(live).GroupKind == object.CRDKind || hasOption(live, "Delete=false") ||
		object.Annotation(live, "helm.sh/resource-policy") == "keep"
}
