package sandbox

import (
	"maps"
	"net/http"
	"slices"

	"k8s.io/client-go/rest"

	"github.com/driftgate/driftgate/internal/object"
)

// LookupConfig is for the templates' lookup function. The sandbox notes what it reads.
func (box *Sandbox) LookupConfig() *rest.Config {
	config := box.Config(Manager)
	g := config.Transport.(*guard)
	config.Transport = roundTripper(func(request *http.Request) (*http.Response, error) {
		subject := g.subject(request)
		box.journal.mu.Lock()
		if box.journal.lookups == nil {
			box.journal.lookups = map[address]bool{}
		}
		box.journal.lookups[subject.address()] = true
		box.journal.mu.Unlock()
		response, err := g.RoundTrip(request)
		if err != nil || subject.Resource != "secrets" {
			return response, err
		}
		body, err := responseBody(response)
		g.learnSecret(body)
		return response, err
	})
	return config
}

// LookedUp reports whether a template has read the object, by name or in a list.
func (box *Sandbox) LookedUp(ref object.Ref) bool {
	wanted, known := box.addressOf(ref)
	box.journal.mu.Lock()
	defer box.journal.mu.Unlock()
	return known && slices.ContainsFunc(slices.Collect(maps.Keys(box.journal.lookups)), func(a address) bool {
		return a.GroupResource == wanted.GroupResource &&
			(a.namespace == "" || a.namespace == wanted.namespace) && (a.name == "" || a.name == wanted.name)
	})
}
