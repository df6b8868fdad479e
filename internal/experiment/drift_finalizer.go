package experiment

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/edit"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/trial"
)

// controller is one that puts a finalizer on a kind.
type controller struct{ manager, finalizer string }

var (
	knownControllers = map[schema.GroupKind]controller{
		object.HelmReleaseKind: {"helm-controller", "finalizers.fluxcd.io"},
		object.ApplicationKind: {"argocd-server", "resources-finalizer.argocd.argoproj.io"},
	}
	anyController = controller{"example-controller", "example.com/cleanup"}
)

func controllerOf(ref object.Ref) controller {
	known, found := knownControllers[ref.GroupKind]
	if !found {
		return anyController
	}
	return known
}

func (c controller) holds(live *unstructured.Unstructured) bool {
	return slices.Contains(live.GetFinalizers(), c.finalizer)
}

// tryFinalizers puts a finalizer on each custom resource, and watches those of objects that the chart did not render.
func (s *Series) tryFinalizers(ctx context.Context) ([]record.Finalizer, error) {
	custom := slices.DeleteFunc(slices.Clone(s.subjects), func(subject *trial.Subject) bool { return !sandbox.Custom(subject.Ref().GroupKind) })
	if len(custom) == 0 {
		return nil, nil
	}
	history, err := s.Sandbox.Follow(ctx, slices.Collect(maps.Keys(knownControllers))...)
	if err != nil {
		return nil, err
	}
	var finalizers []record.Finalizer
	for _, subject := range custom {
		if controllerOf(subject.Ref()).holds(subject.Installed) {
			continue // The chart states it, or its real controller is running.
		}
		finalizer, err := tryFinalizer(ctx, subject)
		if err != nil {
			return nil, err
		}
		finalizers = append(finalizers, finalizer)
	}
	// A controller puts its finalizer back at once, so only the whole history shows that it was gone.
	states, err := history.States(ctx)
	for _, ref := range object.Sorted(states) {
		owner := controllerOf(ref)
		if s.fresh.Rendered[ref] == nil && owner.lostIn(states[ref]) {
			finalizers = append(finalizers, record.Finalizer{Ref: ref, Name: owner.finalizer, LostTo: record.SideEffect})
		}
	}
	return finalizers, err
}

// lostIn reports whether an object had the finalizer, and later lacked it without having been deleted.
func (c controller) lostIn(states []*unstructured.Unstructured) bool {
	first := slices.IndexFunc(states, c.holds)
	return first >= 0 && slices.ContainsFunc(states[first:], func(live *unstructured.Unstructured) bool { return object.Present(live) && !c.holds(live) })
}

func tryFinalizer(ctx context.Context, subject *trial.Subject) (record.Finalizer, error) {
	owner := controllerOf(subject.Ref())
	finalizer := record.Finalizer{Ref: subject.Ref(), Name: owner.finalizer}
	list, err := json.Marshal(append(subject.Installed.GetFinalizers(), owner.finalizer))
	if err != nil {
		return finalizer, err
	}
	lost := func() bool { return subject.Live != nil && !owner.holds(subject.Live) }
	_, err = subject.Try(ctx, edit.Edit{Manager: owner.manager, Patch: []edit.Operation{{Op: "add", Path: "/metadata/finalizers", Value: list}}}, false)
	refused, wasRefused := errors.AsType[*trial.RefusedError](err)
	switch {
	case wasRefused:
		finalizer.Refused = refused.Reason
	case err != nil:
		return finalizer, err
	case lost():
		finalizer.LostTo = record.Correction
	case subject.Resend(ctx) == nil && lost():
		finalizer.LostTo = record.NextUpgrade
	}
	return finalizer, subject.Restore(ctx)
}
