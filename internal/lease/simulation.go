package lease

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"slices"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/driftgate/driftgate/internal/object"
)

// simulatedMark names what simulation adds to objects.
const simulatedMark = "driftgate-simulated"

// simulation is the transport that keeps a chart's webhooks from being called, and its bare Pods from
// being scheduled, on a cluster that would do both. It adds a match condition that never holds, or a
// scheduling gate, to each write, and hides it in each reply, so reconcilers see the object they sent.
type simulation struct{ next http.RoundTripper }

var simulatedResource = regexp.MustCompile(`/(?:admissionregistration\.k8s\.io/v1/\w+(webhookconfigurations)|api/v1/namespaces/[^/]+/(pods))(?:/|$)`)

func (s simulation) RoundTrip(request *http.Request) (*http.Response, error) {
	match := simulatedResource.FindStringSubmatch(request.URL.Path)
	if match == nil {
		return s.next.RoundTrip(request)
	}
	field, mark := "matchConditions", map[string]any{"name": simulatedMark, "expression": "false"}
	holders := func(content map[string]any) []map[string]any { return object.Items(content, "webhooks") }
	if match[2] != "" {
		field, mark = "schedulingGates", map[string]any{"name": simulatedMark}
		holders = func(content map[string]any) []map[string]any { return []map[string]any{object.Map(content, "spec")} }
	}
	if body, changed := rewrite(requestBody(request), holders, func(holder map[string]any) {
		marks, _ := holder[field].([]any)
		holder[field] = append(marks, mark)
	}); changed {
		request = request.Clone(request.Context())
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}
	response, err := s.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body, err := responseBody(response)
	if body, changed := rewrite(body, holders, func(holder map[string]any) { unmark(holder, field) }); changed {
		response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}
	return response, err
}

// rewrite changes each holder in a JSON object. It passes over a JSON patch, and over a patch's directives.
func rewrite(body []byte, holders func(map[string]any) []map[string]any, change func(map[string]any)) ([]byte, bool) {
	var content map[string]any
	if utiljson.Unmarshal(body, &content) != nil {
		return nil, false
	}
	for _, holder := range holders(content) {
		if holder != nil && holder["$patch"] == nil {
			change(holder)
		}
	}
	body, err := json.Marshal(content)
	return body, err == nil
}

func unmark(holder map[string]any, field string) {
	marks, _ := holder[field].([]any)
	marks = slices.DeleteFunc(marks, func(mark any) bool {
		fields, _ := mark.(map[string]any)
		return fields["name"] == simulatedMark
	})
	if holder[field] = marks; len(marks) == 0 {
		delete(holder, field)
	}
}
