package fix

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/kustomize"
	"sigs.k8s.io/yaml"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/unit"
)

// Override is what a HelmRelease or an Application can change of a chart that it does not own.
type Override struct {
	// Targets are the names of those that it applies to.
	Targets []string
	Patches []kustomize.Patch
	Values  []render.Value
}

func (o Override) with(more Override) Override {
	for _, patch := range more.Patches {
		if !slices.ContainsFunc(o.Patches, func(other kustomize.Patch) bool { return reflect.DeepEqual(patch, other) }) {
			o.Patches = append(slices.Clip(o.Patches), patch)
		}
	}
	o.Values = slices.Concat(o.Values, more.Values)
	return o
}

func (o Override) postRenderer() helmv2.PostRenderer {
	return helmv2.PostRenderer{Kustomize: &helmv2.Kustomize{Patches: o.Patches}}
}

// On returns a release with the override.
func (o Override) On(release unit.Release) (unit.Release, error) {
	if len(o.Patches) > 0 {
		release.Flux.PostRenderers = append(slices.Clip(release.Flux.PostRenderers), o.postRenderer())
	}
	values, err := render.Input{Release: &render.Release{Release: unit.Release{Values: release.Values}}, Overlay: o.Values}.Values()
	if err != nil {
		return release, err
	}
	release.Values, err = json.Marshal(values)
	return release, err
}

// Gives reports whether a release that was read from the edited file is the earlier one with the override, and no more.
func (o Override) Gives(before, after unit.Release) bool {
	want, wantErr := o.On(before)
	got, gotErr := Override{}.On(after)
	return wantErr == nil && gotErr == nil && string(want.Values) == string(got.Values) && reflect.DeepEqual(want.Flux, got.Flux)
}

// option is an override, with the form that a goal takes under it.
type option struct {
	Override
	goal goal
}

// optionsFor lists a post-render patch, which only Flux has, and then values.
func optionsFor(g goal, c *control) []option {
	var options []option
	if patch, known := patchFor(g, c.rendering); known && c.Release.Flux.Name != "" {
		options = append(options, option{Override{Patches: []kustomize.Patch{patch}}, g})
	}
	switch g := g.(type) {
	case labelGoal:
		// An entry of the user's takes the place of the chart's with the same key.
		for _, path := range valuePaths(c.Release.Defaults(), nil, g.section()) {
			pin := render.Value{Path: append(path, g.key()), Content: c.Release.Chart.Name}
			options = append(options, option{Override{Values: []render.Value{pin}}, pinGoal{g}})
		}
	case replicasGoal:
		for _, path := range valuePaths(c.Release.Defaults(), nil, "replica") {
			options = append(options, option{Override{Values: []render.Value{{Path: path}}}, g})
		}
	}
	return options
}

// valuePaths returns the values with a word in their keys, shallowest first.
func valuePaths(values map[string]any, above []string, word string) [][]string {
	var paths [][]string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		path := slices.Concat(above, []string{key})
		if strings.Contains(strings.ToLower(key), word) {
			paths = append(paths, slices.Clip(path))
		}
		paths = append(paths, valuePaths(asMap(values[key]), path, word)...)
	}
	slices.SortStableFunc(paths, func(a, b []string) int { return len(a) - len(b) })
	return paths
}

// pinGoal gives a label or an annotation a value without the version, where it cannot be removed.
type pinGoal struct{ labelGoal }

func (g pinGoal) summary() string {
	return fmt.Sprintf("Gives the pods' %s %s a fixed value.", strings.TrimSuffix(g.section(), "s"), g.key())
}

func (g pinGoal) allows(d difference) bool {
	d.New = nil
	return g.labelGoal.allows(d)
}

func (g pinGoal) reached(now, next rendering) bool {
	return reflect.DeepEqual(g.in(now), g.in(next)) && !g.selectedIn(now)
}

func patchFor(g goal, r rendering) (kustomize.Patch, bool) {
	switch g := g.(type) {
	case labelGoal:
		return removal(r, g.ref, g.path)
	case replicasGoal:
		return removal(r, g.workload, object.ReplicasField[0].Path)
	case blankGoal:
		return removal(r, g.ref, g.path)
	case claimsGoal:
		var operations []operation
		for i := range object.Items(r.objects[g.ref].Object, "spec", "volumeClaimTemplates") {
			for _, field := range claimType {
				operations = append(operations, operation{"add", fmt.Sprintf("/spec/volumeClaimTemplates/%d/%s", i, field[0]), field[1]})
			}
		}
		return patchOf(g.ref, operations)
	}
	return kustomize.Patch{}, false
}

// operation is one step of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value string `json:"value,omitempty"`
}

// removal is a strategic merge where it can be: unlike a JSON patch, that still applies once the chart has dropped the field.
func removal(r rendering, ref object.Ref, path object.Path) (kustomize.Patch, bool) {
	obj := r.objects[ref]
	if !slices.ContainsFunc(path, func(step object.Step) bool { return step.Item }) {
		merge := map[string]any{"apiVersion": obj.GetAPIVersion(), "kind": ref.Kind, "metadata": map[string]any{"name": ref.Name}}
		fields := merge
		for _, step := range path[:len(path)-1] {
			if fields[step.Key] == nil {
				fields[step.Key] = map[string]any{}
			}
			fields = asMap(fields[step.Key])
		}
		fields[path.Last()] = nil
		return patchOf(ref, merge)
	}
	var pointer strings.Builder
	for i, step := range path {
		key := strings.NewReplacer("~", "~0", "/", "~1").Replace(step.Key)
		if step.Item {
			list, _ := path[:i].In(obj.Object).([]any)
			key = strconv.Itoa(slices.IndexFunc(list, func(item any) bool { return reflect.DeepEqual(item, path[:i+1].In(obj.Object)) }))
		}
		pointer.WriteString("/" + key)
	}
	return patchOf(ref, []operation{{Op: "remove", Path: pointer.String()}})
}

func patchOf[T map[string]any | []operation](ref object.Ref, content T) (kustomize.Patch, bool) {
	text, err := yaml.Marshal(content)
	return kustomize.Patch{Patch: string(text), Target: &kustomize.Selector{Kind: ref.Kind, Name: ref.Name}}, err == nil
}
