package variant

import (
	"context"
	"slices"

	"github.com/driftgate/driftgate/internal/source/coverage"
	"github.com/driftgate/driftgate/internal/source/variant/flow"
)

// findRemovals adds to a plan the variants under which the base renders the blocks that the change deletes, so that
// an upgrade shows what their users lose. It is the same search, with the base in the place of the head.
func (s *search) findRemovals(ctx context.Context, removals []coverage.Change, plan *draft) {
	back := newSearchOf(s.base, s.head, s.capabilities)
	back.swapped, back.changes, back.renders, back.work = true, removals, s.renders, s.work
	for _, t := range s.targets {
		if t.Base != nil {
			back.targets = append(back.targets, &target{Pair: Pair{Head: t.Base, Base: t.Head}, index: t.index, work: &back.work})
		}
	}
	if !back.coverTargets(ctx) {
		return // Nobody has installed a base that does not parse.
	}
	back.addIncludedObjects()
	for i, v := range plan.Variants {
		if v.NewOption || len(back.unreachedBlocks()) == 0 {
			continue
		}
		result := s.renderBase(ctx, s.targets[v.Target], v)
		for _, removal := range back.changes {
			block := removal.Blocks[0]
			if result.Outcome == coverage.Rendered && result.Reached[block] && !back.reached[block] {
				back.reached[block] = true
				plan.Variants[i].Lines = withLine(plan.Variants[i].Lines, removal.Line)
			}
		}
	}
	back.renders = s.renders
	if len(back.unreachedBlocks()) > 0 {
		back.findVariants(ctx)
	}
	back.trials = slices.DeleteFunc(back.trials, func(t *trial) bool { return t.verdict == broken })
	back.covering += s.covering
	back.addTo(plan)
}

// addIncludedObjects is for a deleted block that leaves its object, and the switch for it, to a helper.
func (s *search) addIncludedObjects() {
	objects := s.head.ObjectBlocks()
	if len(objects) == 0 {
		return
	}
	s.analyze(s.targets[0])
	for _, removal := range slices.Clone(s.changes) {
		included := slices.DeleteFunc(slices.Clone(objects), func(block coverage.Block) bool {
			return !s.analysis.Included[flow.Inclusion{Caller: removal.Blocks[0], Block: block}]
		})
		if len(included) > 0 && !slices.ContainsFunc(included, s.isReached) {
			s.changes = append(s.changes, coverage.Change{Line: removal.Line, Blocks: included[:1]})
		}
	}
}
