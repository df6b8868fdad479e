package flow

import (
	"slices"

	"github.com/driftgate/driftgate/internal/source/coverage"
)

// Site is an action, and the block that evaluates it.
type Site struct {
	coverage.Line
	Block coverage.Block
}

// Beside returns the parts of the "and" that holds a use, less those that name the path.
func (u Use) Beside(path Path) Route {
	if u.condition == nil || u.condition.fn != "and" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(u.condition.args), func(part *Expr) bool {
		return slices.ContainsFunc(Mentions([]*Expr{part}), func(other Path) bool { return len(other) > 0 && path.Overlaps(other) })
	})
}

// RulesOut reports whether the value at a path keeps a use from running, whatever the other values are.
func (s *State) RulesOut(use Use, path Path) bool {
	for _, condition := range use.When {
		for _, part := range condition.conjuncts() {
			named := Mentions([]*Expr{part})
			if len(named) > 0 && !slices.ContainsFunc(named, func(other Path) bool { return !path.Overlaps(other) }) && s.denies(part) {
				return true
			}
		}
	}
	return false
}
