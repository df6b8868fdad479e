package checks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/edit"
	"github.com/driftgate/driftgate/internal/lab"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/trial"
)

var finalizerLost = Rule{
	Name: "finalizer-lost", Severity: result.Error,
	Title: "A reconciliation removed a finalizer that a controller had put on an object",
	Why:   "If the object is deleted before its controller notices, nothing cleans up after it.",
	Mend:  "Do not replace whole objects (force, force-replace, Replace=true). If you do not, an admission policy or an aggregated API rebuilds the object: make it keep metadata.finalizers.",
	More: "A finalizer goes on each custom resource of the release. HelmReleases and Applications that the chart did not render are watched too, " +
		"since an aggregated API can drop the finalizer of the object behind the one applied; only --pods real runs such an API.",
}

var finalizersField = object.Changes{{Path: object.PathOf("metadata", "finalizers")}}

// guardian is a controller that puts a finalizer on a kind.
type guardian struct{ manager, finalizer, orphans string }

var (
	guardians = map[schema.GroupKind]guardian{
		{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}: {"helm-controller", "finalizers.fluxcd.io", "its whole Helm release: every object and the release Secrets"},
		{Group: "argoproj.io", Kind: "Application"}:            {"argocd-server", "resources-finalizer.argocd.argoproj.io", "every object of the Application"},
	}
	anyGuardian = guardian{"example-controller", "example.com/cleanup", "whatever its controller made for it"}
)

func guardianOf(ref object.Ref) guardian {
	if known, found := guardians[ref.GroupKind]; found {
		return known
	}
	return anyGuardian
}

func tryFinalizers(ctx context.Context, s *lab.Session) error {
	custom := slices.DeleteFunc(slices.Clone(s.Subjects), func(subject *trial.Subject) bool { return !sandbox.Custom(subject.Ref().GroupKind) })
	if len(custom) == 0 {
		return nil
	}
	before, err := bystanders(ctx, s)
	if err != nil {
		return err
	}
	for _, subject := range custom {
		if err := tryFinalizer(ctx, s, subject); err != nil {
			return err
		}
	}
	after, err := bystanders(ctx, s)
	for _, ref := range object.Sorted(before) {
		finalizer := guardianOf(ref).finalizer
		if lab.Present(after[ref]) && slices.Contains(before[ref].GetFinalizers(), finalizer) && !slices.Contains(after[ref].GetFinalizers(), finalizer) {
			reportLostFinalizer(s, ref, "Reconciling the release's custom resources")
		}
	}
	return err
}

// bystanders are the HelmReleases and Applications that the chart did not render.
func bystanders(ctx context.Context, s *lab.Session) (object.Set, error) {
	found := object.Set{}
	for kind := range guardians {
		all, err := s.Sandbox.List(ctx, kind, "", "")
		if err != nil {
			return nil, err
		}
		for _, obj := range all {
			if ref := object.RefOf(&obj); s.Fresh.Rendered[ref] == nil {
				found[ref] = &obj
			}
		}
	}
	return found, nil
}

func tryFinalizer(ctx context.Context, s *lab.Session, subject *trial.Subject) error {
	g := guardianOf(subject.Ref())
	if slices.Contains(subject.Installed.GetFinalizers(), g.finalizer) {
		return nil // The chart states it, or its real controller is running.
	}
	finalizers, err := json.Marshal(append(subject.Installed.GetFinalizers(), g.finalizer))
	if err != nil {
		return err
	}
	lost := func() bool { return subject.Live != nil && !slices.Contains(subject.Live.GetFinalizers(), g.finalizer) }
	_, err = subject.Try(ctx, edit.Edit{Manager: g.manager, Patch: []edit.Operation{{Op: "add", Path: "/metadata/finalizers", Value: finalizers}}}, false)
	switch refused, wasRefused := errors.AsType[*trial.RefusedError](err); {
	case wasRefused:
		s.Skip(result.NotChecked{Check: driftName, Object: subject.Ref().String(), Reason: "no finalizer could be put on it: " + refused.Reason})
	case err != nil:
		return err
	case lost():
		reportLostFinalizer(s, subject.Ref(), "A reconciliation")
	case subject.Resend(ctx) == nil && lost():
		reportLostFinalizer(s, subject.Ref(), "The next upgrade")
	}
	return subject.Restore(ctx)
}

func reportLostFinalizer(s *lab.Session, ref object.Ref, culprit string) {
	g := guardianOf(ref)
	f := finalizerLost.finding(fmt.Sprintf("%s removes a controller's finalizer. Deleting the object then orphans %s.", culprit, g.orphans))
	f.Diff = "- finalizers: " + g.finalizer
	s.Find(ref, finalizersField, f)
}
