package trial

import (
	"context"
	"errors"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/edit"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/sandbox"
)

const rounds = 3

// Outcome is how a trial ended.
type Outcome struct {
	Verdict result.Verdict
	// Edited is what the edit changed.
	Edited object.Changes
	// Shown is the same without what the server allocates.
	Shown object.Changes
	// Last is the reconciler's last round, and Reason its error, fit for a report.
	Last   reconcile.Round
	Reason string
	Remedy *result.Remedy
}

// Failed reports whether the verdict calls for a remedy.
func (o Outcome) Failed() bool {
	return o.Verdict == result.Stuck || o.Verdict == result.Flapping || o.Verdict == result.Survived
}

type corrector func(context.Context, object.Ref) reconcile.Round

// Control is a trial without an edit. It comes first, and what it leaves counts as the installed state.
func (s *Subject) Control(ctx context.Context) (Outcome, error) {
	outcome, err := s.correct(ctx, s.reconciler.Correct)
	if err == nil && s.Live != nil {
		s.noise, s.Installed, s.controlled = object.Diff(s.Installed, s.Live), s.Live, outcome.Verdict == result.Converged
	}
	return outcome, err
}

// Try makes the edit and lets the reconciler correct it. With remedies, a trial that fails is run again
// under each setting that might fix it, until one does. A *RefusedError means that there was no trial.
func (s *Subject) Try(ctx context.Context, e edit.Edit, remedies bool) (Outcome, error) {
	if err := s.Make(ctx, e); err != nil {
		return Outcome{}, err
	}
	edited := s.Live
	outcome, err := s.judge(ctx, s.reconciler.Correct)
	if err != nil || !remedies || !outcome.Failed() {
		return outcome, err
	}
	for _, remedy := range s.reconciler.Remedies(s.Ref(), e.FieldManager()) {
		// If nothing was written since the edit, making it again would give this very state.
		if !same(edited, s.Live) {
			if err := s.Make(ctx, e); err != nil {
				return outcome, err
			}
			edited = s.Live
		}
		again, err := s.judge(ctx, remedy.Correct)
		if err != nil {
			return outcome, err
		}
		if again.Verdict == result.Converged {
			outcome.Remedy = &result.Remedy{Setting: remedy.Setting, TradeOff: remedy.TradeOff, VerifiedOn: s.Ref().String()}
			break
		}
	}
	return outcome, nil
}

func same(a, b *unstructured.Unstructured) bool {
	return a == b || a != nil && b != nil && a.GetResourceVersion() == b.GetResourceVersion()
}

// judge corrects an object that has just been edited.
func (s *Subject) judge(ctx context.Context, correct corrector) (Outcome, error) {
	edited := s.Live
	outcome, err := s.correct(ctx, correct)
	if err != nil {
		return outcome, err
	}
	if edited != nil {
		outcome.Edited = object.Diff(s.Installed, edited)
		outcome.Shown = outcome.Edited
		if s.Ref().GroupKind == object.ServiceKind {
			outcome.Shown = object.Diff(object.WithoutAllocated(s.Desired, s.Installed), object.WithoutAllocated(s.Desired, edited))
		}
	}
	if outcome.Verdict == result.Converged && (s.Live == nil || len(s.remaining(edited, outcome.Edited)) > 0) {
		outcome.Verdict = result.Survived
		if s.reconciler.Ignores(ctx, s.Installed, s.Live) {
			outcome.Verdict = result.Ignored
		}
	}
	return outcome, nil
}

// remaining is what differs from the installed state in a field that the edit touched or the chart states.
// Other fields are the server's and its controllers', and may change at any time.
func (s *Subject) remaining(edited *unstructured.Unstructured, changes object.Changes) object.Changes {
	if s.Live == nil {
		return nil
	}
	stated := object.Content(s.Desired)
	return object.Diff(s.Installed, s.Live).Unordered().Where(func(c object.Change) bool {
		// What gets a new value anyway counts only if it still has the edit's.
		if object.Allocated(s.Desired, c) || s.noise.Touch(c) {
			return changes.Touch(c) && kept(edited, c)
		}
		return changes.Touch(c) || c.Path.In(stated) != nil
	})
}

// kept reports whether a field still has the value that the edit gave it.
func kept(edited *unstructured.Unstructured, c object.Change) bool {
	return edited != nil && reflect.DeepEqual(c.Path.In(edited.Object), c.New)
}

// correct gives the reconciler its rounds. Converged here only means that it reports in sync.
func (s *Subject) correct(ctx context.Context, correct corrector) (Outcome, error) {
	var outcome Outcome
	for round := 1; round <= rounds; round++ {
		before := s.Live
		last := s.round(ctx, correct)
		// A controller that writes between two of the reconciler's reads can hide the fields for one round.
		if last.Drift && len(last.Seen) == 0 {
			last.Seen = outcome.Last.Seen
		}
		outcome = Outcome{Verdict: verdictOf(last), Last: last}
		if last.Err != nil {
			outcome.Reason = s.sandbox.Reason(s.Ref(), last.Err)
		}
		if err := errors.Join(s.look(ctx), s.sandbox.ClusterErr()); err != nil {
			return outcome, err
		}
		// The control has already shown that the installed state is in sync.
		if outcome.Verdict == result.Flapping && s.controlled && s.Live != nil && s.intact() {
			outcome.Verdict = result.Converged
		}
		// A failure that changed nothing would only repeat itself.
		if outcome.Verdict != result.Flapping && (outcome.Verdict != result.Stuck || same(before, s.Live)) {
			break
		}
	}
	return outcome, nil
}

// verdictOf is the verdict if this round is the last.
func verdictOf(round reconcile.Round) result.Verdict {
	switch {
	case round.Err != nil:
		return result.Stuck
	case round.Left:
		return result.Reported
	case round.Drift:
		return result.Flapping
	}
	return result.Converged
}

func (s *Subject) round(ctx context.Context, correct corrector) reconcile.Round {
	for attempt := 0; ; attempt++ {
		if round := correct(ctx, s.Ref()); !sandbox.LostRace(round.Err) || attempt == conflictRetries {
			return round
		}
	}
}
