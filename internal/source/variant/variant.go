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
	copied.Set = release.Set.With(v.Set)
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

// Line is a line of a template in the head, or of one that only the base has.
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
	s.edited = map[Line]bool{}
	for _, change := range s.changes {
		s.edited[change.Line] = true
	}
	for i, pair := range o.Targets {
		s.targets = append(s.targets, &target{Pair: pair, index: i, work: &s.work})
	}
	s.addChangedDefaults(s.targets[first])
	if !s.coverTargets(ctx) {
		return Plan{}, ctx.Err()
	}
	if len(s.changes) > 0 {
		s.findVariants(ctx)
	}
	plan := &draft{counted: map[Line]bool{}}
	s.addTo(plan)
	if removals := coverage.Removals(s.base, s.head); len(removals) > 0 {
		s.findRemovals(ctx, removals, plan)
	}
	if err := ctx.Err(); err != nil {
		return Plan{}, err
	}
	plan.Changed = len(plan.counted)
	return plan.Plan, nil
}

// draft is a plan in the making. Several changes may be at one line, which counts once.
type draft struct {
	Plan
	counted map[Line]bool
}

func (s *search) addTo(plan *draft) {
	plan.Renders = s.renders + s.covering
	kept := s.kept(MaxVariants - len(plan.Variants))
	for _, change := range s.changes {
		for _, block := range change.Blocks {
			if s.deploysNothing(change.File, block) {
				continue
			}
			plan.counted[change.Line] = true
			if s.reached[block] {
				continue
			}
			if i := slices.IndexFunc(kept, func(t *trial) bool { return s.counts(t, block) }); i >= 0 {
				kept[i].Lines = withLine(kept[i].Lines, change.Line)
			} else {
				plan.Unreached = withLine(plan.Unreached, change.Line)
			}
		}
	}
	for _, t := range kept {
		plan.Variants = append(plan.Variants, t.Variant)
	}
}

func withLine(lines []Line, line Line) []Line {
	if slices.Contains(lines, line) {
		return lines
	}
	return append(lines, line)
}
