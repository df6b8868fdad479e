package argocd

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/unit"
)

func parse(t *testing.T, documents ...string) []object.Manifest {
	t.Helper()
	manifests, err := object.Parse(strings.Join(documents, "\n---\n"), "")
	if err != nil {
		t.Fatal(err)
	}
	return manifests
}

func one(t *testing.T, document string) *unstructured.Unstructured {
	t.Helper()
	return parse(t, document)[0].Unstructured
}

// annotated is an object of the core group.
func annotated(kind, name, annotations string) string {
	return "{apiVersion: v1, kind: " + kind + ", metadata: {name: '" + name + "', annotations: {" + annotations + "}}}"
}

// withSettings has no sandbox, so it serves for what needs no cluster.
func withSettings(settings unit.ArgoSettings) *Reconciler {
	return &Reconciler{current: revision{settings: settings}}
}
