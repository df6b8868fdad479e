package variant

import (
	"slices"

	"helm.sh/helm/v4/pkg/chart/common/util"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/source/variant/flow"
)

// effectiveValues are a release's values over the defaults of its chart and of all subcharts, switched on or not.
// They are empty if Helm cannot merge them, which every render then reports.
func effectiveValues(release *render.Release) map[string]any {
	in := render.Input{Release: release}
	chart, err := in.Chart()
	if err != nil {
		return map[string]any{}
	}
	switchAllOn(chart)
	values, err := in.Values()
	if err != nil || chartutil.ProcessDependencies(chart, values) != nil {
		return map[string]any{}
	}
	effective, err := util.CoalesceValues(chart, values)
	if err != nil {
		return map[string]any{}
	}
	hoistGlobals(chart, effective)
	return effective
}

func switchAllOn(chart *chartv2.Chart) {
	for _, dependency := range chart.Metadata.Dependencies {
		dependency.Condition, dependency.Tags = "", nil
	}
	for _, subchart := range chart.Dependencies() {
		switchAllOn(subchart)
	}
}

// hoistGlobals gives a chart the global defaults of its subcharts, since flow looks for all globals at the top.
func hoistGlobals(chart *chartv2.Chart, values map[string]any) {
	for _, subchart := range chart.Dependencies() {
		own, _ := values[subchart.Name()].(map[string]any)
		hoistGlobals(subchart, own)
		if inner, _ := own["global"].(map[string]any); len(inner) > 0 {
			outer, _ := values["global"].(map[string]any)
			values["global"] = util.MergeTables(outer, inner)
		}
	}
}

// class is what variants must share to be merged: a fault under a new option weighs less, and extra API versions need more of a cluster.
type class struct{ newOption, needsAPIs bool }

func (s *search) classOf(state *flow.State) class {
	if s.baseOptions == nil {
		return class{}
	}
	isNew := slices.ContainsFunc(state.Assigned, func(a flow.Assignment) bool { return !s.baseOptions.has(a.Path) })
	return class{newOption: isNew, needsAPIs: len(state.APIVersions) > 0}
}

// options are the values that a chart knows.
type options struct {
	defaults map[string]any
	// used has the ID of each path that a template uses or goes through, and whole of each that it prints with all below it.
	used, whole map[string]bool
}

func newOptions(defaults map[string]any, analysis *flow.Analysis) *options {
	o := &options{defaults: defaults, used: map[string]bool{}, whole: map[string]bool{}}
	for _, use := range analysis.Uses {
		for n := len(use.Path); n > 0 && !o.used[use.Path[:n].ID()]; n-- {
			o.used[use.Path[:n].ID()] = true
		}
		if use.Place.Encoded {
			o.whole[use.Path.ID()] = true
		}
	}
	for _, scope := range analysis.Scopes {
		for _, path := range flow.Mentions(scope.Enabled) {
			o.used[path.ID()] = true
		}
	}
	return o
}

// has also takes any key of a map that a template prints whole or ranges over.
func (o *options) has(path flow.Path) bool {
	for n := range path {
		if o.whole[path[:n].ID()] || path[n] != flow.Each && o.used[path[:n].Child(flow.Each).ID()] {
			return true
		}
	}
	return o.used[path.ID()] || path.In(o.defaults) != nil
}
