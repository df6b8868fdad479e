package sandbox

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

var serviceResource = corev1.SchemeGroupVersion.WithResource("services")

// services is what the guard has seen of addresses and node ports, which depend on the cluster as much as on the chart.
type services struct {
	mu sync.Mutex
	// picked tells of each address and node port whether the server chose it, and not the chart.
	picked map[string]bool
	// differences are the server's words for each refusal that another cluster would not have made.
	differences []string
}

var (
	// The allocators have no typed errors on the wire.
	outOfRange = regexp.MustCompile(`failed to allocate IP (\S+): the provided (?:network does not match the current range|IP \S+ is not in the valid range)`)
	taken      = regexp.MustCompile(`([\da-f.:]+): provided (?:IP|port) is already allocated`)
	otherStack = regexp.MustCompile(`IPv[46]"?:? (?:is )?not configured on this cluster|this cluster is not configured for dual-stack services`)

	addressOrPort = regexp.MustCompile(`[\da-f]*:[\da-f]*:[\da-f:]*[\da-f]|\b\d+(?:\.\d+){3}\b|\b\d+\b`)
)

// Differs reports whether a refusal is about the test cluster and not the chart: its address range,
// its IP families, or an address or node port that is in use there.
func (box *Sandbox) Differs(reason string) bool {
	box.services.mu.Lock()
	differences := slices.Clone(box.services.differences)
	box.services.mu.Unlock()
	return slices.ContainsFunc(differences, func(words string) bool {
		return strings.Contains(reason, words) || strings.Contains(reason, box.Shorten(words))
	})
}

// sendService sends a write to a Service, and makes the cluster fit its address where it may.
func (g *guard) sendService(request *http.Request) (*http.Response, error) {
	response, err := g.sendInRange(request)
	if err != nil {
		return nil, err
	}
	body, err := responseBody(response)
	if err != nil {
		return nil, err
	}
	box := g.sandbox
	if response.StatusCode < http.StatusBadRequest {
		box.services.learn(requestBody(request), body, response.StatusCode == http.StatusCreated)
		return response, nil
	}
	words, err := box.difference(request.Context(), statusOf(response, body).Message)
	if err != nil {
		return nil, err
	}
	if words != "" {
		box.services.mu.Lock()
		defer box.services.mu.Unlock()
		box.services.differences = append(box.services.differences, words)
	}
	return response, nil
}

// difference returns the part of a refusal that is about this cluster, if there is one.
func (box *Sandbox) difference(ctx context.Context, message string) (string, error) {
	if match := outOfRange.FindStringSubmatch(message); match != nil && rangeAround(match[1]).IsValid() {
		return match[0], nil
	}
	match := taken.FindStringSubmatch(message)
	if match == nil {
		return otherStack.FindString(message), nil
	}
	if box.services.wasPicked(match[1]) {
		return match[0], nil // It was chance that another Service of the release got it.
	}
	all, err := box.direct.Resource(serviceResource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	for _, live := range all.Items {
		var service corev1.Service
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &service); err != nil {
			return "", err
		}
		ours := box.inventory.has(address{serviceResource.GroupResource(), service.Namespace, service.Name})
		if !ours && slices.Contains(allocations(service), match[1]) {
			return match[0], nil
		}
	}
	return "", nil
}

// allocations returns the addresses and node ports that a Service holds.
func allocations(service corev1.Service) []string {
	held := slices.Clone(service.Spec.ClusterIPs)
	for _, port := range service.Spec.Ports {
		held = append(held, strconv.Itoa(int(port.NodePort)))
	}
	held = append(held, strconv.Itoa(int(service.Spec.HealthCheckNodePort)))
	return slices.DeleteFunc(held, func(value string) bool { return value == "0" || value == corev1.ClusterIPNone })
}

// learn notes which values of a stored Service the request did not state. Only the first write that has a value tells.
func (s *services) learn(sent, stored []byte, created bool) {
	var service corev1.Service
	if json.Unmarshal(stored, &service) != nil {
		return // The answer to a deletion may be a Status.
	}
	stated := addressOrPort.FindAllString(string(sent), -1)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.picked == nil {
		s.picked = map[string]bool{}
	}
	for _, value := range allocations(service) {
		if _, known := s.picked[value]; created || !known {
			s.picked[value] = !slices.Contains(stated, value)
		}
	}
}

func (s *services) wasPicked(value string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.picked[value]
}
