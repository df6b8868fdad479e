package gitops

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// values is a tree of Helm values.
type values = map[string]any

func readValues(read func(string) ([]byte, error), parse func(string, []byte) (values, error), name string) (values, error) {
	data, err := read(name)
	if err != nil {
		return nil, fmt.Errorf("values file %w", err)
	}
	return parse(name, data)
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
