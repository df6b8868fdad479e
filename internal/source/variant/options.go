package variant

import (
	"context"
	"slices"

	"github.com/driftgate/driftgate/internal/source/coverage"
	"github.com/driftgate/driftgate/internal/source/variant/flow"
)

// needsNewOption reports whether the base's options alone cannot meet a goal. Only then may a trial that sets a new
// option meet it, since a fault under such a trial is no more than a warning.
func (s *search) needsNewOption(g *goal) bool {
	if g.needsNew == nil {
		g.needsNew = new(!slices.ContainsFunc(s.candidates(g), s.hasOldOptions))
	}
	return *g.needsNew
}

func (s *search) hasOldOptions(c candidate) bool { return !s.classOf(c.state).newOption }

// counts reports whether a block counts as rendered if the trial is run.
func (s *search) counts(t *trial, block coverage.Block) bool {
	g := s.goalFor[block]
	return t.reached[block] && (!t.NewOption || g == nil || s.needsNewOption(g))
}

// spareBase keeps from the base the keys that were supplied for the head, if the base's schema refuses them.
func (s *search) spareBase(ctx context.Context, t *trial) {
	if t.NewOption || t.verdict == refused || !s.classOf(t.state).newOption {
		return
	}
	spared := t.Variant
	for _, assigned := range t.state.Assigned {
		for n := 1; n <= len(assigned.Path) && assigned.Path[n-1] != flow.Each; n++ {
			if !s.baseOptions.has(assigned.Path[:n]) {
				spared.HeadOnly = append(spared.HeadOnly, assigned.Path[:n])
				break
			}
		}
	}
	if s.renderBase(ctx, t.target, t.Variant).Outcome == coverage.BadValues && s.renderBase(ctx, t.target, spared).Outcome == coverage.Rendered {
		t.Variant = spared
	}
}

// class is what variants must share to be merged: a fault under a new option weighs less, and extra API versions need more of a cluster.
type class struct{ newOption, needsAPIs bool }

func (s *search) classOf(state *flow.State) class {
	if s.baseOptions == nil {
		return class{needsAPIs: len(state.APIVersions) > 0}
	}
	isNew := slices.ContainsFunc(state.Assigned, func(a flow.Assignment) bool { return !s.baseOptions.has(a.Path) })
	return class{newOption: isNew, needsAPIs: len(state.APIVersions) > 0}
}

// options are the values that a chart knows.
type options struct {
	defaults map[string]any
	// used has the ID of each path that a template uses or goes through, and whole of each that it prints with all below it.
	used, whole map[string]bool
}

func newOptions(defaults map[string]any, analysis *flow.Analysis) *options {
	o := &options{defaults: defaults, used: map[string]bool{}, whole: map[string]bool{}}
	for _, use := range analysis.Uses {
		for n := len(use.Path); n > 0 && !o.used[use.Path[:n].ID()]; n-- {
			o.used[use.Path[:n].ID()] = true
		}
		if use.Place.Encoded {
			o.whole[use.Path.ID()] = true
		}
	}
	for _, scope := range analysis.Scopes {
		for _, path := range flow.Mentions(scope.Enabled) {
			o.used[path.ID()] = true
		}
	}
	return o
}

// has also takes any key of a map that a template prints whole or ranges over.
func (o *options) has(path flow.Path) bool {
	for n := range path {
		if o.whole[path[:n].ID()] || path[n] != flow.Each && o.used[path[:n].Child(flow.Each).ID()] {
			return true
		}
	}
	return o.used[path.ID()] || path.In(o.defaults) != nil
}
