package object_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
)

func TestWithoutAllocatedKeepsWhatTheChartStates(t *testing.T) {
	service := func(spec string) *unstructured.Unstructured {
		manifests, err := object.Parse("{apiVersion: v1, kind: Service, spec: "+spec+"}", "test")
		if err != nil {
			t.Fatal(err)
		}
		return manifests[0].Unstructured
	}
	const live = "{clusterIP: 10.0.0.1, healthCheckNodePort: 30003, ports: [{port: 1, nodePort: 30001}, {port: 2, nodePort: 30002}]}"
	for stated, want := range map[string]string{
		"{ports: [{port: 1}, {port: 2}]}":                            "{ports: [{port: 1}, {port: 2}]}",
		"{clusterIP: 10.0.0.1, ports: [{port: 2, nodePort: 30002}]}": "{clusterIP: 10.0.0.1, ports: [{port: 1}, {port: 2, nodePort: 30002}]}",
	} {
		changes := object.Diff(service(want), object.WithoutAllocated(service(stated), service(live)))
		if len(changes) > 0 {
			t.Errorf("for %s it differs in %v", stated, changes.Fields())
		}
	}
}
