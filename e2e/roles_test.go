package e2e

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/object"
)

const aggregatingRoles = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: widget-admin}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {rbac.authorization.k8s.io/aggregate-to-admin: "true"}}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: widget-view, labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}
rules: [{apiGroups: [example.com], resources: [widgets], verbs: [get]}]
`

func TestTheEmbeddedClusterHasTheDefaultRoles(t *testing.T) {
	box := openSandbox(t, sharedAccess(t))
	defaults := map[string]bool{}
	for _, kind := range []string{"ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"} {
		all, err := box.List(t.Context(), schema.GroupKind{Group: object.ClusterRoleKind.Group, Kind: kind}, "", "kubernetes.io/bootstrapping=rbac-defaults")
		must(t, err)
		for _, obj := range all {
			defaults[kind+"/"+obj.GetName()] = true
		}
	}
	for _, name := range []string{
		"ClusterRole/view", "ClusterRole/system:auth-delegator", "ClusterRoleBinding/cluster-admin",
		"Role/extension-apiserver-authentication-reader", "RoleBinding/system:controller:token-cleaner",
	} {
		wantEqual(t, name+" is there", defaults[name], true)
	}
}

// A rule reaches the first role through view and edit, by three writes of the controller.
func TestAnAggregatedRoleIsReadOnlyOnceItIsWhole(t *testing.T) {
	box := openSandbox(t, sharedAccess(t))
	defer func() { must(t, box.Reset(t.Context())) }()
	roles, err := object.Parse(aggregatingRoles, "test")
	must(t, err)
	hasWidgets := func() bool {
		live, err := box.Settled(t.Context(), roles[0].Unstructured)
		must(t, err)
		wantText(t, fmt.Sprint(live.Object["rules"]), "rolebindings", "secrets", "pods/log")
		return strings.Contains(fmt.Sprint(live.Object["rules"]), "widgets")
	}
	for range 20 {
		must(t, box.Apply(t.Context(), roles, ""))
		wantEqual(t, "the rule has arrived", hasWidgets(), true)
		must(t, box.Delete(t.Context(), roles[1].Unstructured))
		wantEqual(t, "the rule is still there", hasWidgets(), false)
	}
}
