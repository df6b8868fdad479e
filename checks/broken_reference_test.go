package checks

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

const (
	service   = `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {chart: one}, ports: [{name: http, port: 80}]}}`
	ingress   = `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}, spec: {rules: [{http: {paths: [{backend: {service: {name: web, port: {name: http}}}}]}}]}}`
	widget    = `{apiVersion: example.com/v1, kind: Widget, metadata: {name: main}}`
	widgetCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: w}, spec: {group: example.com, names: {kind: Widget}}}`
)

func TestBrokenReferences(t *testing.T) {
	const backend = "broken-reference Ingress/web spec.rules[0].http.paths[0].backend.service"
	newKind := []string{"broken-reference Widget/main needs-crd"}
	for name, c := range map[string]struct {
		base, head, around, neighbours, want []string
		sharesNamespace                      bool
	}{
		"sound":                        {head: []string{deployment, service, ingress}},
		"a port that is not there":     {head: []string{deployment, edited(service, "http", "web"), ingress}, want: []string{backend}},
		"never there":                  {base: []string{ingress}, head: []string{ingress}, want: []string{backend + " may-be-elsewhere"}},
		"there in the base":            {base: []string{service, ingress}, head: []string{ingress}, want: []string{backend}},
		"from a prerequisite":          {base: []string{service, ingress}, head: []string{ingress}, around: []string{service}},
		"a release without pods":       {head: []string{service}},
		"the last workload goes":       {base: []string{deployment, service}, head: []string{service}, want: []string{"broken-reference Service/web spec.selector"}},
		"a new kind":                   {base: []string{configMap}, head: []string{widget}, want: newKind},
		"its CRD goes":                 {base: []string{widget, widgetCRD}, head: []string{widget}, want: newKind},
		"a kind that the base needs":   {base: []string{widget}, head: []string{widget}},
		"another unit's manifest":      {base: []string{service, ingress}, head: []string{ingress}, neighbours: []string{service}},
		"perhaps another unit's chart": {head: []string{ingress}, sharesNamespace: true},
		"not if it was its own":        {base: []string{service, ingress}, head: []string{ingress}, sharesNamespace: true, want: []string{backend}},
		"a kind, and no base":          {head: []string{widget}},
	} {
		install := &record.Install{State: stateOf(c.head...), Around: stateOf(c.around...).Live, Stubs: []schema.GroupKind{{Group: "example.com", Kind: "Widget"}}}
		if c.base != nil {
			install.Earlier = stateOf(c.base...).Live
		}
		install.Neighbours = object.Sorted(stateOf(c.neighbours...).Live)
		if c.sharesNamespace {
			install.SharedNamespaces = []string{""}
		}
		run := cleanRun(c.head...)
		install.Controls, run.Install = run.Install.Controls, install
		if got := spell(read(run, Install).Findings); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAReferenceThatMovesKeepsItsCause(t *testing.T) {
	moved := edited(ingress, "rules: [", "rules: [{host: first}, ")
	was, is := read(cleanRun(ingress), Install).Findings[0], read(cleanRun(moved), Install).Findings[0]
	if was.Field == is.Field || !slices.Equal(was.Causes, is.Causes) {
		t.Errorf("got %+v and %+v", was, is)
	}
}

func TestTheChangeNamesARenamedPort(t *testing.T) {
	run := cleanRun(edited(service, "http", "web"))
	run.Upgrade.Before = stateOf(service)
	want := []result.ServiceChange{{Object: "Service/web", Port: "http (80)", Successor: "web (80)"}}
	if got := read(run).Change.Services; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}
