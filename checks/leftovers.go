package checks

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/pod"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/reference"
	"github.com/driftgate/driftgate/internal/result"
)

// makeOrdinary asks for a new name, since an upgrade refuses an object that a hook left.
const makeOrdinary = "make it an ordinary object under a new name: Helm does not adopt what a hook made. " + keepOnPurpose

const keepOnPurpose = "If it should stay, say so with `helm.sh/resource-policy: keep`."

var leftovers = rule{applies: removed, find: findLeftovers, Rule: Rule{
	Name: "leftovers", Severity: result.Warning, Local: true,
	Title: "An object outlives the release",
	Why:   "It stays in the cluster for good, with any access that it grants, and can get in the way of the next install.",
	Mend:  "If only other hooks use it, give it `helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded`. Otherwise " + makeOrdinary,
	More:  "Not counted: crds/, objects marked keep, a StatefulSet's PersistentVolumeClaims, a Job with ttlSecondsAfterFinished, and CRDs under Argo CD, which never deletes one.",
}}

func removed(run *record.Run) bool {
	return run.Uninstall != nil && run.Uninstall.Failure == nil && len(run.Uninstall.Held) == 0
}

func findLeftovers(run *record.Run) []finding {
	var findings []finding
	for _, left := range run.Uninstall.Left {
		f := finding{ref: left.Ref, message: "It is still there after the release has been removed.", fix: "Delete it in a `post-delete` hook. " + keepOnPurpose}
		if left.Hook {
			f.message, f.fix = "This hook is still there after the release has been removed.", leftHookFix(run, left.Ref)
		}
		findings = append(findings, f)
	}
	return findings
}

// leftHookFix is empty where nothing shows who uses the hook.
func leftHookFix(run *record.Run, hook object.Ref) string {
	if hook.GroupKind == object.JobKind || hook.GroupKind == object.PodKind {
		return "Give it `helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded`."
	}
	objects := run.Install.Objects()
	for _, user := range usersOf(hook, objects) {
		if !object.IsHook(objects[user]) {
			return user.String() + " needs it after the hooks have run, so `hook-succeeded` would break that. Instead, " + makeOrdinary
		}
	}
	return ""
}

// usersOf returns the objects that need one: directly, or through the bindings of their ServiceAccount.
func usersOf(used object.Ref, objects object.Set) []object.Ref {
	links := reference.Follow(objects, nil)
	needed, users := []object.Ref{used}, []object.Ref(nil)
	for _, link := range links {
		if link.To.Object == used {
			needed, users = append(needed, link.From), append(users, link.From)
		}
	}
	for _, link := range links {
		if link.To.Object.GroupKind == pod.AccountKind && slices.Contains(needed, link.From) && used.GroupKind != pod.AccountKind {
			needed = append(needed, link.To.Object)
		}
	}
	for _, ref := range object.Sorted(objects) {
		if slices.Contains(pod.Kinds, ref.GroupKind) && needsAny(objects[ref], needed) {
			users = append(users, ref)
		}
	}
	return users
}

func needsAny(workload *unstructured.Unstructured, refs []object.Ref) bool {
	return slices.ContainsFunc(pod.Needs(workload), func(need pod.Need) bool { return slices.Contains(refs, need.Object) }) ||
		slices.ContainsFunc(pod.Reads(workload), func(read pod.Read) bool { return slices.Contains(refs, read.Config) })
}
