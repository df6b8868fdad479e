package sandbox

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/driftgate/driftgate/internal/object"
)

// simulation is the transport that keeps a chart's objects from having an effect, on a cluster that would act on them.
// It marks each write and unmarks each reply, so reconcilers see the object that they sent.
type simulation struct {
	next   http.RoundTripper
	pauses pauses
}

func (s *simulation) RoundTrip(request *http.Request) (*http.Response, error) {
	if deploymentPath.MatchString(request.URL.Path) {
		return s.sendDeployment(request)
	}
	index := slices.IndexFunc(markings, func(m marking) bool { return m.path.MatchString(request.URL.Path) })
	if index < 0 {
		return s.next.RoundTrip(request)
	}
	m := markings[index]
	mark := func(content map[string]any) {
		for _, holder := range m.holders(content) {
			// An item that a patch deletes has nothing but its key.
			if holder != nil && (storesWhole(request) || holder["$patch"] != "delete") {
				m.mark(holder)
			}
		}
	}
	unmark := func(content map[string]any) {
		for _, holder := range m.holders(content) {
			if holder != nil {
				m.unmark(holder)
			}
		}
	}
	return s.exchange(request, mark, unmark)
}

// exchange sends the request with its object marked, and returns the reply with each object unmarked.
// A JSON patch passes as it is: it can only change what was marked when it was made.
func (s *simulation) exchange(request *http.Request, mark, unmark func(content map[string]any)) (*http.Response, error) {
	if body, isObject := rewrite(requestBody(request), mark); isObject {
		request = withBody(request, body)
	} else if storesWhole(request) {
		return nil, fmt.Errorf("a write to %s is not JSON, so --pods simulated cannot keep it from having an effect", request.URL.Path)
	}
	response, err := s.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body, err := responseBody(response)
	if err != nil {
		return nil, err
	}
	body, isObject := rewrite(body, func(content map[string]any) {
		for _, each := range append(object.Items(content, "items"), content) {
			unmark(each)
		}
	})
	if isObject {
		response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}
	return response, nil
}

// storesWhole reports whether the request's body is a whole object, which may be a new one.
func storesWhole(request *http.Request) bool {
	return request.Method == http.MethodPost || request.Method == http.MethodPut ||
		strings.HasPrefix(request.Header.Get("Content-Type"), "application/apply-patch")
}

func rewrite(body []byte, change func(map[string]any)) (_ []byte, isObject bool) {
	var content map[string]any
	if utiljson.Unmarshal(body, &content) != nil || content == nil {
		return nil, false
	}
	change(content)
	body, err := json.Marshal(content)
	return body, err == nil
}
