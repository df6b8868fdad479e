package variant

import (
	"context"
	"slices"

	"github.com/driftgate/driftgate/internal/source/coverage"
	"github.com/driftgate/driftgate/internal/source/variant/flow"
)

// findVariants pursues the goals in batches, so that a change of many lines takes few renders, and then one by one.
// Batches may take half of the work.
func (s *search) findVariants(ctx context.Context) {
	s.analyze(s.targets[0])
	goals := s.goals()
	if len(goals) == 0 {
		return
	}
	s.usable = s.usableTargets(ctx)
	if len(s.usable) == 0 {
		return
	}
	if !s.swapped {
		s.analyzeBase(s.usable[0])
	}
	for waiting := goals; len(waiting) > 1 && s.mayGoOn(ctx) && s.work.Steps < maxSteps/2; waiting = s.open(waiting) {
		var batch []*goal
		batch, waiting = s.pack(waiting)
		s.pursueBatch(ctx, batch)
	}
	for _, g := range goals {
		if s.mayGoOn(ctx) && len(s.open([]*goal{g})) > 0 {
			s.pursue(ctx, g)
		}
	}
	s.merge(ctx)
}

func (s *search) mayGoOn(ctx context.Context) bool {
	return s.renders < MaxRenders && s.work.Steps < maxSteps && ctx.Err() == nil
}

// usableTargets have a base as their control, and fail for no cause that would hide what a variant does.
func (s *search) usableTargets(ctx context.Context) []*target {
	var usable []*target
	for _, t := range s.targets {
		if t.Base == nil || t.result == nil && len(usable) > 0 {
			continue
		}
		s.cover(ctx, t)
		if t.result.Outcome != coverage.Failed && t.result.Outcome != coverage.Unparsed {
			usable = append(usable, t)
		}
	}
	return usable
}

// open returns the goals that nothing has met yet.
func (s *search) open(goals []*goal) []*goal {
	return slices.DeleteFunc(slices.Clone(goals), func(g *goal) bool {
		return g.prints == nil && s.reached[g.block] || slices.ContainsFunc(s.trials, func(t *trial) bool { return s.meets(t, g) })
	})
}

// pack takes the first goal and those that one variant can meet with it.
func (s *search) pack(goals []*goal) (batch, rest []*goal) {
	_, batch = s.combine(goals)
	return batch, slices.DeleteFunc(slices.Clone(goals[1:]), func(g *goal) bool { return slices.Contains(batch, g) })
}

// combine returns a candidate for the first goal and as many of the others as fit, and the goals that it is for.
func (s *search) combine(goals []*goal) (candidate, []*goal) {
	candidates := s.candidates(goals[0])
	if len(candidates) == 0 {
		return candidate{}, nil
	}
	combined, met := candidates[0], goals[:1:1]
	class := s.classOf(combined.state)
	for _, g := range goals[1:] {
		if s.work.Steps > maxSteps/2 {
			break
		}
		if s.hides(combined.target, g) {
			continue
		}
		route := g.nearest(combined.state)[0]
		alone := flow.Solve(combined.target.start(), route, s.samples)
		if len(alone) == 0 || !combined.state.Allows(route...) && s.classOf(alone[0]) != class {
			continue
		}
		if class.newOption && !s.needsNewOption(g) {
			continue
		}
		states := flow.Extend(combined.state, combined.conditions, route, s.samples)
		if i := slices.IndexFunc(states, func(state *flow.State) bool { return s.classOf(state) == class }); i >= 0 {
			combined.state, combined.conditions = states[i], slices.Concat(combined.conditions, route)
			met = append(met, g)
		}
	}
	return combined, met
}

// pursueBatch keeps a variant for several goals only if nothing is wrong with it. Otherwise it halves them.
func (s *search) pursueBatch(ctx context.Context, batch []*goal) {
	batch = s.open(batch)
	if len(batch) < 2 || !s.mayGoOn(ctx) {
		return
	}
	if combined, met := s.combine(batch); len(met) > 1 {
		if t := s.try(ctx, combined, met); t.verdict == sound {
			s.keep(ctx, t)
			return
		}
	}
	s.pursueBatch(ctx, batch[:len(batch)/2])
	s.pursueBatch(ctx, batch[len(batch)/2:])
}

// pursue tries a goal's candidates until one is sound, or shows a fault that the base does not have.
// If all have a fault that may be the sample's, it keeps the first.
func (s *search) pursue(ctx context.Context, g *goal) {
	var doubtful *trial
	for _, c := range s.candidates(g) {
		if !s.mayGoOn(ctx) {
			break
		}
		if !s.hasOldOptions(c) && !s.needsNewOption(g) {
			if doubtful != nil {
				continue
			}
			g.needsNew = new(true) // The renders have shown that the estimate was wrong.
		}
		t := s.try(ctx, c, []*goal{g})
		switch {
		case t.verdict == refused && g.prints == nil && s.reached[g.block]:
			return
		case t.verdict == refused, t.verdict == sound && !s.meets(t, g):
		case t.verdict == sound:
			s.keep(ctx, t)
			return
		default:
			s.control(ctx, t)
			if t.baseWorks && !t.NewOption {
				s.keep(ctx, t)
				return
			}
			if (g.prints != nil || t.result.Reached[g.block] || t.baseWorks) && (doubtful == nil || t.verdict < doubtful.verdict) {
				doubtful = t
			}
		}
	}
	if doubtful != nil {
		s.keep(ctx, doubtful)
	}
}
