package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/internal/experiment"
	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/source/variant"
	"github.com/driftgate/driftgate/internal/unit"
)

// Variant is a way to try a target beyond its own values and name.
type Variant struct {
	gate.Variant
	Values variant.Variant
	// ReleaseName replaces the target's, if set.
	ReleaseName string
}

// Plan is what a chart's change needs beyond its targets.
type Plan struct {
	Coverage gate.Coverage
	// Variants are by the index of the target that they build on.
	Variants map[int][]Variant
}

// plan finds the variants for the targets of one chart.
func (e *examination) plan(ctx context.Context, targets []unit.Target) (*Plan, error) {
	var pairs []variant.Pair
	var guessed []unit.Overrides
	for _, t := range targets {
		loaded, err := e.load(ctx, t)
		if err != nil {
			return nil, err
		}
		pairs, guessed = append(pairs, variant.Pair{Head: loaded.head, Base: e.site.FitValues(ctx, loaded.base)}), append(guessed, loaded.placeholders)
	}
	kubeVersion, apiVersions, err := e.site.Sandbox.Capabilities()
	if err != nil {
		return nil, err
	}
	timer := limitTime(e.parent, searchLimit)
	found, err := variant.Find(ctx, variant.Options{Targets: pairs, KubeVersion: kubeVersion, APIVersions: apiVersions})
	timer.Stop()
	if err != nil {
		return nil, err
	}

	first := pairs[0]
	plan := &Plan{
		Coverage: gate.Coverage{Changed: found.Changed, Variants: len(found.Variants), Unreached: linesOf(first.Head, found.Unreached)},
		Variants: map[int][]Variant{},
	}
	for _, values := range found.Variants {
		v := Variant{Values: values, Variant: gate.Variant{NewOption: values.NewOption, Lines: linesOf(first.Head, values.Lines)}}
		v.Flags = v.flags(guessed[values.Target], e.site.Sandbox.APIVersions)
		plan.Variants[values.Target] = append(plan.Variants[values.Target], v)
	}
	tryName := func(name string, long bool) {
		v := Variant{ReleaseName: name, Variant: gate.Variant{LongName: long}}
		v.Flags = v.flags(unit.Overrides{}, nil)
		plan.Variants[0] = append(plan.Variants[0], v)
	}
	if targets[0].AnyName && e.site.ChangeDependsOnName(ctx, first.Base, first.Head) {
		tryName(experiment.OtherReleaseName, false)
	}
	if targets[0].AnyName && e.site.LongNameMayBreak(ctx, first.Base, first.Head) {
		tryName(experiment.LongReleaseName, true)
	}
	return plan, e.site.Sandbox.ClusterErr()
}

func linesOf(release *render.Release, lines []variant.Line) []gate.Line {
	var placed []gate.Line
	for _, line := range lines {
		placed = append(placed, gate.Line{File: release.Path(line.File), Number: line.Number})
	}
	return placed
}

// flags repeat the placeholders and the API versions, since a run that is given any adds none of its own.
func (v Variant) flags(placeholders unit.Overrides, apiVersions []string) string {
	flags := slices.Concat(variant.Variant{Set: placeholders}.Flags(), v.Values.Flags())
	if len(v.Values.APIVersions) > 0 {
		flags = append(flags, "--api-versions", strings.Join(slices.Concat(apiVersions, v.Values.APIVersions), ","))
	}
	if v.ReleaseName != "" {
		flags = append(flags, "--release-name", v.ReleaseName)
	}
	return shellescape.QuoteCommand(flags)
}

// VariantChecks are those of the asked checks that variants go through.
func VariantChecks(asked []string) []string {
	return slices.DeleteFunc(slices.Clone(asked), func(name string) bool {
		return name != checks.Install && name != checks.Rollout && name != checks.Upgrade
	})
}

// compareVariants tries the job's variants, each with the same values on both sides.
func (e *examination) compareVariants(ctx context.Context, loaded revisions) ([]gate.Comparison, error) {
	var comparisons []gate.Comparison
	base, apiVersions := e.site.FitValues(ctx, loaded.base), e.site.Sandbox.APIVersions
	for _, v := range e.Variants {
		p := pair{head: v.Values.On(loaded.head), base: v.Values.OnBase(base), checks: VariantChecks(e.Checks), variant: &v.Variant}
		p.base.Borrowed = false // The control has the variant's values, or there is none.
		if v.ReleaseName != "" {
			p.head, p.base = p.head.Named(v.ReleaseName), p.base.Named(v.ReleaseName)
		}
		if v.LongName {
			p.checks = []string{checks.Install}
		}
		e.site.Sandbox.APIVersions = slices.Concat(apiVersions, v.Values.APIVersions)
		if v.NewOption {
			p.base = e.site.FitValues(ctx, base.Borrowing(p.base))
		}
		e.site.LearnSecrets(p.head) // It may switch a Secret on.
		comparison, err := e.compare(ctx, p)
		if _, differs := errors.AsType[*experiment.ClusterDiffersError](err); differs {
			// It is the sample that does not fit. The gate reports the variant's lines as not checked.
			comparison, err = gate.Comparison{Reconciler: e.Spec.Text, Variant: p.variant}, nil
		}
		comparisons = append(comparisons, comparison)
		if err != nil {
			return comparisons, fmt.Errorf("with %s, %w", v.Flags, err)
		}
	}
	return comparisons, nil
}
