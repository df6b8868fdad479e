package sandbox

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/driftgate/driftgate/internal/object"
)

// simulatedMark names what simulation adds to objects.
const simulatedMark = "driftgate-simulated"

// simulation is the transport that disarms a chart's objects on a cluster that would act on them.
// It marks each write and unmarks each reply, so reconcilers see the object that they sent.
type simulation struct{ next http.RoundTripper }

// marking is how one resource is kept from having any effect.
type marking struct {
	path *regexp.Regexp
	// holders returns the maps of an object, or of a patch to one, that take the mark.
	holders      func(content map[string]any) []map[string]any
	mark, unmark func(holder map[string]any)
}

var marks = []marking{{
	// A webhook whose condition never holds is never called.
	path:    regexp.MustCompile(`/admissionregistration\.k8s\.io/v1/\w+webhookconfigurations(/|$)`),
	holders: func(content map[string]any) []map[string]any { return object.Items(content, "webhooks") },
	mark:    addItem("matchConditions", map[string]any{"name": simulatedMark, "expression": "false"}),
	unmark:  dropItem("matchConditions"),
}, {
	// A gated Pod is never scheduled.
	path:    regexp.MustCompile(`/api/v1/namespaces/[^/]+/pods(/|$)`),
	holders: mapAt("spec"),
	mark:    addItem("schedulingGates", map[string]any{"name": simulatedMark}),
	unmark:  dropItem("schedulingGates"),
}, {
	// An autoscaler that cannot find its target does not scale it in the middle of a trial.
	path:    regexp.MustCompile(`/autoscaling/v\w+/namespaces/[^/]+/horizontalpodautoscalers(/|$)`),
	holders: mapAt("spec", "scaleTargetRef"),
	mark:    rename(func(name string) string { return name + "." + simulatedMark }),
	unmark:  rename(func(name string) string { return strings.TrimSuffix(name, "."+simulatedMark) }),
}}

func (s simulation) RoundTrip(request *http.Request) (*http.Response, error) {
	index := slices.IndexFunc(marks, func(d marking) bool { return d.path.MatchString(request.URL.Path) })
	if index < 0 {
		return s.next.RoundTrip(request)
	}
	d := marks[index]
	if body, changed := d.rewrite(requestBody(request), d.mark); changed {
		request = request.Clone(request.Context())
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}
	response, err := s.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body, err := responseBody(response)
	if body, changed := d.rewrite(body, d.unmark); changed {
		response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}
	return response, err
}

// rewrite changes each holder in a JSON object. It passes over a JSON patch, and over a patch's directives.
func (d marking) rewrite(body []byte, change func(map[string]any)) ([]byte, bool) {
	var content map[string]any
	if utiljson.Unmarshal(body, &content) != nil {
		return nil, false
	}
	for _, holder := range d.holders(content) {
		if holder != nil && holder["$patch"] == nil {
			change(holder)
		}
	}
	body, err := json.Marshal(content)
	return body, err == nil
}

func mapAt(path ...string) func(map[string]any) []map[string]any {
	return func(content map[string]any) []map[string]any { return []map[string]any{object.Map(content, path...)} }
}

func addItem(field string, item map[string]any) func(map[string]any) {
	return func(holder map[string]any) {
		items, _ := holder[field].([]any)
		holder[field] = append(items, item)
	}
}

func dropItem(field string) func(map[string]any) {
	return func(holder map[string]any) {
		items, _ := holder[field].([]any)
		items = slices.DeleteFunc(items, func(item any) bool {
			fields, _ := item.(map[string]any)
			return fields["name"] == simulatedMark
		})
		if holder[field] = items; len(items) == 0 {
			delete(holder, field)
		}
	}
}

func rename(change func(string) string) func(map[string]any) {
	return func(holder map[string]any) {
		if name := object.Text(holder, "name"); name != "" {
			holder["name"] = change(name)
		}
	}
}
