package sample

import (
	"slices"

	"github.com/driftgate/driftgate/internal/source/variant/flow"
)

// companion returns the value that a use must print for another assignment to be valid, or nil.
func (s *Set) companion(state *flow.State, use flow.Use) any {
	switch key := lastKey(use.Place); {
	case use.Kind != flow.Printed || use.Place.Partial || use.Place.IsKey:
	case key == "volumes" && use.Place.Encoded:
		return s.volumesFor(state, use)
	case use.Place.Kind == "Service":
		for _, need := range serviceNeeds {
			if need.key == key && s.assigns(state, use.Template, need.by) {
				return need.value
			}
		}
	}
	return nil
}

// hostsFor returns the list that an Ingress ranges over for its rules, if it was switched on and has none.
func (s *Set) hostsFor(from, state *flow.State, use flow.Use) (flow.Path, any) {
	isRule := func(other flow.Use) bool {
		return other.Template == use.Template && other.Place.Kind == "Ingress" && flow.Path(other.Place.Keys).Within(flow.Path{"spec", "rules"})
	}
	at := slices.Index(use.Path, flow.Each)
	if at < 0 || !isRule(use) || lastKey(use.Place) != "host" || !flow.Blank(use.Path[:at].In(state.Values)) {
		return nil, nil
	}
	hosts := s.For(use.Path[:at])
	hasRule := slices.ContainsFunc(s.analysis.Uses, func(other flow.Use) bool { return isRule(other) && state.Allows(other.When...) })
	if len(hosts) == 0 || hasRule || from.With(use.Path[:at], hosts[0]).Allows(use.When...) || !state.With(use.Path[:at], hosts[0]).Allows(use.When...) {
		return nil, nil
	}
	return use.Path[:at], hosts[0]
}

// serviceNeeds has the fields of a Service that are valid only with a certain value in another.
var serviceNeeds = []struct {
	key, value string
	by         []string
}{
	{"type", "LoadBalancer", []string{
		"loadBalancerSourceRanges", "loadBalancerClass", "allocateLoadBalancerNodePorts", "externalTrafficPolicy", "healthCheckNodePort", "nodePort",
	}},
	{"type", "ClusterIP", []string{"clusterIP", "clusterIPs"}},
	{"externalTrafficPolicy", "Local", []string{"healthCheckNodePort"}},
	{"clusterIP", "None", []string{"clusterIPs"}},
	{"sessionAffinity", "ClientIP", []string{"sessionAffinityConfig"}},
}

// assigns reports whether a state gives a value that a template prints at one of the keys.
func (s *Set) assigns(state *flow.State, template string, keys []string) bool {
	return slices.ContainsFunc(state.Assigned, func(a flow.Assignment) bool { return !flow.Blank(a.Value) && s.lands(a.Path, template, keys...) })
}

func (s *Set) lands(path flow.Path, template string, keys ...string) bool {
	path = s.general(path)
	return slices.ContainsFunc(slices.Concat(s.uses[path.ID()], s.uses[path.Child(flow.Each).ID()]), func(use flow.Use) bool {
		return use.Template == template && slices.Contains(keys, lastKey(use.Place))
	})
}

// volumesFor returns the list that use prints, with a volume for one more sample mount in its template, or nil if none lacks one.
func (s *Set) volumesFor(state *flow.State, use flow.Use) any {
	volumes, isList := use.Path.In(state.Values).([]any)
	if !isList && !flow.Blank(use.Path.In(state.Values)) || slices.Contains(use.Path, flow.Each) {
		return nil
	}
	for _, mount := range state.Assigned {
		name := nameFor(mount.Path)
		isNamed := func(item any) bool { return flow.Path{"name"}.In(item) == name }
		isVolume := func(a flow.Assignment) bool {
			items, _ := a.Value.([]any)
			return slices.ContainsFunc(items, isNamed) && s.lands(a.Path, use.Template, "volumes")
		}
		if isNamed(flow.Path{flow.Each}.In(mount.Value)) && s.lands(mount.Path, use.Template, "volumeMounts") && !slices.ContainsFunc(state.Assigned, isVolume) {
			return append(slices.Clip(volumes), map[string]any{"name": name, "emptyDir": map[string]any{}})
		}
	}
	return nil
}
