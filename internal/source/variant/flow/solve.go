package flow

import (
	"cmp"
	"slices"
)

// Limits on one search.
const (
	maxSolutions = 6
	maxSteps     = 60_000
	maxDepth     = 60
)

// Samples offers values for a path.
type Samples interface {
	// For returns values that are not empty, the likeliest first.
	For(path Path) []any
}

// Solve returns a few states that follow from state and allow all conditions, the smallest first.
func Solve(state *State, conditions []*Expr, samples Samples) []*State {
	s := newSolver(state, samples)
	return smallestFirst(s.all(state, conditions, 0))
}

// Extend is Solve for a state that already meets some conditions, and keeps to those without changing its way of meeting them.
func Extend(state *State, met, conditions []*Expr, samples Samples) []*State {
	return slices.DeleteFunc(Solve(state, conditions, samples), func(next *State) bool { return !next.Allows(met...) })
}

// Guess returns states that allow the conditions and change a value in one that cannot be worked out.
func Guess(state *State, conditions []*Expr, samples Samples) []*State {
	s := newSolver(state, samples)
	var guesses []*State
	for _, condition := range slices.Backward(conditions) {
		if _, known := state.eval(condition); known {
			continue
		}
		for _, moved := range s.moves(state, condition) {
			if s.isSpent() || len(guesses) == maxSolutions {
				return guesses
			}
			if solved := s.all(moved, conditions, 0); len(solved) > 0 {
				guesses = append(guesses, solved[0])
			}
		}
	}
	return guesses
}

type solver struct {
	samples Samples
	work    *Work
	limit   int
}

func newSolver(state *State, samples Samples) *solver {
	work := cmp.Or(state.Work, new(Work))
	return &solver{samples, work, work.Steps + maxSteps}
}

func (s *solver) isSpent() bool { return s.work.Steps > s.limit }

func smallestFirst(states []*State) []*State {
	slices.SortStableFunc(states, func(a, b *State) int { return cmp.Compare(a.Size(), b.Size()) })
	return states[:min(len(states), maxSolutions)]
}

// all meets the first condition that is false and starts over, since that may have broken another.
func (s *solver) all(state *State, conditions []*Expr, depth int) []*State {
	unmet := slices.IndexFunc(conditions, func(condition *Expr) bool { return !state.Allows(condition) })
	if unmet < 0 {
		return []*State{state}
	}
	s.work.add(len(conditions))
	if s.isSpent() || depth > maxDepth {
		return nil
	}
	var solved []*State
	for _, next := range s.one(state, conditions[unmet], true, depth+1) {
		if next != state && len(solved) < maxSolutions && (len(solved) == 0 || !s.isSpent()) {
			solved = append(solved, s.all(next, conditions, depth+1)...)
		}
	}
	return solved
}

// one returns states in which e is as wanted.
func (s *solver) one(state *State, e *Expr, want bool, depth int) []*State {
	wanted := func(e *Expr) *Expr {
		if want {
			return e
		}
		return Not(e)
	}
	var solved []*State
	switch {
	case e.fn == "not":
		return s.one(state, e.args[0], !want, depth)
	case e.fn == fnAction:
		// A printed false is text, and so true.
		solved = s.atom(state, wanted(call("print", e)), depth)
	case e.fn == "and" && want, (e.fn == "or" || e.fn == fnOutput) && !want:
		var each []*Expr
		for _, arg := range e.args {
			each = append(each, wanted(arg))
		}
		solved = s.all(state, each, depth)
	case e.fn == "and" || e.fn == "or" || e.fn == fnOutput:
		for _, arg := range e.args {
			solved = append(solved, s.all(state, []*Expr{wanted(arg)}, depth)...)
		}
	case e.fn == "ternary":
		solved = append(s.all(state, []*Expr{e.args[2], wanted(e.args[0])}, depth), s.all(state, []*Expr{Not(e.args[2]), wanted(e.args[1])}, depth)...)
	default:
		solved = s.atom(state, wanted(e), depth)
	}
	return smallestFirst(solved)
}

// atom tries likely values in the condition, and then both sides of the first choice within it.
func (s *solver) atom(state *State, condition *Expr, depth int) []*State {
	solved := slices.DeleteFunc(s.moves(state, condition), func(moved *State) bool { return s.isSpent() || !moved.Allows(condition) })
	if len(solved) > 0 || s.isSpent() {
		return solved
	}
	seen := map[*Expr]bool{}
	test, then, otherwise := split(condition, seen)
	s.work.add(len(seen))
	if test == nil {
		return nil
	}
	sides := [][]*Expr{{test, then}, {Not(test), otherwise}}
	if state.Allows(test) {
		slices.Reverse(sides) // The other side is more likely to help.
	}
	solved = s.all(state, sides[0], depth)
	if len(solved) > 0 {
		return solved
	}
	return s.all(state, sides[1], depth)
}

// split finds the first choice in e, and returns its test and what e is on each side. The test is nil if there is none.
func split(e *Expr, seen map[*Expr]bool) (test, then, otherwise *Expr) {
	if e.fn == "ternary" {
		return e.args[2], e.args[0], e.args[1]
	}
	if seen[e] {
		return nil, nil, nil
	}
	seen[e] = true
	for i, arg := range e.args {
		test, then, otherwise = split(arg, seen)
		if test != nil {
			a, b := call(e.fn, slices.Clone(e.args)...), call(e.fn, slices.Clone(e.args)...)
			a.args[i], b.args[i] = then, otherwise
			return test, a, b
		}
	}
	return nil, nil, nil
}
