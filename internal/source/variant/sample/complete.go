package sample

import (
	"reflect"
	"slices"

	"github.com/driftgate/driftgate/internal/source/variant/flow"
)

// maxRounds bounds the passes over a chart's uses. Each pass can fill what the one before it switched on.
const maxRounds = 4

// Complete adds what a state's assignments need to make valid objects, as far as the conditions allow it:
// the fields that templates read from a sample, the required fields of what was switched on since from,
// and what goes with a field, such as the volume of a mount.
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
	current := use.Path.In(state.Values)
	if value := s.companion(state, use); value != nil && !reflect.DeepEqual(value, current) {
		return use.Path, value
	}
	if path, hosts := s.hostsFor(from, state, use); hosts != nil {
		return path, hosts
	}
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
