package e2e

import (
	"fmt"
	"testing"
)

const describedCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Thing, plural: things}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, description: "{{ repeat %d %q }}"}}}
`

// The embedded cluster stores small CRDs in another form than large ones.
func TestACRDIsRefusedOnlyAboveEtcdsLimit(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		kilobytes int
		letter    string
		code      int
	}{{1, "a", passed}, {1400, "a", passed}, {1600, "a", failed}, {200, "<", passed}, {280, "<", failed}} {
		w := newWorkspace(t).chart("chart", fmt.Sprintf(describedCRD, c.kilobytes<<10, c.letter))
		target := check(t, w.dir, c.code, "chart --reconciler helm4 --checks install,uninstall")
		if c.code == failed {
			wantFindings(t, target, "new error install-fails CustomResourceDefinition/things.example.com")
		}
	}
}
