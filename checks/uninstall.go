package checks

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/lab"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/sandbox"
)

const uninstallName = "uninstall"

var uninstall = Check{Name: uninstallName, Rules: []Rule{leftovers, uninstallHangs}, Run: runUninstall}

var leftovers = Rule{
	Name: "leftovers", Severity: result.Warning,
	Title: "An object outlives the release",
	Why:   "It stays in the cluster for good, with any access that it grants, and can get in the way of the next install.",
	Mend:  "Give a hook helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded, or make it an ordinary object. If it should stay, say so with helm.sh/resource-policy: keep.",
	More:  "Not counted: crds/, objects marked keep, a StatefulSet's claims, a Job with ttlSecondsAfterFinished, and CRDs under Argo CD, which never deletes one.",
}

var uninstallHangs = Rule{
	Name: "uninstall-hangs", Severity: result.Error,
	Title: "Removing the release cannot finish",
	Why:   "The object stays in Terminating, and blocks its namespace's deletion, until someone edits it by hand.",
	Mend:  "Leave the finalizer out of the template, or delete the object in a pre-delete hook while its controller still runs.",
	More:  "With simulated pods, a finalizer on a custom resource whose CRD comes from outside the release is not judged: its controller would outlive the release.",
}

// collection is how long the garbage collector gets for an object whose owner has gone.
const collection = 5 * time.Second

// runUninstall removes a release that has been upgraded once, so that the hooks of upgrades count too.
func runUninstall(ctx context.Context, s *lab.Session) (err error) {
	if s.Upgraded {
		// The rollout check's upgrades will do if nothing is found. A finding must not be their doing.
		earlier := s.Report
		if err := remove(ctx, s); err != nil || len(s.Findings) == len(earlier.Findings) {
			return err
		}
		s.Report = earlier
		if s.Reconciler, _, err = s.Install(ctx, s.Release, s.Spec); err != nil {
			return err
		}
	}
	_, err = s.Upgrade(ctx, s.Reconciler, s.Input(s.Release, s.Spec))
	if _, err = lab.AsFailure(err); err != nil {
		return err
	}
	return remove(ctx, s)
}

func remove(ctx context.Context, s *lab.Session) error {
	failure, err := lab.AsFailure(s.Attempt(func() error { return s.Reconciler.Uninstall(ctx) }))
	if failure != nil {
		for _, ref := range object.Sorted(failure.Reasons) {
			f := uninstallHangs.finding("Removing the release fails.")
			f.Mend = installFails.Mend
			s.FindFailure(ref, failure, f)
		}
	}
	if failure != nil || err != nil {
		return err
	}
	remaining, err := s.Sandbox.Remaining(ctx)
	if err != nil {
		return err
	}
	held, err := s.Sandbox.AwaitGone(ctx, remaining)
	if err != nil || len(held) > 0 {
		reportHeld(s, held)
		return err
	}
	_, err = sandbox.Poll(ctx, collection, func() (_ bool, err error) {
		remaining, err = s.Sandbox.Remaining(ctx)
		remaining = slices.DeleteFunc(remaining, func(live *unstructured.Unstructured) bool { return meantToStay(s, live) })
		return !slices.ContainsFunc(remaining, func(live *unstructured.Unstructured) bool { return len(live.GetOwnerReferences()) > 0 }), err
	})
	for _, live := range remaining {
		f := leftovers.finding("It is still there after the release has been removed.")
		if isHook(live) {
			f.Message = "This hook is still there after the release has been removed."
		}
		s.Find(object.RefOf(live), nil, f)
	}
	return err
}

func meantToStay(s *lab.Session, live *unstructured.Unstructured) bool {
	ref := object.RefOf(live)
	expires := ref.GroupKind == object.JobKind && object.Map(live.Object, "spec")["ttlSecondsAfterFinished"] != nil
	return expires || s.Reconciler.Keeps(live) ||
		slices.ContainsFunc(s.Fresh.Manifests, func(m object.Manifest) bool { return m.Ref() == ref && m.FromCRDFolder() })
}

// reportHeld blames the objects with finalizers of their own, rather than a namespace or CRD that waits for them.
func reportHeld(s *lab.Session, held []*unstructured.Unstructured) {
	if culprits := slices.DeleteFunc(slices.Clone(held), func(live *unstructured.Unstructured) bool { return len(sandbox.PodFinalizers(live)) == 0 }); len(culprits) > 0 {
		held = culprits
	}
	for _, live := range held {
		ref := object.RefOf(live)
		finalizers := strings.Join(live.GetFinalizers(), ", ")
		ownKind := slices.ContainsFunc(s.Fresh.Manifests, func(m object.Manifest) bool {
			return m.Ref().GroupKind == object.CRDKind && sandbox.DefinedKind(m.Unstructured) == ref.GroupKind
		})
		if sandbox.Custom(ref.GroupKind) && !ownKind && !s.Sandbox.RealPods() {
			s.Skip(result.NotChecked{Check: uninstallName, Object: ref.String(), Reason: fmt.Sprintf("its finalizer %s is for a controller that does not run here", finalizers)})
			continue
		}
		if ref.GroupKind == object.NamespaceKind && finalizers == "" {
			finalizers = "kubernetes"
		}
		s.Find(ref, finalizersField, uninstallHangs.finding(fmt.Sprintf("It stays in Terminating: nothing removes the finalizer %s.", finalizers)))
	}
}
