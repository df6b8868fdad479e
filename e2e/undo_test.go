package e2e

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/trial"
)

func TestEveryEditIsRefusedOrUndoneExactly(t *testing.T) {
	for seed, spec := range []string{"helm3", "helm4", "flux", "argocd", "flux-kustomize"} {
		t.Run(spec, func(t *testing.T) {
			w := newWorkspace(t).chart("web", validObjects(t, rand.New(rand.NewPCG(uint64(seed), 1))))
			s := install(t, w.path("web"), spec)
			made := 0
			for _, tr := range catalogueTrials(t, s.Sandbox, s.Reconciler, s.Fresh.Manifests) {
				before, err := s.Sandbox.Get(t.Context(), tr.Subject.Desired)
				must(t, err)
				_, err = tr.Subject.Try(t.Context(), tr.Edit, false)
				if _, refused := errors.AsType[*trial.RefusedError](err); !refused {
					must(t, err)
					made++
				}
				must(t, tr.Subject.Restore(t.Context()))
				after, err := s.Sandbox.Get(t.Context(), tr.Subject.Desired)
				must(t, err)
				wantUndone(t, tr, before, after)
			}
			if made < 100 {
				t.Errorf("only %d edits were made", made)
			}
		})
	}
}

func wantUndone(t *testing.T, tr *trial.Trial, before, after *unstructured.Unstructured) {
	t.Helper()
	name, changes := trialName(tr.Edit), object.Diff(before, after)
	if before.GetUID() == after.GetUID() {
		wantEqual(t, name+": managedFields", owners(after), owners(before))
	} else {
		// A new object has whatever the server allocates to it.
		wantEqual(t, name+": owners", ownerNames(after), ownerNames(before))
		changes = changes.Where(func(c object.Change) bool { return c.Path.In(tr.Subject.Desired.Object) != nil })
	}
	wantEqual(t, name+": fields left changed", changes.Fields(), nil)
}

// validObjects returns a template of the catalogue's sample objects, less random fields that the server can do without.
func validObjects(t *testing.T, random *rand.Rand) string {
	t.Helper()
	samples, err := object.Parse(readFile(t, repositoryRoot+"/internal/edit/testdata/objects.yaml"), "objects.yaml")
	must(t, err)
	box := openSandbox(t, sharedAccess(t))
	var template string
	for _, sample := range samples {
		obj := sample.Unstructured
		obj.SetNamespace("")
		object.Untrack(obj)
		for range 8 {
			if smaller := obj.DeepCopy(); dropField(random, smaller.Object) && smaller.GetName() != "" && accepted(t, box, smaller) {
				obj = smaller
			}
		}
		document, err := obj.MarshalJSON()
		must(t, err)
		template += "---\n" + string(document)
	}
	return template
}

func accepted(t *testing.T, box *sandbox.Sandbox, obj *unstructured.Unstructured) bool {
	obj = obj.DeepCopy()
	box.Place(obj, metav1.NamespaceDefault)
	client, err := box.Client(obj)
	if err == nil {
		_, err = client.Create(t.Context(), obj, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	}
	return err == nil
}

// dropField removes one field at some depth, and reports whether there was any.
func dropField(random *rand.Rand, value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) > 0 && dropField(random, value[random.IntN(len(value))])
	case map[string]any:
		keys := slices.DeleteFunc(slices.Sorted(maps.Keys(value)), func(key string) bool { return key == "apiVersion" || key == "kind" })
		if len(keys) == 0 {
			return false
		}
		if key := keys[random.IntN(len(keys))]; random.IntN(6) == 0 || !dropField(random, value[key]) {
			delete(value, key)
		}
		return true
	}
	return false
}
