package experiment

import (
	"fmt"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/object"
)

func TestWhichObjectsAreAlike(t *testing.T) {
	const (
		config = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {level: info}}"
		widget = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}"
		crd    = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: w}, spec: {group: example.com, scope: Cluster, names: {kind: Widget}}}"
		scaler = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: a}}"
		policy = "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: a}}"
	)
	set := func(documents ...string) object.Set {
		manifests, err := object.Parse(strings.Join(documents, "\n---\n"), "test")
		if err != nil {
			t.Fatal(err)
		}
		return object.SetOf(manifests)
	}
	for name, c := range map[string]struct {
		before, now object.Set
		want        string
	}{
		"nothing changes":    {set(config, widget, scaler), set(config, widget, scaler), "[ConfigMap/a HorizontalPodAutoscaler/a Widget/a]"},
		"one changes":        {set(config, widget), set(strings.Replace(config, "info", "debug", 1), widget), "[Widget/a]"},
		"one is new":         {set(widget), set(config, widget), "[Widget/a]"},
		"its CRD changes":    {set(config, widget, crd), set(config, widget, strings.Replace(crd, "Cluster", "Namespaced", 1)), "[ConfigMap/a]"},
		"an autoscaler goes": {set(config, scaler), set(config), "[]"},
		"a policy comes":     {set(config), set(config, policy), "[]"},
	} {
		got := fmt.Sprint(object.Sorted(alike(c.before, c.now)))
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestWhichObjectsHaveOneShape(t *testing.T) {
	const service = "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {selector: {app: a}, ports: [{port: 80}]}}"
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {key: one}}"
	for _, c := range []struct {
		document string
		changes  []string
		same     bool
	}{
		{service, []string{": a}", ": b}"}, true},
		{service, []string{"name: a", "name: b"}, false},
		{service, []string{": a}", ": b}", "80", "81"}, false},
		{secret, []string{": a}", ": b}", "one", "two"}, true},
		{secret, []string{": a}", ": b}", "one", `""`}, false},
		{secret, []string{": a}", ": b}", "key", "other"}, false},
	} {
		pair, err := object.Parse(c.document+"\n---\n"+strings.NewReplacer(c.changes...).Replace(c.document), "test")
		if err != nil {
			t.Fatal(err)
		}
		if (shapeOf(pair[0].Unstructured) == shapeOf(pair[1].Unstructured)) != c.same {
			t.Errorf("%s with %q: want the same shape: %t", c.document, c.changes, c.same)
		}
	}
}
