package variant

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/driftgate/driftgate/internal/source/coverage"
)

// keep adds a trial to those that are worth running, unless its target or an earlier trial would show the same.
func (s *search) keep(ctx context.Context, t *trial) {
	own := &trial{candidate: candidate{target: t.target}, result: *t.target.result, reached: s.reached}
	for _, other := range append([]*trial{own}, s.trials...) {
		if s.alike(ctx, t, other) {
			maps.Copy(other.reached, t.reached)
			if other.NewOption && !t.NewOption {
				other.Variant, other.candidate = t.Variant, t.candidate
			}
			return
		}
	}
	s.trials = append(s.trials, t)
}

// alike looks at the base too, where a deleted line still renders.
func (s *search) alike(ctx context.Context, a, b *trial) bool {
	switch {
	case a.verdict != b.verdict || a.baseWorks != b.baseWorks:
		return false
	case a.verdict == broken:
		return a.fault == b.fault && a.NewOption == b.NewOption
	}
	return maps.Equal(a.result.Output, b.result.Output) &&
		maps.Equal(s.renderBase(ctx, a.target, a.Variant).Output, s.renderBase(ctx, b.target, b.Variant).Output)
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
	if a.verdict != sound || b.verdict != sound || a.target != b.target ||
		a.NewOption != b.NewOption || s.classOf(a.state).needsAPIs != s.classOf(b.state).needsAPIs {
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
	both.NewOption = a.NewOption
	s.spareBase(ctx, both)
	return both
}

// gains returns the changed blocks that a trial reaches and no target does.
func (s *search) gains(t *trial) []coverage.Block {
	var blocks []coverage.Block
	for _, change := range s.changes {
		for _, block := range change.Blocks {
			if !s.reached[block] && s.counts(t, block) {
				blocks = append(blocks, block)
			}
		}
	}
	return blocks
}

// kept returns the trials that fit in the limit: first those that show a new fault, then those that reach most.
func (s *search) kept(limit int) []*trial {
	trials := slices.Clone(s.trials)
	rank := func(t *trial) int {
		if t.baseWorks {
			return -1
		}
		return int(t.verdict)
	}
	slices.SortStableFunc(trials, func(a, b *trial) int { return cmp.Or(rank(a)-rank(b), len(s.gains(b))-len(s.gains(a))) })
	return trials[:min(len(trials), limit)]
}
