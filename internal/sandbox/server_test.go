package sandbox

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/cluster"
	"github.com/driftgate/driftgate/internal/object"
)

// served are the kinds of the fake server, and whether each is namespaced.
var served = map[string]map[string]bool{
	"v1":                              {"Namespace": false, "ConfigMap": true, "Pod": true, "Service": true, "PersistentVolumeClaim": true},
	"apps/v1":                         {"Deployment": true, "StatefulSet": true},
	"batch/v1":                        {"Job": true},
	"autoscaling/v2":                  {"HorizontalPodAutoscaler": true},
	"example.com/v1":                  {"Database": true},
	"rbac.authorization.k8s.io/v1":    {"ClusterRole": false},
	"apiextensions.k8s.io/v1":         {"CustomResourceDefinition": false},
	"admissionregistration.k8s.io/v1": {"ValidatingWebhookConfiguration": false},
}

// fakeServer stores what it is sent, and enforces nothing but a pod ban's probe.
type fakeServer struct {
	t   *testing.T
	url string

	mu      sync.Mutex
	objects map[string]map[string]any
	// writes are the method, resource and name of each write that changed something. A name's random end is cut.
	writes []string
	// refuse, if it returns a status, answers in the server's place.
	refuse func(method, resource, name string) *metav1.Status
}

func newServer(t *testing.T) *fakeServer {
	s := &fakeServer{t: t, objects: map[string]map[string]any{}}
	listener := httptest.NewServer(s)
	t.Cleanup(listener.Close)
	s.url = listener.URL
	return s
}

func (s *fakeServer) open(options Options) *Sandbox {
	options.Access.Kubeconfig = fmt.Appendf(nil, `{apiVersion: v1, kind: Config, current-context: c,
  contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}`, s.url)
	box, err := Open(options)
	must(s.t, err)
	return box
}

func (s *fakeServer) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	code, answer := s.answer(request)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(answer)
}

func refusal(code int32, reason metav1.StatusReason, message string) *metav1.Status {
	return &metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusFailure, Code: code, Reason: reason, Message: message}
}

func (s *fakeServer) answer(request *http.Request) (int, any) {
	info, _ := requestParser.NewRequestInfo(request)
	if !info.IsResourceRequest {
		return http.StatusOK, discoveryAt(request.URL.Path)
	}
	body, _ := io.ReadAll(request.Body)
	var content map[string]any
	_ = json.Unmarshal(body, &content)
	name, namespace := cmp.Or(info.Name, object.Text(content, "metadata", "name")), info.Namespace
	if info.Resource == "namespaces" {
		namespace = ""
	}
	key := path.Join(info.Resource, namespace, name)
	if s.refuse != nil {
		if refused := s.refuse(request.Method, info.Resource, name); refused != nil {
			return int(refused.Code), refused
		}
	}
	stored, code := s.objects[key], http.StatusOK
	switch {
	case info.Verb == "list":
		items := []any{}
		for _, other := range slices.Sorted(maps.Keys(s.objects)) {
			if strings.HasPrefix(other, key+"/") {
				items = append(items, s.objects[other])
			}
		}
		return code, map[string]any{"apiVersion": "v1", "kind": "List", "items": items}
	case request.URL.Query().Has("dryRun"):
		if s.objects[podBanBindings.Resource+"/"+name] != nil {
			s.writes = append(s.writes, "ban in force")
			return http.StatusUnprocessableEntity, refusal(http.StatusUnprocessableEntity, metav1.StatusReasonInvalid, "denied request: "+name)
		}
		return http.StatusCreated, content
	case stored != nil && request.Method == http.MethodPost:
		return http.StatusConflict, refusal(http.StatusConflict, metav1.StatusReasonAlreadyExists, "it exists")
	case stored == nil && storesWhole(request):
		s.objects[key], stored, code = content, content, http.StatusCreated
	case stored == nil:
		return http.StatusNotFound, refusal(http.StatusNotFound, metav1.StatusReasonNotFound, "not found")
	case request.Method == http.MethodGet:
		return code, stored
	case request.Method == http.MethodDelete:
		delete(s.objects, key)
	case storesWhole(request):
		s.objects[key], stored = content, content
	}
	if strings.HasPrefix(name, simulatedMark) {
		name = simulatedMark
	}
	s.writes = append(s.writes, request.Method+" "+info.Resource+"/"+name)
	return code, stored
}

func discoveryAt(url string) any {
	switch url {
	case "/api":
		return metav1.APIVersions{Versions: []string{"v1"}}
	case "/apis":
		var list metav1.APIGroupList
		for groupVersion := range served {
			if group, name, found := strings.Cut(groupVersion, "/"); found {
				only := metav1.GroupVersionForDiscovery{GroupVersion: groupVersion, Version: name}
				list.Groups = append(list.Groups, metav1.APIGroup{Name: group, Versions: []metav1.GroupVersionForDiscovery{only}, PreferredVersion: only})
			}
		}
		return list
	}
	list := metav1.APIResourceList{GroupVersion: strings.SplitN(url, "/", 3)[2]}
	for kind, namespaced := range served[list.GroupVersion] {
		list.APIResources = append(list.APIResources, metav1.APIResource{Name: strings.ToLower(kind) + "s", Kind: kind, Namespaced: namespaced})
	}
	return list
}

// has puts objects into the cluster from before the run.
func (s *fakeServer) has(texts ...string) {
	for _, text := range texts {
		obj := parse(s.t, text)
		s.objects[path.Join(strings.ToLower(obj.GetKind())+"s", obj.GetNamespace(), obj.GetName())] = obj.Object
	}
}

// wantWrites compares the writes since it was last called.
func (s *fakeServer) wantWrites(want ...string) {
	s.t.Helper()
	if got := s.takeWrites(); !slices.Equal(got, want) {
		s.t.Errorf("writes are\n%q, want\n%q", got, want)
	}
}

func (s *fakeServer) takeWrites() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	writes := s.writes
	s.writes = nil
	return writes
}

// stated writes out an object of a served kind. It leaves out the namespace of a cluster-scoped one.
func stated(kind, namespace, name string, fields ...string) string {
	for groupVersion, kinds := range served {
		if namespaced, found := kinds[kind]; found {
			if !namespaced {
				namespace = ""
			}
			return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {namespace: %q, name: %q}\n%s", groupVersion, kind, namespace, name, strings.Join(fields, "\n"))
		}
	}
	return "not served: " + kind
}

func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	manifests, err := object.Parse(text, "test")
	must(t, err)
	return manifests[0].Unstructured
}

func create(t *testing.T, box *Sandbox, texts ...string) {
	t.Helper()
	for _, text := range texts {
		must(t, box.create(t.Context(), parse(t, text)))
	}
}

func apply(t *testing.T, box *Sandbox, text string) (*unstructured.Unstructured, error) {
	t.Helper()
	obj := parse(t, text)
	client, err := box.Client(obj)
	must(t, err)
	return client.Apply(t.Context(), obj.GetName(), obj, metav1.ApplyOptions{FieldManager: "test"})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("the error is %v, want one with %q", err, part)
	}
}

var (
	onEmbedded = Options{Access: cluster.Access{Disposable: true, Own: true}, Pods: cluster.PodsSimulated}
	onExisting = Options{Pods: cluster.PodsSimulated}
	withPods   = Options{Pods: cluster.PodsReal}
)
