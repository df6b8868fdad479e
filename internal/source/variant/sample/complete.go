package sample

import (
	"slices"

	"github.com/driftgate/driftgate/internal/source/variant/flow"
)

// maxRounds bounds the passes over a chart's uses. Each pass can fill what the one before it switched on.
const maxRounds = 4

// Complete adds what a state's assignments need to make valid objects, as far as the conditions allow it:
// the fields that templates read from a sample, the required fields of what was switched on since from,
// and the volume of a mount.
func (s *Set) Complete(from, state *flow.State, conditions []*flow.Expr) *flow.State {
	for range maxRounds {
		before := state
		for _, use := range s.analysis.Uses {
			path, value := s.lack(from, state, use)
			if value == nil {
				continue
			}
			if next := state.With(path, value); next.Allows(conditions...) {
				state = next
			}
		}
		if state == before {
			break
		}
	}
	return state
}

// lack returns the assignment that a use needs, if it needs one.
func (s *Set) lack(from, state *flow.State, use flow.Use) (flow.Path, any) {
	if use.Kind == flow.Printed && lastKey(use.Place) == "volumes" && use.Place.Encoded {
		return use.Path, s.volumesFor(state, use)
	}
	current := use.Path.In(state.Values)
	if !state.Lacks(use) || use.Path[len(use.Path)-1] == flow.EachKey {
		return nil, nil
	}
	parent := use.Path[:len(use.Path)-1]
	var value any
	switch {
	case use.Kind == flow.Read && parent.In(state.Values) == nil && use.Path.Name() == use.Path[len(parent)] && inSample(state, parent):
		use.Path, value = parent, map[string]any{}
	case use.Kind == flow.AsMap && current == nil && inSample(state, use.Path):
		value = map[string]any{}
	case use.Kind == flow.Tested || use.Kind == flow.Compared || use.Kind == flow.Read && use.Path.Name() != "name":
	case current == nil && inSample(state, use.Path), state.Allows(use.When...) && !from.Allows(use.When...) && isRequired(use):
		if samples := s.For(use.Path); len(samples) > 0 {
			value = samples[0]
		}
	}
	if value == nil || !state.Allows(use.When...) {
		return nil, nil
	}
	return use.Path, value
}

// inSample reports whether a path lies in a list or map that an assignment made.
func inSample(state *flow.State, path flow.Path) bool {
	return slices.ContainsFunc(state.Assigned, func(a flow.Assignment) bool {
		return len(path) > len(a.Path) && path.Within(a.Path) && isNested(a.Value)
	})
}

func lastKey(place flow.Place) string { return flow.Path(place.Keys).Name() }

func isRequired(use flow.Use) bool {
	if use.Kind != flow.Printed || use.Place.IsKey {
		return false
	}
	f, found := fieldAt(use.Place)
	if !found {
		return false
	}
	return f.name == "image" || !use.Place.Partial && (f.required && !isOptional[f.owner+"."+f.name] || isNeeded[f.owner+"."+f.name])
}

// The tags of k8s.io/api do not always say what validation demands.
var (
	isNeeded = map[string]bool{
		"ObjectMeta.name": true, "LocalObjectReference.name": true, "SecretVolumeSource.secretName": true,
		"VolumeResourceRequirements.requests": true, "PersistentVolumeClaimSpec.accessModes": true, "HTTPIngressPath.pathType": true,
	}
	isOptional = map[string]bool{"PodSpec.containers": true, "Role.rules": true, "ClusterRole.rules": true}
)

// volumesFor returns the list that use prints, with a volume for one more sample mount in its template, or nil if none lacks one.
func (s *Set) volumesFor(state *flow.State, use flow.Use) any {
	volumes, isList := use.Path.In(state.Values).([]any)
	if !isList && !flow.Blank(use.Path.In(state.Values)) || slices.Contains(use.Path, flow.Each) {
		return nil
	}
	for _, assigned := range state.Assigned {
		name := flow.Path{flow.Each, "name"}.In(assigned.Value)
		isMount := slices.ContainsFunc(s.uses[assigned.Path.ID()], func(mount flow.Use) bool {
			return mount.Template == use.Template && lastKey(mount.Place) == "volumeMounts"
		})
		if isMount && name == nameFor(assigned.Path) && !s.hasVolume(state, use.Template, name) {
			return append(slices.Clip(volumes), map[string]any{"name": name, "emptyDir": map[string]any{}})
		}
	}
	return nil
}

func (s *Set) hasVolume(state *flow.State, template string, name any) bool {
	return slices.ContainsFunc(state.Assigned, func(a flow.Assignment) bool {
		items, _ := a.Value.([]any)
		return slices.ContainsFunc(items, func(item any) bool { return flow.Path{"name"}.In(item) == name }) &&
			slices.ContainsFunc(s.uses[a.Path.ID()], func(use flow.Use) bool { return use.Template == template && lastKey(use.Place) == "volumes" })
	})
}
