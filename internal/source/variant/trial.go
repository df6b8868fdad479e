package variant

import (
	"context"
	"fmt"
	"slices"

	"github.com/driftgate/driftgate/internal/source/coverage"
	"github.com/driftgate/driftgate/internal/source/variant/flow"
)

// maxRepairs bounds the refusals that one candidate may answer.
const maxRepairs = 6

// verdict is what the head made of a candidate, from best to worst.
type verdict int

const (
	sound verdict = iota
	// invalid means that an object has an unknown field, or one that Kubernetes refuses.
	invalid
	// broken means that a template fails, or that its output is not YAML.
	broken
	// refused is the chart's or its schema's own check at work, and no fault.
	refused
)

// trial is a candidate that was rendered.
type trial struct {
	Variant
	candidate
	verdict verdict
	// fault is the same for two broken trials that break at the same place.
	fault  string
	result coverage.Result
	// reached has the blocks that count as rendered if the variant is run.
	reached map[coverage.Block]bool
	// baseWorks is known only for a trial that is invalid or broken.
	baseWorks bool
}

// try renders a candidate, and supplies what the chart asks for on the way.
func (s *search) try(ctx context.Context, c candidate, goals []*goal) *trial {
	var wanted []coverage.Block
	for _, g := range goals {
		if g.prints == nil {
			wanted = append(wanted, g.block)
		}
	}
	// What is supplied from here on is no choice of a user's, so it makes no new option.
	newOption := !s.hasOldOptions(c)
	for repairs := 0; ; repairs++ {
		c.state = s.samples.Complete(c.target.start(), c.state, c.conditions)
		t := s.render(ctx, c, wanted)
		t.NewOption = newOption
		s.spareBase(ctx, t)
		if t.verdict != refused || repairs == maxRepairs || !s.mayGoOn(ctx) {
			return t
		}
		repaired, found := s.repair(c, t.result)
		if !found {
			return t
		}
		c = repaired
	}
}

func (s *search) render(ctx context.Context, c candidate, wanted []coverage.Block) *trial {
	set, isSaid := overridesFor(c.target, c.state)
	t := &trial{candidate: c, verdict: refused, Variant: Variant{Set: set, APIVersions: c.state.APIVersions, Target: c.target.index}}
	if !isSaid {
		return t
	}
	key := keyOf(c.target, t.Variant)
	if result, seen := s.refusals[key]; seen {
		t.result = result
		return t
	}
	s.renders++
	t.result = s.renderHead(ctx, t.On(c.target.Head), coverage.Setting{Capabilities: s.capabilitiesWith(t.APIVersions)}, wanted)
	t.reached = t.result.Reached
	switch t.result.Outcome {
	case coverage.Rendered:
		t.verdict, t.fault = s.judge(t.result, *c.target.result)
	case coverage.Failed:
		t.verdict, t.fault = broken, t.result.Err.Error()
	case coverage.Unparsed:
		// A subchart was switched on that does not parse. Its lines are left to the install.
		t.verdict, t.fault = broken, t.result.Err.Error()
		for _, block := range wanted {
			t.reached[block] = true
		}
	case coverage.BadValues:
		s.refusals[key] = t.result
	case coverage.Refused:
		s.refusals[key] = t.result
		// A line that calls fail has done its work, and leaves nothing to install.
		for _, stop := range s.analysis.Stops {
			if stop.Needs == nil && t.reached[stop.Block] && stop.Hits(c.state) {
				s.reached[stop.Block] = true
			}
		}
	}
	return t
}

// repair returns the candidate with the values that may get it past a refusal.
func (s *search) repair(c candidate, result coverage.Result) (candidate, bool) {
	var needs []*flow.Expr
	if result.Outcome == coverage.BadValues {
		for _, path := range s.samples.Missing(c.state.Values) {
			needs = append(needs, flow.Value(path))
		}
	}
	for _, stop := range s.analysis.Stops {
		if result.Ran[stop.Block] && stop.Hits(c.state) {
			needs = append(needs, stop.Avoided())
		}
	}
	before := c.state
	for _, need := range needs {
		conditions := append(slices.Clip(c.conditions), need)
		states := flow.Solve(c.state, conditions, s.samples)
		if len(states) > 0 && states[0] == before {
			states = flow.Guess(c.state, conditions, s.samples)
		}
		if len(states) > 0 {
			c.state, c.conditions = leastDisturbing(c.state, states), conditions
		}
	}
	return c, c.state != before
}

// leastDisturbing prefers supplying a value to switching something off.
func leastDisturbing(from *flow.State, states []*flow.State) *flow.State {
	return states[max(0, slices.IndexFunc(states, func(state *flow.State) bool { return onlyFills(from, state) }))]
}

func onlyFills(from, state *flow.State) bool {
	return !slices.ContainsFunc(state.Assigned[len(from.Assigned):], func(a flow.Assignment) bool { return from.Allows(flow.Value(a.Path)) })
}

// control renders the base under the values of a trial that is invalid or broken.
func (s *search) control(ctx context.Context, t *trial) {
	result := s.renderBase(ctx, t.target, t.Variant)
	switch result.Outcome {
	case coverage.Refused, coverage.BadValues:
		t.baseWorks = t.NewOption
		return
	case coverage.Rendered:
		verdict, _ := s.judge(result, s.renderBase(ctx, t.target, Variant{}))
		t.baseWorks = verdict < t.verdict
	}
	if !t.baseWorks && t.verdict == broken {
		// No object comes of it on either side, so it shows nothing about the change.
		t.reached = map[coverage.Block]bool{}
	}
}

func (s *search) renderBase(ctx context.Context, t *target, v Variant) coverage.Result {
	key := keyOf(t, v)
	result, seen := s.baseResults[key]
	if !seen {
		s.renders++
		result = s.base.Render(ctx, v.OnBase(t.Base), coverage.Setting{Capabilities: s.capabilitiesWith(v.APIVersions)})
		s.baseResults[key] = result
	}
	return result
}

func keyOf(t *target, v Variant) string {
	return fmt.Sprintf("%d %q %q %q", t.index, v.Flags(), v.APIVersions, v.HeadOnly)
}
