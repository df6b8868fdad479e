package argocd

import (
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

var syncPhases = []phase{preSync, syncPhase, postSync}

// helmPhases leaves out Helm's test and rollback hooks, which Argo CD drops.
var helmPhases = map[string]phase{
	"pre-install": preSync, "pre-upgrade": preSync, "post-install": postSync, "post-upgrade": postSync,
	"pre-delete": preDelete, "post-delete": postDelete,
}

// listed returns the entries of an annotation that holds a list.
func listed(obj *unstructured.Unstructured, annotation string) []string {
	var entries []string
	for entry := range strings.SplitSeq(object.Annotation(obj, annotation), ",") {
		entries = append(entries, strings.TrimSpace(entry))
	}
	return entries
}

func hasAny(entries []string, wanted ...string) bool {
	return slices.ContainsFunc(entries, func(entry string) bool { return slices.Contains(wanted, entry) })
}

// runsIn lets Argo CD's annotation override Helm's in a sync. On deletion both count. Skip is in no phase.
func runsIn(hook *unstructured.Unstructured, p phase) bool {
	own := listed(hook, object.ArgoHook)
	if slices.Contains(own, string(p)) {
		return true
	}
	if slices.Contains(syncPhases, p) && hasAny(own, string(preSync), string(syncPhase), string(postSync), "SyncFail", "Skip") {
		return false
	}
	return slices.ContainsFunc(listed(hook, object.HelmHook), func(event string) bool { return helmPhases[event] == p })
}

func wave(obj *unstructured.Unstructured) int {
	for _, annotation := range []string{"argocd.argoproj.io/sync-wave", "helm.sh/hook-weight"} {
		if n, err := strconv.Atoi(object.Annotation(obj, annotation)); err == nil {
			return n
		}
	}
	return 0
}

// deletePolicy says when a hook is deleted. With no policy that Argo CD knows, that is before it is made again.
func deletePolicy(hook *unstructured.Unstructured) (beforeCreation, onSuccess bool) {
	own, helm := listed(hook, "argocd.argoproj.io/hook-delete-policy"), listed(hook, "helm.sh/hook-delete-policy")
	has := func(ownName, helmName string) bool { return hasAny(own, ownName) || hasAny(helm, helmName) }
	onSuccess = has("HookSucceeded", "hook-succeeded")
	return has("BeforeHookCreation", "before-hook-creation") || !onSuccess && !has("HookFailed", "hook-failed"), onSuccess
}
