package flow

import (
	"reflect"
	"slices"
	"strings"
	"text/template"
)

// State is a target's values after some assignments. It never changes once made.
type State struct {
	// Values include the chart's defaults.
	Values map[string]any
	// APIVersions are wanted beyond the cluster's.
	APIVersions []string
	// Assigned is in order. A later assignment may replace an earlier one.
	Assigned []Assignment
	// Work counts the steps of evaluation in this state and all that follow from it. It may be nil.
	Work *Work
	memo map[*Expr]outcome
}

// Work stands in for time in the limits, so that the same chart always gets the same result.
type Work struct{ Steps int }

func (w *Work) add(steps int) {
	if w != nil {
		w.Steps += steps
	}
}

// Assignment gives a value to a path.
type Assignment struct {
	Path  Path
	Value any
}

type outcome struct {
	value any
	known bool
}

// With returns the state after one more assignment.
func (s *State) With(path Path, value any) *State {
	values, _ := path.Put(s.Values, value).(map[string]any)
	return &State{Values: values, APIVersions: s.APIVersions, Work: s.Work, Assigned: append(slices.Clip(s.Assigned), Assignment{path, value})}
}

// Serving returns the state with one more API version.
func (s *State) Serving(apiVersion string) *State {
	if slices.Contains(s.APIVersions, apiVersion) {
		return s
	}
	return &State{Values: s.Values, APIVersions: append(slices.Clip(s.APIVersions), apiVersion), Work: s.Work, Assigned: s.Assigned}
}

// Size is the number of assignments and API versions.
func (s *State) Size() int { return len(s.Assigned) + len(s.APIVersions) }

// tried reports whether the assignment was made before, or would change nothing.
func (s *State) tried(path Path, value any) bool {
	return reflect.DeepEqual(path.In(s.Values), value) || slices.ContainsFunc(s.Assigned, func(a Assignment) bool {
		return slices.Equal(a.Path, path) && reflect.DeepEqual(a.Value, value)
	})
}

// Allows reports whether none of the conditions is known to be false.
func (s *State) Allows(conditions ...*Expr) bool { return !slices.ContainsFunc(conditions, s.denies) }

func (s *State) denies(condition *Expr) bool {
	value, known := s.eval(condition)
	return known && !truth(value)
}

// Lacks reports whether a use has a blank value in hand.
func (s *State) Lacks(use Use) bool {
	if !Blank(use.Path.In(s.Values)) {
		return false
	}
	value, _ := s.eval(use.Value)
	return Blank(value)
}

// Unmet counts the conditions that are known to be false, and of an "and" each such argument.
func (s *State) Unmet(conditions []*Expr) int {
	unmet := 0
	for _, condition := range conditions {
		for _, part := range condition.conjuncts() {
			if s.denies(part) {
				unmet++
			}
		}
	}
	return unmet
}

func truth(value any) bool {
	isTrue, _ := template.IsTrue(value)
	return isTrue
}

// eval returns what e yields, and whether that is known. A state without values knows only what no value decides.
func (s *State) eval(e *Expr) (any, bool) {
	switch e.fn {
	case fnLiteral:
		return e.value, true
	case fnReference:
		return e.path.In(s.Values), s.Values != nil
	}
	result, seen := s.memo[e]
	if !seen {
		result.value, result.known = s.evalCall(e)
		s.Work.add(cost(e, result.value))
		if s.memo == nil {
			s.memo = map[*Expr]outcome{}
		}
		s.memo[e] = result
	}
	return result.value, result.known
}

func cost(e *Expr, result any) int {
	encoded, _ := result.(string)
	switch {
	case encodes[e.fn]:
		return 20 + len(encoded)
	case strings.HasPrefix(e.fn, "from"):
		return 200
	case mutating[e.fn]:
		return 10
	}
	return 1 + len(encoded)/100
}

func (s *State) evalCall(e *Expr) (any, bool) {
	switch e.fn {
	case "ternary":
		if taken := s.taken(e); taken != nil {
			return s.eval(taken)
		}
		return nil, false
	case "and", "or":
		return s.evalJunction(e)
	case "tpl":
		return s.eval(e.args[0])
	case "dict", fnContext:
		return s.evalDict(e)
	}
	args := make([]any, len(e.args))
	for i, arg := range e.args {
		value, known := s.eval(arg)
		if !known || value == unknown {
			return nil, false
		}
		args[i] = value
	}
	if e.fn == fnHasAPI {
		served, _ := args[0].([]string)
		asked, _ := args[1].(string)
		return slices.Contains(served, asked) || slices.Contains(s.APIVersions, asked), s.Values != nil
	}
	value, known := compute(e.fn, args)
	return value, known && value != unknown
}

// taken returns the side that a choice takes, or nil if that is not known.
func (s *State) taken(e *Expr) *Expr {
	condition, known := s.eval(e.args[2])
	switch {
	case !known:
		return nil
	case truth(condition):
		return e.args[0]
	}
	return e.args[1]
}

// evalJunction knows an "and" with one false argument, and an "or" with one true one, whatever the others are.
func (s *State) evalJunction(e *Expr) (any, bool) {
	var last any
	allKnown := true
	for _, arg := range e.args {
		value, known := s.eval(arg)
		if known && truth(value) == (e.fn == "or") {
			return value, true
		}
		last, allKnown = value, allKnown && known
	}
	return last, allKnown
}

// evalDict keeps a dict of which only some entries are known, as any that holds the context is.
func (s *State) evalDict(e *Expr) (any, bool) {
	entries := map[string]any{}
	for i := 1; i < len(e.args); i += 2 {
		key, known := s.eval(e.args[i-1])
		if !known {
			return nil, false
		}
		value, known := s.eval(e.args[i])
		if !known {
			value = unknown
		}
		entries[text(key)] = value
	}
	return entries, true
}
