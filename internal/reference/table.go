package reference

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
)

// row is one kind of reference.
type row struct {
	group string
	kinds []string
	// path leads to the maps that hold the reference. [] goes into each item of a list.
	path string
	role string
	// follow fills in a link's target and outcome, or reports that these fields name nothing to look for.
	follow func(w *world, from *unstructured.Unstructured, fields map[string]any) (Link, bool)
}

var (
	routes   = []string{"HTTPRoute", "GRPCRoute", "TCPRoute", "TLSRoute", "UDPRoute"}
	webhooks = []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"}
	bindings = []string{"RoleBinding", "ClusterRoleBinding"}
)

var table = []row{
	{"", []string{"Service"}, "spec.selector", "selector", serviceSelector},
	{"", []string{"Service"}, "spec.ports[]", "target port", targetPort},
	{"networking.k8s.io", []string{"Ingress"}, "spec.defaultBackend.service", "backend", ingressBackend},
	{"networking.k8s.io", []string{"Ingress"}, "spec.rules[].http.paths[].backend.service", "backend", ingressBackend},
	{"gateway.networking.k8s.io", routes, "spec.rules[].backendRefs[]", "backend", routeBackend},
	{"gateway.networking.k8s.io", routes, "spec.rules[].filters[].requestMirror.backendRef", "mirror", routeBackend},
	{"admissionregistration.k8s.io", webhooks, "webhooks[].clientConfig.service", "webhook", calledService},
	{"apiextensions.k8s.io", []string{"CustomResourceDefinition"}, "spec.conversion.webhook.clientConfig.service", "conversion webhook", calledService},
	{"apiregistration.k8s.io", []string{"APIService"}, "spec.service", "service", calledService},
	{"autoscaling", []string{"HorizontalPodAutoscaler"}, "spec.scaleTargetRef", "scale target", scaleTarget},
	{"autoscaling.k8s.io", []string{"VerticalPodAutoscaler"}, "spec.targetRef", "scale target", scaleTarget},
	{"keda.sh", []string{"ScaledObject"}, "spec.scaleTargetRef", "scale target", scaleTarget},
	{"policy", []string{"PodDisruptionBudget"}, "spec.selector", "selector", budgetSelector},
	{"rbac.authorization.k8s.io", bindings, "roleRef", "role", boundRole},
	{"rbac.authorization.k8s.io", bindings, "subjects[]", "subject", boundAccount},
}

// place is a map within an object.
type place struct {
	path   object.Path
	fields map[string]any
}

// find returns the maps at a row's path.
func find(content map[string]any, path string) []place {
	places := []place{{fields: content}}
	for step := range strings.SplitSeq(path, ".") {
		key, isList := strings.CutSuffix(step, "[]")
		var next []place
		for _, at := range places {
			below := slices.Concat(at.path, object.PathOf(key))
			if fields := object.Map(at.fields, key); fields != nil && !isList {
				next = append(next, place{below, fields})
			}
			for i, item := range object.Items(at.fields, key) {
				name := cmp.Or(object.Text(item, "name"), strconv.Itoa(i))
				next = append(next, place{slices.Concat(below, object.Path{{Key: name, Item: true}}), item})
			}
		}
		places = next
	}
	return places
}
