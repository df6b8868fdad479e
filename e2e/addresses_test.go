package e2e

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/sandbox"
)

// createServices makes a Service for each spec, removes them again, and returns the server's refusal, if any.
func createServices(t *testing.T, box *sandbox.Sandbox, specs ...string) string {
	t.Helper()
	defer func() { must(t, box.Reset(t.Context())) }()
	for i, spec := range specs {
		manifests, err := object.Parse(fmt.Sprintf(
			"apiVersion: v1\nkind: Service\nmetadata: {name: fixed-%d, namespace: default}\nspec: {ports: [{port: 80}], %s}", i, spec), "test")
		must(t, err)
		client, err := box.Client(manifests[0].Unstructured)
		must(t, err)
		if _, err := client.Create(t.Context(), manifests[0].Unstructured, metav1.CreateOptions{}); err != nil {
			must(t, box.ClusterErr())
			return box.Reason(manifests[0].Ref(), err)
		}
	}
	return ""
}

func TestAStatedAddress(t *testing.T) {
	box := openSandbox(t, sharedAccess(t))
	const fits, differs, wrong = "it fits", "the cluster differs", "the chart is wrong"
	for _, c := range []struct {
		specs []string
		want  string
	}{
		{[]string{"clusterIP: 10.43.0.10", "clusterIP: 172.20.0.0", "clusterIP: 10.96.0.10"}, fits},
		{[]string{"clusterIP: 10.44.0.10", "clusterIP: 10.44.0.10"}, wrong},
		{[]string{"clusterIP: 10.43.0.999"}, wrong},
		{[]string{"clusterIP: 127.0.0.1"}, wrong},
		{[]string{`clusterIP: "fd00::10"`}, differs},
		{[]string{"ipFamilyPolicy: RequireDualStack"}, differs},
	} {
		got, reason := fits, createServices(t, box, c.specs...)
		if box.Differs(reason) {
			got = differs
		} else if reason != "" {
			got = wrong
		}
		wantEqual(t, fmt.Sprint(c.specs, " ", reason), got, c.want)
	}
}
