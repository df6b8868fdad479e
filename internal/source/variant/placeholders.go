package variant

import (
	"context"

	"github.com/driftgate/driftgate/internal/source/coverage"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/source/variant/flow"
	"github.com/driftgate/driftgate/internal/unit"
)

// maxPlaceholderRenders bounds the refusals that Placeholders answers. One answer may supply several values.
const maxPlaceholderRenders = 20

// Placeholders gives the values without which a chart stops at a required, at a fail that asks for a value, or at
// its schema's required keys, and reports whether it then renders. It fills only what is empty. A chart that
// renders as it is gets none, and so does one that placeholders do not help.
func Placeholders(ctx context.Context, release *render.Release, kubeVersion string, apiVersions []string) (unit.Overrides, bool, error) {
	t := &target{Pair: Pair{Head: release}, work: new(flow.Work)}
	s, err := newSearch(t.Pair, kubeVersion, apiVersions)
	if err != nil {
		return unit.Overrides{}, false, err
	}
	result := s.head.Render(ctx, release, coverage.Setting{Capabilities: s.capabilities})
	t.result = &result
	if outcome := t.result.Outcome; outcome != coverage.Refused && outcome != coverage.BadValues {
		return unit.Overrides{}, outcome == coverage.Rendered, ctx.Err()
	}
	s.analyze(t)
	last := &trial{candidate: candidate{target: t, state: t.start()}, result: *t.result, verdict: refused}
	for i := 0; last.verdict == refused && i < maxPlaceholderRenders; i++ {
		next, found := s.repair(last.candidate, last.result)
		if !found || !onlyFills(t.start(), next.state) || len(next.state.APIVersions) > 0 {
			break
		}
		next.state = s.samples.Complete(t.start(), next.state, next.conditions)
		last = s.render(ctx, next, nil)
	}
	if last.verdict >= broken {
		return unit.Overrides{}, false, ctx.Err()
	}
	return last.Set, true, ctx.Err()
}
