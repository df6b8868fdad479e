package sandbox

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/driftgate/driftgate/internal/object"
)

var (
	deploymentPath = regexp.MustCompile(`/apis/apps/v1/(?:namespaces/([^/]+)/)?deployments(?:/([^/]+))?$`)
	pausedField    = regexp.MustCompile(`"paused":|"/spec/paused"`)
)

// pauses tells of each Deployment whether the simulation has paused it. A paused one makes no ReplicaSets, each of which
// would go on asking for pods that the ban refuses. That only spares the cluster: it is the ban that keeps pods off.
type pauses struct {
	mu   sync.Mutex
	ours map[types.NamespacedName]bool
}

// note takes in a write. Once one names spec.paused the field is the writer's, for a verdict may depend on it.
// It reports whether the simulation's pause has to go first.
func (p *pauses) note(deployment types.NamespacedName, namesField bool) (resume bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ours == nil {
		p.ours = map[types.NamespacedName]bool{}
	}
	ours, known := p.ours[deployment]
	p.ours[deployment] = !namesField && (ours || !known)
	return namesField && ours
}

func (p *pauses) has(deployment types.NamespacedName) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ours[deployment]
}

func (s *simulation) sendDeployment(request *http.Request) (*http.Response, error) {
	match, body := deploymentPath.FindStringSubmatch(request.URL.Path), requestBody(request)
	deployment := types.NamespacedName{Namespace: match[1], Name: cmp.Or(match[2], headerIn(body).Metadata.Name)}
	// A dry run must not resume anything, least of all a Deployment that is someone else's.
	if deployment.Name != "" && !request.URL.Query().Has("dryRun") && request.Method != http.MethodGet && request.Method != http.MethodDelete {
		if resume := s.pauses.note(deployment, pausedField.Match(body)); resume && request.Method != http.MethodPost {
			if err := s.resume(request); err != nil {
				return nil, err
			}
		}
	}
	mark := func(content map[string]any) {
		if spec := object.Map(content, "spec"); spec != nil && storesWhole(request) && s.pauses.has(deployment) {
			spec["paused"] = true
		}
	}
	unmark := func(content map[string]any) {
		live := unstructured.Unstructured{Object: content}
		if s.pauses.has(types.NamespacedName{Namespace: live.GetNamespace(), Name: live.GetName()}) {
			unstructured.RemoveNestedField(content, "spec", "paused")
		}
	}
	return s.exchange(request, mark, unmark)
}

// resume takes the simulation's pause off the Deployment that a request is about, if it still exists.
func (s *simulation) resume(about *http.Request) error {
	request := withBody(about, []byte(`{"spec":{"paused":null}}`))
	request.Method, request.URL.RawQuery = http.MethodPatch, ""
	request.Header.Set("Content-Type", string(types.MergePatchType))
	response, err := s.next.RoundTrip(request)
	if err != nil {
		return err
	}
	body, err := responseBody(response)
	if err == nil && response.StatusCode != http.StatusOK && response.StatusCode != http.StatusNotFound {
		err = fmt.Errorf("cannot resume a paused Deployment: %s", statusOf(response, body).Message)
	}
	return err
}
