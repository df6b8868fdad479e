package trial

import (
	"context"
	"errors"
	"slices"

	"github.com/driftgate/driftgate/internal/edit"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/sandbox"
)

// Trial is one edit to one subject, and after Run its outcome.
type Trial struct {
	Subject *Subject
	Edit    edit.Edit
	Outcome
	// Refused is why the edit could not be made; there is then no outcome.
	Refused string

	remedies bool
}

// cause groups the trials that share a remedy.
type cause struct {
	edit, kind string
	verdict    result.Verdict
}

// Run runs the trials, and leaves every subject as it was installed. With remedies,
// each cause of failure has them tried on its first object, and the others name that one.
func Run(ctx context.Context, trials []*Trial, remedies bool) error {
	// Most edits end the same way on every object of a kind, so the first tries its remedies at once.
	first := map[cause]bool{}
	for _, t := range trials {
		key := cause{edit: t.Edit.ID, kind: t.Subject.Ref().Kind}
		t.remedies, first[key] = remedies && !first[key], true
	}
	if err := runAll(ctx, trials); err != nil || !remedies {
		return err
	}
	leaders := map[cause]*Trial{}
	var again []*Trial
	for _, t := range trials {
		if t.Failed() && leaders[t.cause()] == nil {
			leaders[t.cause()] = t
			if !t.remedies {
				t.remedies, again = true, append(again, t)
			}
		}
	}
	err := runAll(ctx, again)
	for _, t := range trials {
		if leader := leaders[t.cause()]; leader != nil {
			t.Remedy = leader.Remedy
		}
	}
	return err
}

func (t *Trial) cause() cause { return cause{t.Edit.ID, t.Subject.Ref().Kind, t.Verdict} }

// runAll runs different objects' trials side by side, except those that another object could feel.
func runAll(ctx context.Context, trials []*Trial) error {
	aggregation := slices.ContainsFunc(trials, func(t *Trial) bool { return sandbox.Aggregated(t.Subject.Installed) })
	var together, alone []*Trial
	for _, t := range trials {
		if t.Edit.Delete || t.Subject.Entangled() || aggregation && t.Subject.Ref().GroupKind == object.ClusterRoleKind {
			alone = append(alone, t)
		} else {
			together = append(together, t)
		}
	}
	if err := sandbox.Each(bySubject(together), func(series []*Trial) error { return runSeries(ctx, series) }); err != nil {
		return err
	}
	for _, series := range bySubject(alone) {
		if err := runSeries(ctx, series); err != nil {
			return err
		}
	}
	return nil
}

// Entangled reports whether an edit to the object could change what happens to another.
func (s *Subject) Entangled() bool { return s.sandbox.LookedUp(s.Ref()) || sandbox.IsPolicy(s.Ref()) }

// bySubject groups trials, the longest series first so that it does not finish alone.
func bySubject(trials []*Trial) [][]*Trial {
	var all [][]*Trial
	index := map[*Subject]int{}
	for _, t := range trials {
		i, seen := index[t.Subject]
		if !seen {
			i, index[t.Subject], all = len(all), len(all), append(all, nil)
		}
		all[i] = append(all[i], t)
	}
	slices.SortStableFunc(all, func(a, b []*Trial) int { return len(b) - len(a) })
	return all
}

func runSeries(ctx context.Context, series []*Trial) error {
	subject := series[0].Subject
	if err := subject.look(ctx); err != nil {
		return err
	}
	for _, t := range series {
		var err error
		t.Outcome, err = subject.Try(ctx, t.Edit, t.remedies)
		if refused, ok := errors.AsType[*RefusedError](err); ok {
			t.Outcome, t.Refused = Outcome{}, refused.Reason
		} else if err != nil {
			return err
		}
	}
	return subject.Restore(ctx)
}
