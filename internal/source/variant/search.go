package variant

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/driftgate/driftgate/internal/source/coverage"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/source/variant/flow"
	"github.com/driftgate/driftgate/internal/source/variant/sample"
)

var upgradeField = regexp.MustCompile(`\.(IsUpgrade|IsInstall|Revision)\b`)

// search is the state of Find for one chart.
type search struct {
	head, base *coverage.Chart
	// swapped says that head is the chart before the change, and base the one after it.
	swapped     bool
	defaultUses []defaultUse
	// edited are the lines whose own text changed.
	edited       map[Line]bool
	capabilities *common.Capabilities
	changes      []coverage.Change
	targets      []*target
	// usable are the targets that variants may build on.
	usable []*target
	// goalFor has the goal of each block that no target reaches.
	goalFor map[coverage.Block]*goal

	analysis *flow.Analysis
	samples  *sample.Set
	// baseOptions is nil until some line needs a variant.
	baseOptions *options

	// reached has the blocks that need no variant.
	reached map[coverage.Block]bool
	// trials are those that are worth running.
	trials []*trial
	// problems has what is wrong with each text that was rendered.
	problems map[string]problems
	// refusals are renders of the head, and baseResults of the base, that need not be made again.
	refusals, baseResults map[string]coverage.Result
	// covering counts the renders of targets, and renders all others.
	covering, renders int
	work              flow.Work
}

// target is a Pair with what the search has learnt of it.
type target struct {
	Pair
	index int
	// result is nil until the head is rendered.
	result *coverage.Result
	state  *flow.State
	work   *flow.Work
}

func newSearch(pair Pair, kubeVersion string, apiVersions []string) (*search, error) {
	capabilities, err := coverage.Capabilities(kubeVersion, apiVersions)
	if err != nil {
		return nil, err
	}
	head, err := coverage.Parse(pair.Head)
	if err != nil {
		return nil, err
	}
	s := newSearchOf(head, nil, capabilities)
	if pair.Base != nil {
		s.base, err = coverage.Parse(pair.Base)
	}
	return s, err
}

func newSearchOf(head, base *coverage.Chart, capabilities *common.Capabilities) *search {
	return &search{
		head: head, base: base, capabilities: capabilities,
		reached: map[coverage.Block]bool{}, goalFor: map[coverage.Block]*goal{}, problems: map[string]problems{},
		refusals: map[string]coverage.Result{}, baseResults: map[string]coverage.Result{},
	}
}

// analyze follows the head's templates as the target renders them, once.
func (s *search) analyze(t *target) {
	if s.analysis != nil {
		return
	}
	s.analysis = flow.Analyze(s.head, s.setting(t.Head, t.start().Values))
	s.samples = sample.New(s.analysis, t.start().Values)
}

// analyzeBase learns which options the base has, and where their values land.
func (s *search) analyzeBase(t *target) {
	values := effectiveValues(t.Base)
	analysis := flow.Analyze(s.base, s.setting(t.Base, values))
	s.baseOptions, s.samples.Base = newOptions(values, analysis), sample.New(analysis, values)
}

func (s *search) setting(release *render.Release, values map[string]any) flow.Setting {
	return flow.Setting{Release: release.Name, Namespace: release.Namespace, Capabilities: s.capabilities, Values: values}
}

// start is the target's values before any assignment.
func (t *target) start() *flow.State {
	if t.state == nil {
		t.state = &flow.State{Values: effectiveValues(t.Head), Work: t.work}
	}
	return t.state
}

// coverTargets renders targets until all changes are reached, and reports whether the head parses.
func (s *search) coverTargets(ctx context.Context) bool {
	for _, t := range s.targets {
		if len(s.unreachedBlocks()) == 0 {
			break
		}
		s.cover(ctx, t)
		if t.result.Outcome == coverage.Unparsed {
			return false
		}
	}
	return true
}

// cover renders a target as it is, once. Its install reports values that the schema refuses.
func (s *search) cover(ctx context.Context, t *target) {
	if t.result != nil {
		return
	}
	result := s.renderHead(ctx, t.Head, coverage.Setting{Capabilities: s.capabilities, SkipSchema: true}, s.unreachedBlocks())
	s.covering++
	t.result = &result
	for block := range result.Reached {
		s.reached[block] = true
	}
}

// renderHead renders an install. If that misses a wanted block and the chart can tell, it adds what an upgrade reaches.
func (s *search) renderHead(ctx context.Context, release *render.Release, setting coverage.Setting, wanted []coverage.Block) coverage.Result {
	result := s.head.Render(ctx, release, setting)
	s.reachDefaults(release, setting, result)
	misses := slices.ContainsFunc(wanted, func(block coverage.Block) bool { return !result.Reached[block] })
	if result.Outcome == coverage.Rendered && misses && s.tellsUpgrades() {
		setting.Upgrade, setting.SkipSchema = true, true
		for block := range s.head.Render(ctx, release, setting).Reached {
			result.Reached[block] = true
		}
		s.reachDefaults(release, setting, result)
	}
	return result
}

func (s *search) tellsUpgrades() bool {
	for _, chart := range s.head.All() {
		for name, data := range chart.Files {
			isChanged := slices.ContainsFunc(s.changes, func(change coverage.Change) bool { return change.File == chart.Folder+name })
			if isChanged && upgradeField.Match(data) {
				return true
			}
		}
	}
	return false
}

func (s *search) capabilitiesWith(apiVersions []string) *common.Capabilities {
	capabilities := s.capabilities.Copy()
	capabilities.APIVersions = slices.Concat(capabilities.APIVersions, apiVersions)
	return capabilities
}

// unreachedBlocks are those of changed lines that neither a target nor a trial has reached.
func (s *search) unreachedBlocks() []coverage.Block {
	var blocks []coverage.Block
	for _, change := range s.changes {
		for _, block := range change.Blocks {
			if !s.isReached(block) && !slices.Contains(blocks, block) {
				blocks = append(blocks, block)
			}
		}
	}
	return blocks
}

func (s *search) isReached(block coverage.Block) bool {
	return s.reached[block] || slices.ContainsFunc(s.trials, func(t *trial) bool { return t.reached[block] })
}

// deploysNothing reports whether a block is in a helper that only NOTES.txt and tests use, or in one of a library that this chart does not use.
// So it does for any unused helper that is deleted.
func (s *search) deploysNothing(file string, block coverage.Block) bool {
	if s.analysis == nil || s.isReached(block) || len(s.analysis.Routes[block]) > 0 || s.analysis.Incomplete {
		return false
	}
	return s.swapped || s.analysis.Aside[block] || strings.HasPrefix(file, "charts/")
}
