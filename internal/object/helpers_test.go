package object_test

import (
	"math/rand/v2"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
)

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func anyOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// objectOf makes an object of a core or apps kind from the YAML of its other fields.
func objectOf(t *testing.T, kind, fields string) *unstructured.Unstructured {
	t.Helper()
	manifests, err := object.Parse("apiVersion: v1\nkind: "+kind+"\n"+fields, "test")
	if err != nil || len(manifests) != 1 {
		t.Fatalf("%q gives %d objects and %v", fields, len(manifests), err)
	}
	return manifests[0].Unstructured
}

func withData(kind string, data map[string]any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": kind, "data": data}}
}
