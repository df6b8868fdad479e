package variant

import (
	"cmp"
	"slices"

	"github.com/driftgate/driftgate/internal/source/coverage"
	"github.com/driftgate/driftgate/internal/source/variant/flow"
)

// Limits on the candidates for one goal.
const (
	maxRoutes     = 3
	maxCandidates = 5
)

// goal is a block to reach, or a blank value on a changed line to print.
type goal struct {
	// block is unset if prints is set.
	block  coverage.Block
	prints flow.Path
	routes []flow.Route
	// needsNew is nil until needsNewOption is asked.
	needsNew *bool
}

// candidate is a target's values after the assignments that should meet some conditions.
type candidate struct {
	target     *target
	state      *flow.State
	conditions []*flow.Expr
}

// goals returns what is left to do, the most deeply nested first, since a block brings those around it.
func (s *search) goals() []*goal {
	var goals []*goal
	for _, block := range s.unreachedBlocks() {
		if routes := s.analysis.Routes[block]; len(routes) > 0 {
			s.goalFor[block] = &goal{block: block, routes: routes}
			goals = append(goals, s.goalFor[block])
		}
	}
	slices.SortStableFunc(goals, func(a, b *goal) int { return cmp.Compare(len(b.routes[0]), len(a.routes[0])) })
	return append(goals, s.blankValues()...)
}

// blankValues returns a goal for each value that a changed line prints and that no target fills.
func (s *search) blankValues() []*goal {
	// One value is enough where a range or a helper prints many at one line.
	type spot struct {
		line Line
		name string
	}
	first := map[spot]flow.Path{}
	var goals []*goal
	for _, use := range s.analysis.Uses {
		at := slices.IndexFunc(use.Lines, func(line Line) bool { return s.edited[line] })
		if at < 0 || use.Path[len(use.Path)-1] == flow.EachKey ||
			slices.ContainsFunc(s.targets, func(t *target) bool { return !t.start().Lacks(use) }) {
			continue
		}
		here := spot{use.Lines[at], use.Path.Name()}
		if first[here] == nil {
			first[here] = use.Path
		}
		if !slices.Equal(first[here], use.Path) {
			continue
		}
		i := slices.IndexFunc(goals, func(g *goal) bool { return slices.Equal(g.prints, use.Path) })
		if i < 0 {
			i, goals = len(goals), append(goals, &goal{prints: use.Path})
		}
		goals[i].routes = append(goals[i].routes, append(slices.Clip(use.When), use.Value))
	}
	return goals
}

// meets reports whether a trial does what the goal asks.
func (s *search) meets(t *trial, g *goal) bool {
	if g.prints == nil {
		return s.counts(t, g.block)
	}
	return slices.ContainsFunc(g.routes, func(route flow.Route) bool { return t.state.Allows(route...) }) &&
		(!t.NewOption || s.needsNewOption(g))
}

// nearest returns the routes that a state is closest to.
func (g *goal) nearest(state *flow.State) []flow.Route {
	routes := slices.Clone(g.routes)
	slices.SortStableFunc(routes, func(a, b flow.Route) int {
		return cmp.Or(state.Unmet(a)-state.Unmet(b), len(a)-len(b))
	})
	return routes[:min(len(routes), maxRoutes)]
}

// candidates returns ways to a goal from the usable target that is closest to it: those with the base's options
// first, and then the smallest.
func (s *search) candidates(g *goal) []candidate {
	targets := slices.DeleteFunc(slices.Clone(s.usable), func(t *target) bool { return s.hides(t, g) })
	if len(targets) == 0 {
		return nil
	}
	closest := slices.MinFunc(targets, func(a, b *target) int {
		return a.start().Unmet(g.nearest(a.start())[0]) - b.start().Unmet(g.nearest(b.start())[0])
	})
	candidates := s.candidatesOn(g, closest)
	if len(candidates) == 0 && closest != targets[0] {
		return s.candidatesOn(g, targets[0])
	}
	return candidates
}

func (s *search) candidatesOn(g *goal, t *target) []candidate {
	var solved, guessed []candidate
	for _, route := range g.nearest(t.start()) {
		states := flow.Solve(t.start(), route, s.samples)
		if len(states) == 0 {
			// The estimate may be wrong about a condition, so meet those that it can.
			route = s.solvable(t.start(), route)
			guessed = appendCandidates(guessed, t, route, flow.Solve(t.start(), route, s.samples))
			continue
		}
		solved = appendCandidates(solved, t, route, states)
		guessed = appendCandidates(guessed, t, route, flow.Guess(states[0], route, s.samples))
	}
	rank := func(c candidate) int {
		if s.hasOldOptions(c) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(solved, func(a, b candidate) int { return cmp.Or(rank(a)-rank(b), a.state.Size()-b.state.Size()) })
	all := append(solved[:min(len(solved), maxCandidates-min(len(guessed), 2))], guessed...)
	return all[:min(len(all), maxCandidates)]
}

func appendCandidates(candidates []candidate, t *target, route flow.Route, states []*flow.State) []candidate {
	for _, state := range states {
		// A target that is refused needs values before it renders anything.
		if state.Size() > 0 || t.result != nil && t.result.Outcome != coverage.Rendered {
			candidates = append(candidates, candidate{t, state, route})
		}
	}
	return candidates
}

// solvable leaves out each condition that cannot be met by itself. If all can, they contradict each other, and none is left.
func (s *search) solvable(state *flow.State, route flow.Route) flow.Route {
	rest := slices.DeleteFunc(slices.Clone(route), func(condition *flow.Expr) bool {
		return len(flow.Solve(state, []*flow.Expr{condition}, s.samples)) == 0
	})
	if len(rest) == len(route) {
		return nil
	}
	return rest
}
