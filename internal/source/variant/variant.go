// Package variant finds values under which a chart renders the changed lines that its own values leave out.
package variant

import (
	"context"
	"slices"

	"github.com/driftgate/driftgate/internal/source/coverage"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/unit"
)

// Limits for one chart. Lines that would take more stay unreached.
const (
	MaxVariants = 8
	// MaxRenders leaves out the one render of each target.
	MaxRenders = 80
	// maxSteps bounds the work on conditions to a few seconds.
	maxSteps = 5_000_000
)

// Variant is plain data that travels as JSON.
type Variant struct {
	// Set has typed values, which On lays over the target's own.
	Set unit.Overrides
	// APIVersions are those that the chart must find beyond the cluster's.
	APIVersions []string
	// Target is the index in Options.Targets of the target that it builds on.
	Target int
	// NewOption says that it sets an option that the base lacks, other than one that the head demands.
	NewOption bool
	// HeadOnly are keys in Set that the head demands and the base's schema refuses.
	HeadOnly [][]string
	// Lines are the changed lines that count as rendered because of it.
	Lines []Line
}

// Flags say the variant's values to Helm or driftgate, one argument each and not yet quoted for a shell.
func (v Variant) Flags() []string {
	var flags []string
	for _, flag := range []struct {
		name    string
		entries []string
	}{{"--set", v.Set.Values}, {"--set-string", v.Set.Strings}, {"--set-json", v.Set.JSON}} {
		for _, entry := range flag.entries {
			flags = append(flags, flag.name, entry)
		}
	}
	return flags
}

// On returns a copy of a release with the variant's values.
func (v Variant) On(release *render.Release) *render.Release {
	copied := *release
	copied.Set = joined(release.Set, v.Set)
	return &copied
}

// OnBase is On for the base.
func (v Variant) OnBase(base *render.Release) *render.Release {
	base = v.On(base)
	for _, path := range v.HeadOnly {
		base = base.Without(path)
	}
	return base
}

func joined(a, b unit.Overrides) unit.Overrides {
	return unit.Overrides{JSON: slices.Concat(a.JSON, b.JSON), Values: slices.Concat(a.Values, b.Values), Strings: slices.Concat(a.Strings, b.Strings)}
}

// Line is a line of a template in the head.
type Line = coverage.Line

// Pair is one target. Base is nil if it has none.
type Pair struct{ Head, Base *render.Release }

// Options say what to search.
type Options struct {
	// Targets are all of one chart.
	Targets     []Pair
	KubeVersion string
	APIVersions []string
}

// Plan is what a change needs beyond its targets.
type Plan struct {
	// Changed counts the changed lines, and Unreached are those that neither a target nor a variant renders.
	Changed   int
	Unreached []Line
	Variants  []Variant
	// Renders counts those that the search took, the targets' own included.
	Renders int
}

// Find works out the variants for a chart's change. The plan is empty if no target has a base, or if the head does not parse.
func Find(ctx context.Context, o Options) (Plan, error) {
	first := slices.IndexFunc(o.Targets, func(pair Pair) bool { return pair.Base != nil })
	if first < 0 {
		return Plan{}, nil
	}
	s, err := newSearch(o.Targets[first], o.KubeVersion, o.APIVersions)
	if err != nil {
		return Plan{}, err
	}
	s.changes = coverage.Changes(s.base, s.head)
	if len(s.changes) == 0 {
		return Plan{}, nil
	}
	for i, pair := range o.Targets {
		s.targets = append(s.targets, &target{Pair: pair, index: i, work: &s.work})
	}
	parses := s.coverTargets(ctx)
	if parses {
		s.findVariants(ctx)
	}
	if err := ctx.Err(); err != nil || !parses {
		return Plan{}, err
	}
	return s.plan(), nil
}

func (s *search) plan() Plan {
	plan := Plan{Renders: s.renders + s.covering}
	kept := s.kept()
	for _, trial := range kept {
		plan.Variants = append(plan.Variants, trial.Variant)
	}
	for _, change := range s.changes {
		reached := true
		for _, block := range change.Blocks {
			if s.reached[block] || s.deploysNothing(change.File, block) {
				continue
			}
			i := slices.IndexFunc(kept, func(t *trial) bool { return s.counts(t, block) })
			if i < 0 {
				reached = false
			} else if !slices.Contains(plan.Variants[i].Lines, change.Line) {
				plan.Variants[i].Lines = append(plan.Variants[i].Lines, change.Line)
			}
		}
		if !reached {
			plan.Unreached = append(plan.Unreached, change.Line)
		}
		if slices.ContainsFunc(change.Blocks, func(block coverage.Block) bool { return !s.deploysNothing(change.File, block) }) {
			plan.Changed++
		}
	}
	return plan
}
