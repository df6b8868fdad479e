// Package trial makes one edit to one live object, lets a reconciler correct it, and says how that ended.
//
// It never upgrades the whole release, so a trial costs the same in a chart of any size.
package trial

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/driftgate/driftgate/internal/edit"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile"
	"github.com/driftgate/driftgate/internal/sandbox"
)

// conflictRetries is how often a write is tried again when a controller got there first.
const conflictRetries = 20

// Subject is one object of an installed release. Its trials run one after another.
type Subject struct {
	// Desired is the object as the chart states it.
	Desired *unstructured.Unstructured
	// Installed is the state that every trial starts from, managedFields included.
	Installed *unstructured.Unstructured
	// Live is the state last seen; nil if the object is gone.
	Live *unstructured.Unstructured

	sandbox    *sandbox.Sandbox
	reconciler reconcile.Reconciler
	client     dynamic.ResourceInterface
	// noise is what a correction changes even when nobody has edited anything.
	noise object.Changes
	// controlled is set once the installed state has been seen to be in sync.
	controlled bool
}

// NewSubject takes the object as it is now for its installed state.
func NewSubject(box *sandbox.Sandbox, r reconcile.Reconciler, desired, live *unstructured.Unstructured) (*Subject, error) {
	client, err := box.Client(live)
	return &Subject{Desired: desired, Installed: live, Live: live, sandbox: box, reconciler: r, client: client}, err
}

// Ref is the object's.
func (s *Subject) Ref() object.Ref { return object.RefOf(s.Desired) }

func (s *Subject) look(ctx context.Context) (err error) {
	s.Live, err = s.sandbox.Settled(ctx, s.Desired)
	return err
}

// RefusedError is an edit that could not be made, and so is no trial.
type RefusedError struct{ Reason string }

func (e *RefusedError) Error() string { return e.Reason }

// Make brings the object back to its installed state, and makes the edit.
func (s *Subject) Make(ctx context.Context, e edit.Edit) error {
	if e.Delete {
		return s.delete(ctx)
	}
	// A PUT carries the installed managedFields with it, which saves a write. A scale cannot.
	if err := s.restore(ctx, e.Subresource != ""); err != nil {
		return err
	}
	edited, err := e.Apply(s.Installed)
	if err != nil {
		return &RefusedError{s.sandbox.Shorten(err.Error())}
	}
	if s.sandbox.RealPods() {
		keepFromPulling(s.Installed, edited)
	}
	if e.Subresource == "" {
		err = s.put(ctx, edited, e.FieldManager())
	} else {
		err = s.scale(ctx, edited, e.FieldManager())
	}
	var status apierrors.APIStatus
	switch {
	case s.sandbox.ClusterErr() != nil:
		return s.sandbox.ClusterErr()
	case errors.As(err, &status) && !apierrors.IsConflict(err) && !apierrors.IsInternalError(err):
		return &RefusedError{s.sandbox.Reason(s.Ref(), err)}
	case err == nil && len(object.Diff(s.Installed, s.Live)) == 0:
		return &RefusedError{"it changes nothing"}
	}
	return err
}

func (s *Subject) delete(ctx context.Context) error {
	if len(sandbox.PodFinalizers(s.Installed)) > 0 || s.sandbox.RealPods() && s.Ref().GroupKind == object.ClaimKind {
		return &RefusedError{"a finalizer would hold the object"}
	}
	s.Live = nil
	return s.sandbox.Delete(ctx, s.Installed)
}

func (s *Subject) scale(ctx context.Context, edited *unstructured.Unstructured, manager string) error {
	replicas, _ := object.Replicas(edited)
	patch := fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas)
	if _, err := s.client.Patch(ctx, s.Ref().Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: manager}, "scale"); err != nil {
		return err
	}
	return s.look(ctx)
}

// put stores exactly this content, whatever controllers have written to the bookkeeping meanwhile.
func (s *Subject) put(ctx context.Context, content *unstructured.Unstructured, manager string) error {
	for attempt := 0; ; attempt++ {
		stored, err := s.client.Update(ctx, onto(s.Live, content), metav1.UpdateOptions{FieldManager: manager})
		if err == nil {
			s.Live = stored
		}
		if !apierrors.IsConflict(err) || attempt == conflictRetries {
			return err
		}
		if failure := s.look(ctx); failure != nil || s.Live == nil {
			return errors.Join(err, failure)
		}
	}
}

// onto returns a copy of content with the bookkeeping of live.
func onto(live, content *unstructured.Unstructured) *unstructured.Unstructured {
	merged := content.DeepCopy()
	carry := func(from, to map[string]any, keys ...string) {
		for _, key := range keys {
			if value, present := from[key]; present {
				to[key] = value
			} else {
				delete(to, key)
			}
		}
	}
	carry(live.Object, merged.Object, "status")
	carry(object.Map(live.Object, "metadata"), object.Map(merged.Object, "metadata"), object.ServerMetadata...)
	for _, key := range object.ControllerAnnotations {
		if value := object.Annotation(live, key); value != "" {
			object.SetMetadata(merged, "annotations", key, value)
		}
	}
	return merged
}

// Restore leaves the object as it was installed.
func (s *Subject) Restore(ctx context.Context) error {
	if err := s.restore(ctx, true); err != nil {
		return err
	}
	return s.sandbox.DropStalePods(ctx, s.Installed)
}

func (s *Subject) restore(ctx context.Context, owners bool) error {
	if s.Live != nil && !s.intact() && s.put(ctx, s.Installed, sandbox.Manager) != nil {
		s.Live = nil // An immutable field is in the way, such as the address of a re-created Service.
	}
	if s.Live == nil {
		if err := s.recreate(ctx); err != nil {
			return errors.Join(s.sandbox.ClusterErr(), fmt.Errorf("cannot bring %s back after a trial: %w", s.Ref(), err))
		}
	}
	// A write that changes a field also takes it over, so the owners need a write of their own.
	if owners && !reflect.DeepEqual(ownersOf(s.Live), ownersOf(s.Installed)) {
		return s.put(ctx, s.Installed, sandbox.Manager)
	}
	return nil
}

func (s *Subject) intact() bool {
	return len(object.Diff(s.Installed, s.Live)) == 0 &&
		object.Annotation(s.Installed, object.LastApplied) == object.Annotation(s.Live, object.LastApplied)
}

func ownersOf(obj *unstructured.Unstructured) []map[string]any {
	return object.Items(obj.Object, "metadata", "managedFields")
}

// recreate has the reconciler make the object anew, and takes what the server then allocates into the installed state.
func (s *Subject) recreate(ctx context.Context) error {
	if err := s.sandbox.Delete(ctx, s.Installed); err != nil {
		return err
	}
	// A chart that looks the object up may refuse to render without it, or make up other contents.
	if !s.sandbox.LookedUp(s.Ref()) && s.Resend(ctx) == nil && s.Live != nil {
		s.Installed = s.Live
		return nil
	}
	blank := &unstructured.Unstructured{Object: map[string]any{}}
	var err error
	s.Live, err = s.client.Create(ctx, onto(blank, s.Installed), metav1.CreateOptions{FieldManager: sandbox.Manager})
	return err
}

// Resend does to the object what the next upgrade would, and returns the reconciler's error.
func (s *Subject) Resend(ctx context.Context) error {
	round := s.round(ctx, func(ctx context.Context, ref object.Ref) reconcile.Round {
		return reconcile.Round{Err: s.reconciler.Resend(ctx, ref)}
	})
	return errors.Join(round.Err, s.look(ctx))
}
