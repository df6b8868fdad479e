package worker

import (
	"context"
	"slices"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/internal/experiment"
	"github.com/driftgate/driftgate/internal/source/render"
)

// pairs returns the head and the base to compare, and further pairs that are only upgraded.
//
// A deployment goes from the base's values to the head's. But a chart's ci file, or its placeholders, stand for users,
// who keep their values when they upgrade: those of the file as it is, less the new options, and those of the file as it was.
func (e *examination) pairs(ctx context.Context, head, base *render.Release) (plain pair, kept []pair, err error) {
	plain = pair{head: head, checks: e.Checks, keptValues: e.Target.UpgradeOnly && (e.Target.ExampleValues || head.Empty())}
	if base == nil {
		return plain, nil, nil
	}
	standsForUsers := e.Target.ExampleValues || head.Placeholders || base.Placeholders
	if !standsForUsers || e.Target.UpgradeOnly {
		plain.base = e.site.FitValues(ctx, base)
		return plain, nil, nil
	}
	candidates := []*render.Release{base}
	if e.Target.ExampleValues && !base.HasValuesOf(head) {
		candidates = []*render.Release{base.Borrowing(head), base}
	}
	plain.base, plain.upgradedApart = e.site.FitValues(ctx, candidates[0]), slices.Contains(e.Checks, checks.Upgrade)
	if !plain.upgradedApart {
		return plain, nil, nil
	}
	for _, candidate := range candidates {
		had, err := experiment.WithoutNewOptions(candidate, head)
		if err != nil {
			return plain, nil, err
		}
		had = e.site.FitValues(ctx, had)
		switch {
		case had.HasValuesOf(head):
			plain.upgradedApart = false
		case !slices.ContainsFunc(kept, func(p pair) bool { return had.HasValuesOf(p.base) }):
			kept = append(kept, pair{head: head.WithValuesOf(had), base: had, checks: []string{checks.Upgrade}, keptValues: true})
		}
	}
	return plain, kept, nil
}
