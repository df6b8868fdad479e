package edit

import (
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func parseObject(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), obj); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return obj
}

// samples returns the objects of testdata/objects.yaml, which between them take every kind of edit.
func samples(t *testing.T) []*unstructured.Unstructured {
	t.Helper()
	data, err := os.ReadFile("testdata/objects.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var objects []*unstructured.Unstructured
	for document := range strings.SplitSeq(string(data), "\n---\n") {
		objects = append(objects, parseObject(t, document))
	}
	return objects
}

func sample(t *testing.T, kind string) *unstructured.Unstructured {
	t.Helper()
	for _, obj := range samples(t) {
		if obj.GetKind() == kind {
			return obj
		}
	}
	t.Fatalf("no sample %s", kind)
	return nil
}

// asRendered is a subject to which the server added nothing.
func asRendered(obj *unstructured.Unstructured) Subject {
	return Subject{Live: obj, Desired: obj, Custom: obj.GroupVersionKind().Group == "example.com"}
}

func byID(s Subject) map[string]Edit {
	edits := map[string]Edit{}
	for _, e := range For(s) {
		edits[e.ID] = e
	}
	return edits
}

// steps spells a patch as "op path value" for each step, and is empty for no edit.
func steps(e Edit) string {
	var words []string
	for _, op := range e.Patch {
		words = append(words, strings.TrimSpace(op.Op+" "+op.Path+" "+string(op.Value)))
	}
	return strings.Join(words, "; ")
}

func wantSteps(t *testing.T, s Subject, wants map[string]string) {
	t.Helper()
	edits := byID(s)
	for id, want := range wants {
		if got := steps(edits[id]); got != want {
			t.Errorf("%s on %s:\n got %s\nwant %s", id, s.Live.GetKind(), got, want)
		}
	}
}
