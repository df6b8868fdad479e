package reference

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/pod"
)

// named follows a reference to a whole object.
func (w *world) named(ref object.Ref) Link {
	link := Link{To: Target{Object: ref}, Outcome: Resolves}
	if w.objects[ref] != nil {
		return link
	}
	// Another's namespace is meant, unless the release has that object in a namespace of its own.
	link.Outcome = Outside
	for own := range w.release {
		namesake := own.GroupKind == ref.GroupKind && own.Name == ref.Name
		if ref.Namespace == "" || own.Namespace == ref.Namespace && !strings.HasPrefix(ref.Namespace, "kube-") || namesake {
			link.Outcome = Nowhere
		}
	}
	return link
}

// service follows a reference to a Service's port, by name or by number.
func (w *world) service(namespace, name, port string) (Link, bool) {
	link := w.named(object.Ref{GroupKind: object.ServiceKind, Namespace: namespace, Name: name})
	link.To.Port = port
	service := w.objects[link.To.Object]
	if service == nil || port == "" || isExternalName(service) {
		return link, name != ""
	}
	var ports []string
	for _, have := range object.Items(service.Object, "spec", "ports") {
		if have["name"] == port || scalar(have["port"]) == port {
			return link, true
		}
		ports = append(ports, portName(have))
	}
	link.Outcome, link.Ports = LacksPart, ports
	return link, true
}

func isExternalName(service *unstructured.Unstructured) bool {
	return object.Text(service.Object, "spec", "type") == "ExternalName"
}

// portName spells a Service's port like "http (80)".
func portName(port map[string]any) string {
	number := scalar(port["port"])
	if protocol := protocolOf(port); protocol != "TCP" {
		number += "/" + protocol
	}
	if name := object.Text(port, "name"); name != "" {
		return name + " (" + number + ")"
	}
	return number
}

func protocolOf(port map[string]any) string { return cmp.Or(object.Text(port, "protocol"), "TCP") }

func scalar(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

func ingressBackend(w *world, from *unstructured.Unstructured, fields map[string]any) (Link, bool) {
	port := cmp.Or(object.Text(fields, "port", "name"), scalar(object.Map(fields, "port")["number"]))
	if port == "use-annotation" {
		return Link{}, false // For AWS's load balancer controller, the name is then an action's.
	}
	return w.service(from.GetNamespace(), object.Text(fields, "name"), port)
}

func routeBackend(w *world, from *unstructured.Unstructured, fields map[string]any) (Link, bool) {
	if object.Text(fields, "group") != "" || cmp.Or(object.Text(fields, "kind"), "Service") != "Service" {
		return Link{}, false
	}
	return w.service(cmp.Or(object.Text(fields, "namespace"), from.GetNamespace()), object.Text(fields, "name"), scalar(fields["port"]))
}

// calledService is one that the API server calls.
func calledService(w *world, _ *unstructured.Unstructured, fields map[string]any) (Link, bool) {
	return w.service(object.Text(fields, "namespace"), object.Text(fields, "name"), cmp.Or(scalar(fields["port"]), "443"))
}

func scaleTarget(w *world, from *unstructured.Unstructured, fields map[string]any) (Link, bool) {
	// The defaults are KEDA's; the others must state both.
	kind := schema.FromAPIVersionAndKind(cmp.Or(object.Text(fields, "apiVersion"), "apps/v1"), cmp.Or(object.Text(fields, "kind"), "Deployment"))
	ref := object.Ref{GroupKind: kind.GroupKind(), Namespace: from.GetNamespace(), Name: object.Text(fields, "name")}
	return w.named(ref), ref.Name != ""
}

func boundRole(w *world, from *unstructured.Unstructured, fields map[string]any) (Link, bool) {
	ref := object.Ref{GroupKind: object.ClusterRoleKind, Name: object.Text(fields, "name")}
	if object.Text(fields, "kind") == "Role" {
		ref.Kind, ref.Namespace = "Role", from.GetNamespace()
	}
	return w.named(ref), ref.Name != "" && !builtIn(ref)
}

// builtIn reports whether a role comes with Kubernetes, or has the prefix that distributions give theirs.
func builtIn(role object.Ref) bool {
	if role.Namespace != "" {
		return strings.HasPrefix(role.Namespace, "kube-") && (role.Name == "extension-apiserver-authentication-reader" || strings.HasPrefix(role.Name, "system:"))
	}
	return strings.HasPrefix(role.Name, "system:") || slices.Contains([]string{"cluster-admin", "admin", "edit", "view"}, role.Name)
}

func boundAccount(w *world, from *unstructured.Unstructured, fields map[string]any) (Link, bool) {
	ref := object.Ref{GroupKind: pod.AccountKind, Namespace: cmp.Or(object.Text(fields, "namespace"), from.GetNamespace()), Name: object.Text(fields, "name")}
	return w.named(ref), fields["kind"] == pod.AccountKind.Kind && ref.Name != "" && ref.Name != "default"
}
