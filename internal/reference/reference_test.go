package reference

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/object"
)

// set parses objects written as "apiVersion Kind name fields", and puts the namespaced ones in ns.
func set(t *testing.T, objects ...string) object.Set {
	t.Helper()
	parsed := object.Set{}
	for _, text := range objects {
		part := strings.SplitN(text+" ", " ", 4)
		manifests, err := object.Parse(fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}", part[0], part[1], part[2], part[3]), text)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.HasPrefix(part[1], "Cluster") {
			manifests[0].SetNamespace("ns")
		}
		parsed[manifests[0].Ref()] = manifests[0].Unstructured
	}
	return parsed
}

const (
	template = "spec: {replicas: 2, template: {metadata: {labels: {app: web}}, spec: {containers: [{ports: [{name: http}]}], " +
		"initContainers: [{restartPolicy: Always, ports: [{name: proxy}]}, {ports: [{name: setup}]}]}}}"
	web      = "apps/v1 Deployment web " + template
	front    = "v1 Service web spec: {ports: [{name: public, port: 80}]}"
	rbac     = "rbac.authorization.k8s.io/v1 "
	labeller = rbac + "Role r rules: [{apiGroups: [''], resources: [pods], verbs: [patch]}]"
)

func service(selector, targetPort string) string {
	return "v1 Service s spec: {selector: {" + selector + "}, ports: [{port: 80, targetPort: " + targetPort + "}]}"
}

func ingress(backend string) string {
	return "networking.k8s.io/v1 Ingress i spec: {rules: [{http: {paths: [{backend: {" + backend + "}}]}}]}"
}

func route(backend string) string {
	return "gateway.networking.k8s.io/v1 HTTPRoute r spec: {rules: [{backendRefs: [{" + backend + "}]}]}"
}

func binding(role, subject string) string {
	return rbac + "RoleBinding b roleRef: {" + role + "}, subjects: [{" + subject + "}]"
}

func TestFollow(t *testing.T) {
	const view = "kind: ClusterRole, name: view"
	for name, c := range map[string]struct {
		objects []string
		// want has the links that do not resolve.
		want string
	}{
		"selector and port":        {[]string{web, service("app: web", "http")}, ""},
		"selector matches nothing": {[]string{web, service("app: web, tier: front", "http")}, "selector nowhere"},
		"no pods in the release":   {[]string{service("app: web", "http")}, "selector outside"},
		"only a Job's pods":        {[]string{"batch/v1 Job j " + template, service("app: web", "none")}, "selector outside"},
		"no selector":              {[]string{service("", "http")}, ""},
		"ExternalName":             {[]string{"v1 Service s spec: {type: ExternalName, selector: {a: b}}", ingress("service: {name: s, port: {number: 1}}")}, ""},
		"one pod of a StatefulSet": {[]string{"apps/v1 StatefulSet db " + template, service("statefulset.kubernetes.io/pod-name: db-1", "80")}, ""},
		"a pod beyond replicas":    {[]string{"apps/v1 StatefulSet db " + template, service("statefulset.kubernetes.io/pod-name: db-2", "80")}, "selector nowhere"},
		"a leader labels itself":   {[]string{web, labeller, service("app: web, leader: 'true'", "80")}, "selector outside"},
		"a wrong label stays so":   {[]string{web, labeller, service("app: other, leader: 'true'", "80")}, "selector nowhere"},
		"an operator's pods":       {[]string{"example.com/v1 Pool p spec: {podMetadata: {labels: {app: db}}}", service("app: db", "sql")}, ""},
		"a sidecar's port":         {[]string{web, service("app: web", "proxy")}, ""},
		"an init container's port": {[]string{web, service("app: web", "setup")}, "target port lacks-part"},
		"port of another protocol": {[]string{web, service("app: web", "http, protocol: UDP")}, "target port lacks-part"},
		"port on some pods only":   {[]string{web, strings.NewReplacer("web spec", "b spec", "http", "other").Replace(web), service("app: web", "other")}, ""},
		"an injected port":         {[]string{strings.Replace(web, "labels:", "annotations: {linkerd.io/inject: enabled}, labels:", 1), service("app: web", "admin")}, ""},
		"backend by name":          {[]string{front, ingress("service: {name: web, port: {name: public}}")}, ""},
		"backend's port is gone":   {[]string{front, ingress("service: {name: web, port: {number: 81}}")}, "backend lacks-part"},
		"backend is gone":          {[]string{ingress("service: {name: web, port: {number: 80}}")}, "backend nowhere"},
		"an ALB action":            {[]string{ingress("service: {name: redirect, port: {name: use-annotation}}")}, ""},
		"a resource backend":       {[]string{ingress("resource: {kind: Bucket, name: b}"), route("group: example.com, kind: Bucket, name: b")}, ""},
		"route's port":             {[]string{front, route("name: web, port: 8080")}, "backend lacks-part"},
		"another's namespace":      {[]string{route("name: api, namespace: other, port: 80")}, "backend outside"},
		"the wrong namespace":      {[]string{front, route("name: web, namespace: other, port: 80")}, "backend nowhere"},
		"webhook on 443": {[]string{front,
			"admissionregistration.k8s.io/v1 MutatingWebhookConfiguration w webhooks: [{clientConfig: {service: {name: web, namespace: ns}}}, {clientConfig: {url: u}}]"}, "webhook lacks-part"},
		"APIService":           {[]string{"apiregistration.k8s.io/v1 APIService a spec: {service: {name: web, namespace: ns}}"}, "service nowhere"},
		"scale target":         {[]string{web, "keda.sh/v1alpha1 ScaledObject s spec: {scaleTargetRef: {name: web}}"}, ""},
		"scale target's kind":  {[]string{web, "autoscaling/v2 HorizontalPodAutoscaler h spec: {scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: web}}"}, "scale target nowhere"},
		"budget":               {[]string{web, "policy/v1 PodDisruptionBudget p spec: {selector: {matchExpressions: [{key: app, operator: In, values: [db]}]}}"}, "selector nowhere"},
		"budget for all":       {[]string{"policy/v1 PodDisruptionBudget p spec: {selector: {}}"}, ""},
		"built-in role, user":  {[]string{binding(view, "kind: User, name: u")}, ""},
		"default account":      {[]string{binding("kind: ClusterRole, name: 'system:auth-delegator'", "kind: ServiceAccount, name: default")}, ""},
		"role of another kind": {[]string{labeller, binding("kind: ClusterRole, name: r", "kind: Group, name: g")}, "role nowhere"},
		"account is gone":      {[]string{binding(view, "kind: ServiceAccount, name: web")}, "subject nowhere"},
	} {
		var got []string
		for _, link := range Follow(set(t, c.objects...), nil) {
			if link.Outcome != Resolves {
				got = append(got, link.Role+" "+string(link.Outcome))
			}
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestObjectsAroundResolveAndAreNotFollowed(t *testing.T) {
	links := Follow(set(t, service("app: web", "80")), set(t, web, ingress("service: {name: gone}")))
	if len(links) != 1 || links[0].Outcome != Resolves {
		t.Errorf("got %+v", links)
	}
}

func TestResolvedIn(t *testing.T) {
	toWeb, toOther := ingress("service: {name: web, port: {number: 80}}"), ingress("service: {name: other, port: {number: 80}}")
	both := strings.Replace(toOther, "spec: {", "spec: {defaultBackend: {service: {name: web, port: {number: 80}}}, ", 1)
	for name, c := range map[string]struct {
		before, now []string
		want        bool
	}{
		"target removed":             {[]string{front, toWeb}, []string{toWeb}, true},
		"reference mistyped":         {[]string{front, toWeb}, []string{front, toOther}, true},
		"new beside a sound one":     {[]string{front, toWeb}, []string{front, both}, false},
		"old, beside one that went":  {[]string{front, both}, []string{front, toOther}, false},
		"never resolved":             {[]string{toWeb}, []string{toWeb}, false},
		"moved to another namespace": {[]string{front, route("name: web, port: 80")}, []string{route("name: api, namespace: other, port: 80")}, false},
	} {
		now := Follow(set(t, c.now...), nil)
		broken := now[slices.IndexFunc(now, func(l Link) bool { return l.Outcome != Resolves })]
		if got := broken.ResolvedIn(Follow(set(t, c.before...), nil), now); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestWithdrawn(t *testing.T) {
	for after, want := range map[string]string{
		front: "",
		strings.Replace(front, "}]", "}, {name: more, port: 81}]", 1): "",
		strings.Replace(front, "public", "http", 1):                   "web|public (80)|http (80)",
		strings.Replace(front, "80", "8080", 1):                       "web|public (80)|public (8080)",
		"v1 Service web spec: {ports: [{name: other, port: 1}]}":      "web|public (80)|",
		strings.Replace(front, "web", "site", 1):                      "web||site",
		web:                                                           "web||",
	} {
		var got string
		for _, w := range Withdrawn(set(t, front), set(t, after)) {
			got += w.Service.Name + "|" + w.Port + "|" + w.Successor
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", after, got, want)
		}
	}
}
