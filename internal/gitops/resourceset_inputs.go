package gitops

import (
	"errors"
	"fmt"
	"hash/adler32"
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var inputProviderKind = schema.GroupKind{Group: resourceSetKind.Group, Kind: "ResourceSetInputProvider"}

type providerReference struct {
	Name     string                `json:"name"`
	Selector *metav1.LabelSelector `json:"selector"`
}

// provided is the inputs of one provider, or a set's own.
type provided struct {
	by     object
	inputs []parameters
}

// resourceSetInputs combines a set's own inputs with those of its providers, which it returns too.
func (c *cluster) resourceSetInputs(o object, set resourceSet) ([]parameters, []object, error) {
	providers, err := c.inputProviders(o, set.Spec.InputsFrom)
	if err != nil {
		return nil, nil, err
	}
	all := []provided{{o, set.Spec.Inputs}}
	for _, provider := range providers {
		input, err := staticInput(provider)
		if err != nil {
			return nil, nil, err
		}
		all = append(all, provided{provider, []parameters{input}})
	}
	var flat []parameters
	for _, p := range all {
		for i := range p.inputs {
			input := parameters{}
			maps.Copy(input, p.inputs[i])
			input["provider"] = parameters{
				"apiVersion": p.by.kind.Group + "/v1", "kind": p.by.kind.Kind, "name": p.by.name, "namespace": p.by.effectiveNamespace(),
			}
			p.inputs[i], flat = input, append(flat, input)
		}
	}
	switch strategy := set.Spec.InputStrategy; {
	case strategy.Name == "" || strategy.Name == "Flatten":
		return flat, providers, nil
	case strategy.Name != "Permute":
		return nil, nil, errors.New("spec.inputStrategy.name must be Flatten or Permute")
	case len(flat) > maxInputs:
		return nil, nil, errTooManyInputs
	case len(set.Spec.Inputs) > 0 || strategy.IncludeEmptyProviders || len(all) == 1:
		return permutations(all), providers, nil
	}
	return permutations(all[1:]), providers, nil
}

// inputProviders are sorted by name, and each is there once.
func (c *cluster) inputProviders(set object, references []providerReference) ([]object, error) {
	byName := map[string]object{}
	for i, ref := range references {
		selector, err := metav1.LabelSelectorAsSelector(ref.Selector)
		if err != nil || ref.Name == "" && ref.Selector == nil {
			return nil, fmt.Errorf("spec.inputsFrom[%d] needs a name or a valid selector", i)
		}
		found := false
		for _, provider := range c.all(inputProviderKind) {
			header, err := decode[metav1.PartialObjectMetadata](provider)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", provider, err)
			}
			isChosen := provider.name == ref.Name || ref.Name == "" && selector.Matches(labels.Set(header.Labels))
			if isChosen && provider.effectiveNamespace() == set.effectiveNamespace() {
				byName[provider.name], found = provider, true
			}
		}
		switch {
		case found:
		case ref.Name != "":
			return nil, danglingf("its %s %s/%s is not in this repository", inputProviderKind.Kind, set.effectiveNamespace(), ref.Name)
		default:
			return nil, unsupportedf("spec.inputsFrom[%d] selects no %s in this repository", i, inputProviderKind.Kind)
		}
	}
	var providers []object
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		providers = append(providers, byName[name])
	}
	return providers, nil
}

func staticInput(provider object) (parameters, error) {
	typed, err := decode[struct {
		Spec struct {
			Type          string     `json:"type"`
			DefaultValues parameters `json:"defaultValues"`
		} `json:"spec"`
	}](provider)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", provider, err)
	}
	if typed.Spec.Type != "Static" {
		return nil, unsupportedf("its inputs come from %s, whose type is %s and not Static", provider, typed.Spec.Type)
	}
	input := parameters{}
	maps.Copy(input, typed.Spec.DefaultValues)
	// The operator derives it from the provider's UID, which only the cluster knows.
	input["id"] = inputID(provider.key())
	return input, nil
}

func inputID(text string) string {
	return strconv.FormatUint(uint64(adler32.Checksum([]byte(text))), 10)
}

// permutations puts each provider's input under its name. Only the first provider can have several.
func permutations(all []provided) []parameters {
	var combined []parameters
	for i := range all[0].inputs {
		input := parameters{}
		var chosen []string
		for j, p := range all {
			index := 0
			if j == 0 {
				index = i
			}
			key := strings.Join(strings.FieldsFunc(p.by.name, func(r rune) bool { return r == '-' || r == '.' }), "_")
			input[key], chosen = p.inputs[index], append(chosen, fmt.Sprintf("%s=%d", key, index))
		}
		input["id"] = inputID(strings.Join(chosen, "/"))
		combined = append(combined, input)
	}
	return combined
}

// madeWith adds to an object what is known of others that go into what it makes.
func (o object) madeWith(others []object) object {
	for _, other := range others {
		o.trail = slices.Concat(o.trail, []string{other.file})
		o.unknown, o.secrets = slices.Concat(o.unknown, other.unknown), slices.Concat(o.secrets, other.secrets)
	}
	return o
}
