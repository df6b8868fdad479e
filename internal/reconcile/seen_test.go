package reconcile_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile"
)

func TestEveryDriftNamesAField(t *testing.T) {
	parse := func(fields string) *unstructured.Unstructured {
		if fields == "" {
			return nil
		}
		manifests, err := object.Parse("{apiVersion: v1, kind: Thing, "+fields+"}", "")
		if err != nil {
			t.Fatal(err)
		}
		return manifests[0].Unstructured
	}
	annotated := func(key, value string) string { return "metadata: {annotations: {" + key + ": " + value + "}}" }
	for _, c := range []struct{ live, wanted, want string }{
		{"spec: {size: 1}", "spec: {size: 2, list: []}", "size"},
		{"spec: {}", "spec: {list: []}", "list"},
		{"spec: {}", "spec: {size: null}", "size"},
		{"metadata: {generation: 1}", "metadata: {generation: 2, labels: {}}", "labels"},
		{annotated(object.ControllerAnnotations[0], "'1'"), annotated(object.ControllerAnnotations[0], "'7'"), object.ControllerAnnotations[0]},
		{annotated(object.LastApplied, "hunter1"), annotated(object.LastApplied, "hunter2"), object.LastApplied},
		{"metadata: {}", annotated(object.LastApplied, "hunter2"), object.LastApplied},
		{"", "metadata: {name: a}", "name"},
	} {
		seen := reconcile.Seen(parse(c.live), parse(c.wanted))
		if len(seen) != 1 || seen[0].Path.Last() != c.want || strings.Contains(fmt.Sprint(seen), "hunter") {
			t.Errorf("%+v: got %+v", c, seen)
		}
	}
}
