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
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, description: {{ repeat %d "a" }}}}}
`

// The embedded cluster stores small CRDs in another form than large ones.
func TestACRDIsRefusedOnlyAboveEtcdsLimit(t *testing.T) {
	t.Parallel()
	for kilobytes, code := range map[int]int{1: passed, 1400: passed, 1600: failed} {
		w := newWorkspace(t).chart("chart", fmt.Sprintf(describedCRD, kilobytes<<10))
		target := check(t, w.dir, code, "chart --reconciler helm4 --checks install,uninstall")
		if code == failed {
			wantFindings(t, target, "new error install-fails CustomResourceDefinition/things.example.com")
		}
	}
}
