package flow

import (
	"cmp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/driftgate/driftgate/internal/source/coverage"
)

// Limits on the nodes that are visited, each helper once for each call.
const (
	maxNodesInTemplate = 20_000
	maxNodesInChart    = 200_000
)

// Analysis is what a chart's templates do with its values.
type Analysis struct {
	// Routes are the ways to each block, from any template that deploys something.
	Routes map[coverage.Block][]Route
	// Aside has the blocks that NOTES.txt or a test can run.
	Aside map[coverage.Block]bool
	// Included has each block of a helper, under each block whose include can lead to it.
	Included map[Inclusion]bool
	Uses     []Use
	Stops    []Stop
	// Scopes are the chart and each instance of a subchart.
	Scopes []Scope
	// Incomplete says that a helper's name depends on the values, so that routes may be missing.
	Incomplete bool
}

// Inclusion is a block that includes a helper, and a block that this can run.
type Inclusion struct{ Caller, Block coverage.Block }

// Route is the conditions under which a block runs, outermost first.
type Route []*Expr

// Scope is a chart, and the path at which the top chart's values hold its own.
type Scope struct {
	Chart *coverage.Chart
	Path  Path
	// Enabled are the conditions and tags of it and its parents.
	Enabled Route
}

// Use is one place where a template uses a value.
type Use struct {
	Path Path
	// Value is what the template has in hand, which may come from other paths as well.
	Value *Expr
	Kind  UseKind
	When  Route
	// Template is the file whose output it is for.
	Template string
	// Other is the literal that the value is Compared with.
	Other any
	// Place is where a Printed value lands, and Lines are the actions that print it with no condition of their own.
	Place Place
	Lines []coverage.Line
	// Sites are, for any other use, the includes that lead to it and then its own action.
	Sites []Site
	// condition is that of the if or with whose opening holds the use.
	condition *Expr
}

// UseKind is what a template does with a value.
type UseKind int

// The kinds of use.
const (
	Read UseKind = iota
	// Tested is a value that is a condition by itself.
	Tested
	Printed
	Ranged
	Compared
	AsList
	AsMap
	AsNumber
)

// Stop is a call of required or fail.
type Stop struct {
	Block coverage.Block
	When  Route
	// Needs is the value that is required, and nil for a fail.
	Needs *Expr
}

// Avoided is a condition under which the render goes past the stop.
func (s Stop) Avoided() *Expr {
	if s.Needs != nil {
		return s.Needs
	}
	// The innermost condition is the one that the chart complains of.
	inward := slices.Clone(s.When)
	slices.Reverse(inward)
	return Not(call("and", inward...))
}

// Hits reports whether the stop may be what ended a render with these values.
func (s Stop) Hits(state *State) bool {
	if s.Needs != nil {
		if value, known := state.eval(s.Needs); !known || value != nil && value != "" {
			return false
		}
	}
	return state.Allows(s.When...)
}

// Setting is what templates know beside the values.
type Setting struct {
	Release, Namespace string
	Capabilities       *common.Capabilities
	// Values resolve the names of helpers that depend on them.
	Values map[string]any
}

// Analyze follows every template of a chart and its subcharts.
func Analyze(chart *coverage.Chart, setting Setting) *Analysis {
	analysis := &Analysis{Routes: map[coverage.Block][]Route{}, Aside: map[coverage.Block]bool{}, Included: map[Inclusion]bool{}}
	instances := instancesOf(instance{Scope: Scope{Chart: chart}, name: chart.Metadata.Name, folder: chart.Metadata.Name})
	w := &walker{Analysis: analysis, bodies: bodiesOf(instances), defaults: &State{Values: setting.Values}, setting: setting, visited: map[visit]bool{}}
	left := maxNodesInChart
	for _, in := range instances {
		analysis.Scopes = append(analysis.Scopes, in.Scope)
		for _, t := range in.Chart.Templates {
			w.root, w.fuel = t, min(left, maxNodesInTemplate)
			left -= w.fuel
			if t.Trees == nil {
				w.note(t.Top, in.Enabled)
			} else if !t.Partial() {
				output := w.run(body{t, t.Trees[t.File]}, in.context(t, setting), in.Enabled, nil)
				w.place(output, in.Enabled)
			}
			left += max(w.fuel, 0)
		}
	}
	return analysis
}

// instance is a chart under one of its aliases.
type instance struct {
	Scope
	// name and folder are as in the names that Helm gives templates.
	name, folder string
}

func instancesOf(parent instance) []instance {
	all := []instance{parent}
	for _, subchart := range parent.Chart.Subcharts {
		declared := slices.DeleteFunc(slices.Clone(parent.Chart.Metadata.Dependencies), func(d *chartv2.Dependency) bool {
			return d.Name != subchart.Metadata.Name
		})
		if len(declared) == 0 {
			declared = []*chartv2.Dependency{{Name: subchart.Metadata.Name}}
		}
		for _, dependency := range declared {
			name := cmp.Or(dependency.Alias, dependency.Name)
			all = append(all, instancesOf(instance{
				Scope: Scope{subchart, parent.Path.Child(name), append(slices.Clip(parent.Enabled), enabled(dependency, parent.Path))},
				name:  name, folder: parent.folder + "/charts/" + name,
			})...)
		}
	}
	return all
}

// enabled follows Helm: the first condition that is a boolean decides, and otherwise any true tag wins over any false one.
func enabled(dependency *chartv2.Dependency, scope Path) *Expr {
	anyTrue, noneFalse := call("or"), call("and", literal(true))
	for _, tag := range dependency.Tags {
		anyTrue.args = append(anyTrue.args, Value(Path{"tags", tag}))
		noneFalse.args = append(noneFalse.args, Not(call("eq", Value(Path{"tags", tag}), literal(false))))
	}
	result := call("or", anyTrue, noneFalse)
	for _, condition := range slices.Backward(strings.Split(strings.TrimSpace(dependency.Condition), ",")) {
		if condition != "" {
			value := Value(scope.Child(strings.Split(condition, ".")...))
			result = call("or", value, call("and", Not(call("eq", value, literal(false))), result))
		}
	}
	return result
}

func (in instance) context(t *coverage.Template, setting Setting) *Expr {
	metadata, kube := in.Chart.Metadata, setting.Capabilities.KubeVersion
	return call(fnContext,
		literal("Values"), &Expr{fn: fnReference, path: in.Path, isScope: true},
		literal("Release"), literal(map[string]any{
			"Name": setting.Release, "Namespace": setting.Namespace, "Service": "Helm", "IsInstall": unknown, "IsUpgrade": unknown, "Revision": unknown,
		}),
		literal("Chart"), literal(map[string]any{
			"Name": in.name, "Version": metadata.Version, "AppVersion": metadata.AppVersion, "IsRoot": len(in.Path) == 0, "Annotations": unknown,
		}),
		literal("Capabilities"), literal(map[string]any{
			"KubeVersion": map[string]any{"Version": kube.Version, "GitVersion": kube.Version, "Major": kube.Major, "Minor": kube.Minor},
			"APIVersions": unknown, "HelmVersion": unknown,
		}),
		literal("Template"), literal(map[string]any{"Name": in.fullName(t), "BasePath": in.folder + "/templates"}),
	)
}

func (in instance) fullName(t *coverage.Template) string {
	return in.folder + "/" + strings.TrimPrefix(t.File, in.Chart.Folder)
}
