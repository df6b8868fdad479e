package variant

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/driftgate/driftgate/internal/source/coverage"
)

// keep adds a trial to those that are worth running, unless both sides render as under its target or an earlier trial.
func (s *search) keep(ctx context.Context, t *trial) {
	if t.verdict == sound && maps.Equal(t.result.Output, t.target.result.Output) &&
		maps.Equal(s.renderBase(ctx, t.target, t.Variant).Output, s.baseline(ctx, t.target).Output) {
		maps.Copy(s.reached, t.reached)
		return
	}
	for _, other := range s.trials {
		isSame := other.Target == t.Target && reflect.DeepEqual(other.Set, t.Set) && slices.Equal(other.APIVersions, t.APIVersions)
		if isSame || t.verdict == sound && other.verdict == sound && maps.Equal(t.result.Output, other.result.Output) &&
			maps.Equal(s.renderBase(ctx, t.target, t.Variant).Output, s.renderBase(ctx, other.target, other.Variant).Output) {
			if other.reached != nil {
				maps.Copy(other.reached, t.reached)
			}
			return
		}
	}
	s.trials = append(s.trials, t)
}

// merge joins sound trials where one render confirms that the two together still do what each did.
func (s *search) merge(ctx context.Context) {
	var merged []*trial
next:
	for _, t := range s.trials {
		for i, other := range merged {
			if !s.mayGoOn(ctx) {
				break
			}
			if both := s.join(ctx, other, t); both != nil {
				merged[i] = both
				continue next
			}
		}
		merged = append(merged, t)
	}
	s.trials = merged
}

func (s *search) join(ctx context.Context, a, b *trial) *trial {
	if a.verdict != sound || b.verdict != sound || a.target != b.target || s.classOf(a.target, a.state) != s.classOf(b.target, b.state) {
		return nil
	}
	state := a.state
	for _, assigned := range b.state.Assigned {
		state = state.With(assigned.Path, assigned.Value)
	}
	for _, apiVersion := range b.APIVersions {
		state = state.Serving(apiVersion)
	}
	conditions := slices.Concat(a.conditions, b.conditions)
	if !state.Allows(conditions...) {
		return nil
	}
	wanted := slices.Concat(s.gains(a), s.gains(b))
	both := s.render(ctx, candidate{a.target, state, conditions}, wanted)
	if both.verdict != sound || slices.ContainsFunc(wanted, func(block coverage.Block) bool { return !both.reached[block] }) {
		return nil
	}
	return both
}

// gains returns the changed blocks that a trial reaches and no target does.
func (s *search) gains(t *trial) []coverage.Block {
	var blocks []coverage.Block
	for _, change := range s.changes {
		for _, block := range change.Blocks {
			if t.reached[block] && !s.reached[block] {
				blocks = append(blocks, block)
			}
		}
	}
	return blocks
}

// kept returns the trials that fit in the limit: first those that show a new fault, then those that reach most.
func (s *search) kept() []*trial {
	trials := slices.Clone(s.trials)
	rank := func(t *trial) int {
		if t.baseWorks {
			return -1
		}
		return int(t.verdict)
	}
	slices.SortStableFunc(trials, func(a, b *trial) int { return cmp.Or(rank(a)-rank(b), len(s.gains(b))-len(s.gains(a))) })
	return trials[:min(len(trials), MaxVariants)]
}
