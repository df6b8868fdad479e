package checks

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/lab"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/source/render"
)

const rolloutName = "rollout"

var rollout = Check{Name: rolloutName, Rules: []Rule{unstableRender, versionRollout, versionBreaksUpgrade, unrelatedRollout}, Run: runRollout}

var unstableRender = Rule{
	Name: "unstable-render", Severity: result.Error,
	Title: "The same chart and values, rendered again, changed a live object",
	Why:   "Every release rotates a password or certificate, or restarts pods, although nothing changed.",
	Mend:  "Take random values, certificates and the time from the values or an existing Secret, sort keys with sortAlpha, and drop .Release.Revision.",
	More: "A lookup guard keeps a generated value under Helm and Flux, but not under Argo CD, which renders without a cluster. " +
		"What changes only once, on a branch on .Release.IsUpgrade, is not unstable, nor is a Job that gets a new name each time.",
}

// experiment is a series of upgrades to the installed release.
type experiment struct {
	*lab.Session
	state lab.State
	// always is how the upgrade fails even with nothing changed; nil if it does not.
	always *lab.Failure
}

func runRollout(ctx context.Context, s *lab.Session) error {
	state, err := s.Look(ctx, s.Reconciler)
	if err != nil {
		return err
	}
	e := &experiment{Session: s, state: state}
	s.Upgraded = true
	for _, step := range []func(context.Context) error{e.renderAgain, e.changeImages, e.bumpVersion} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (e *experiment) plain() render.Input { return e.Input(e.Release, e.Spec) }

// step upgrades, and returns the state before. The state after is e.state.
func (e *experiment) step(ctx context.Context, in render.Input) (before lab.State, _ *lab.Failure, err error) {
	before = e.state
	e.state, err = e.Upgrade(ctx, e.Reconciler, in)
	failure, err := lab.AsFailure(err)
	return before, failure, err
}

// restarts returns what has replaced a workload's pods since before, unstable fields aside.
func (e *experiment) restarts(before lab.State, ref object.Ref) object.Changes {
	return object.RestartCauses(before.Live[ref], e.state.Live[ref]).Except(e.Unstable[ref])
}

// renderAgain upgrades with nothing changed. If that changes something it does so once more,
// since a first upgrade may differ from an install on purpose.
func (e *experiment) renderAgain(ctx context.Context) error {
	later := e.plain()
	later.Later = true
	before, failure, err := e.step(ctx, later)
	if err != nil || failure == nil && len(differences(before.Live, e.state.Live)) == 0 {
		return err
	}
	if before, e.always, err = e.step(ctx, e.plain()); err != nil {
		return err
	}
	// The second upgrade is back at the install's time, so it may pass where any later one fails.
	failure = cmp.Or(e.always, failure)
	rendered := differences(before.Rendered, e.state.Rendered)
	e.Unstable = differences(before.Live, e.state.Live)
	for _, ref := range object.Sorted(rendered) {
		switch {
		case failure != nil && failure.Reasons[ref] != "":
			e.Doomed[ref], e.Unstable[ref] = true, rendered[ref]
			f := unstableRender.finding("An upgrade with nothing changed fails, because it rewrites " + fieldsOf(rendered[ref]) + ".")
			f.Detail = failure.Reasons[ref]
			e.Find(ref, rendered[ref], f)
		case before.Rendered[ref] == nil || e.state.Rendered[ref] == nil:
			e.reportComingAndGoing(before, ref)
		case len(e.Unstable[ref]) > 0:
			e.reportUnstable(before, ref)
		}
	}
	return nil
}

func differences(before, after object.Set) map[object.Ref]object.Changes {
	changed := map[object.Ref]object.Changes{}
	for _, ref := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
		if _, done := changed[ref]; !done {
			changed[ref] = object.Diff(before[ref], after[ref])
		}
	}
	maps.DeleteFunc(changed, func(_ object.Ref, changes object.Changes) bool { return len(changes) == 0 })
	return changed
}

func (e *experiment) reportUnstable(before lab.State, ref object.Ref) {
	changes := e.Unstable[ref]
	restarts := len(object.RestartCauses(before.Live[ref], e.state.Live[ref])) > 0
	if !restarts && len(changes.Unordered()) == 0 {
		return
	}
	f := unstableRender.finding("An upgrade with nothing changed rewrites " + fieldsOf(changes) + ".")
	if restarts {
		f.Message = strings.TrimSuffix(f.Message, ".") + ", and replaces the pods."
	}
	// The values themselves are different in every run.
	shown := slices.Clone(changes)
	for i, change := range shown {
		if !change.Reordered {
			shown[i].Old, shown[i].New = "(one value)", "(another)"
		}
	}
	f.Diff = e.Excerpt(ref, shown)
	e.Find(ref, changes, f)
}

// reportComingAndGoing covers an object that one render has and the other lacks, which mostly means a new name each time.
func (e *experiment) reportComingAndGoing(before lab.State, ref object.Ref) {
	if ref.GroupKind == object.JobKind || ref.GroupKind == object.PodKind {
		return
	}
	stem := ref.Name[:strings.LastIndex(ref.Name, "-")+1]
	other := before.Rendered
	if other[ref] != nil {
		other = e.state.Rendered
	}
	renamed := slices.ContainsFunc(object.Sorted(other), func(twin object.Ref) bool {
		return twin.GroupKind == ref.GroupKind && strings.HasPrefix(twin.Name, stem) && (before.Rendered[twin] == nil || e.state.Rendered[twin] == nil)
	})
	f := unstableRender.finding("Rendered again with nothing changed, the object is deleted by one upgrade and created by the next.")
	if renamed {
		if before.Rendered[ref] != nil {
			return // It is told once, for the new name.
		}
		f.Message = "Rendered again with nothing changed, the object gets another name, so it is deleted and created anew."
	}
	e.Find(ref, nil, f)
	if renamed {
		e.Findings[len(e.Findings)-1].Object = ref.Kind + "/" + stem + "*"
	}
}
