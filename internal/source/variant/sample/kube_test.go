package sample

import (
	"reflect"
	"testing"

	"github.com/driftgate/driftgate/internal/source/variant/flow"
)

// An entry that is misspelt, or does not decode, would be passed over without a word.
func TestEachCuratedSampleFitsAField(t *testing.T) {
	fits := map[string]bool{}
	seen := map[field]bool{}
	var visit func(f field)
	visit = func(f field) {
		if seen[f] {
			return
		}
		seen[f] = true
		for _, key := range []string{f.owner + "." + f.name, f.Name(), f.name} {
			if entries := len(known()[key]); entries > 0 && len(curated(f, flow.Path{"a"})) == entries {
				fits[key] = true
			}
		}
		if f.Kind() == reflect.Slice || f.Kind() == reflect.Map {
			visit(f.item())
		} else if f.Kind() == reflect.Struct {
			for _, inner := range fieldsOf(f.Type) {
				visit(inner)
			}
		}
	}
	for _, kind := range latest() {
		visit(field{Type: kind})
	}
	for key := range known() {
		if !fits[key] {
			t.Errorf("%s fits no field of a built-in kind", key)
		}
	}
}
