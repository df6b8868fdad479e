package edit

import (
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// vary returns a copy of a value with some of its parts dropped, and its lists shuffled.
func vary(random *rand.Rand, value any) any {
	const oneIn = 8
	switch value := value.(type) {
	case fields:
		varied := fields{}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if key == "apiVersion" || key == "kind" || key == "name" || random.IntN(oneIn) > 0 {
				varied[key] = vary(random, value[key])
			}
		}
		return varied
	case []any:
		varied := []any{}
		for _, i := range random.Perm(len(value)) {
			if random.IntN(oneIn) > 0 {
				varied = append(varied, vary(random, value[i]))
			}
		}
		return varied
	}
	return value
}

func TestEveryEditAppliesChangesTheObjectAndLeavesItsInput(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, obj := range samples(t) {
		for range 60 {
			s := asRendered(obj)
			s.Live = &unstructured.Unstructured{Object: vary(random, obj.Object).(fields)}
			s.Desired = &unstructured.Unstructured{Object: vary(random, obj.Object).(fields)}
			s.Live.SetName(obj.GetName())
			checkEdits(t, s)
		}
	}
}

func checkEdits(t *testing.T, s Subject) {
	t.Helper()
	live, desired := s.Live.DeepCopy(), s.Desired.DeepCopy()
	edits := For(s)
	if !reflect.DeepEqual(edits, For(s)) || len(byID(s)) != len(edits) {
		t.Fatalf("edits vary or repeat an id: %+v", edits)
	}
	for _, e := range edits {
		if err := e.Validate(); err != nil {
			t.Fatal(err)
		}
		if command := e.Kubectl(s.Live, strings.Clone); strings.Contains(command, "pasted-secret") || strings.Contains(command, "cGFzdGVk") {
			t.Fatalf("%s copies a value: %s", e.ID, command)
		}
		if e.Delete {
			continue
		}
		edited, err := e.Apply(s.Live)
		if err != nil || reflect.DeepEqual(edited, live) {
			t.Fatalf("%s (%s) fails or changes nothing: %v\n%s", e.ID, steps(e), err, encode(live))
		}
	}
	if !reflect.DeepEqual(s.Live, live) || !reflect.DeepEqual(s.Desired, desired) {
		t.Fatalf("the subject was changed: %s", encode(s.Live))
	}
}
