package variant

import (
	"helm.sh/helm/v4/pkg/chart/common/util"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/driftgate/driftgate/internal/source/render"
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
