package gitops

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	helmvalues "github.com/driftgate/driftgate/internal/source/values"
)

// values is a tree of Helm values.
type values = map[string]any

func readValues(read func(string) ([]byte, error), name string) (values, error) {
	data, err := read(name)
	if err != nil {
		return nil, fmt.Errorf("values file %w", err)
	}
	return helmvalues.Parse(name, data)
}

// replacing gives the values that turn a chart's own defaults into wanted. Helm drops a default that is set to null.
func replacing(own, wanted values) values {
	changes := values{}
	for key := range own {
		if _, kept := wanted[key]; !kept {
			changes[key] = nil
		}
	}
	for key, value := range wanted {
		ownMap, ownIsMap := own[key].(values)
		wantedMap, wantedIsMap := value.(values)
		switch {
		case reflect.DeepEqual(own[key], value):
		case ownIsMap && wantedIsMap:
			changes[key] = replacing(ownMap, wantedMap)
		default:
			changes[key] = value
		}
	}
	return changes
}

// addValues adds a layer without what SOPS has encrypted in it, and names that as unknown.
func (r *release) addValues(name, file string, given values) {
	known := len(r.Sealed)
	sealed := r.unseal("", given)
	if len(sealed) > 0 {
		delete(given, "sops")
		r.resources = append(r.resources, Resource{
			ID: name, Name: "values of " + r.String(), File: file,
			Digest: digest([]byte(strings.Join(r.Sealed[known:], "\n"))), Encrypted: true, Intrinsic: true,
		})
	}
	for _, key := range sealed {
		r.Unknown = append(r.Unknown, fmt.Sprintf("%s in %s (encrypted with SOPS)", key, name))
	}
	if len(given) > 0 {
		r.Layers = append(r.Layers, layer{Values: given})
	}
}

func (i *install) unseal(prefix string, tree values) (sealed []string) {
	for _, key := range slices.Sorted(maps.Keys(tree)) {
		if prefix+key == "sops" {
			continue
		}
		if nested, ok := tree[key].(values); ok {
			sealed = append(sealed, i.unseal(prefix+key+".", nested)...)
		} else if text := fmt.Sprint(tree[key]); isEncrypted(text) {
			sealed, i.Sealed = append(sealed, prefix+key), append(i.Sealed, text)
			delete(tree, key)
		}
	}
	return sealed
}
