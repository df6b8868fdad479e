package lease

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/driftgate/driftgate/internal/object"
)

// record is what the guard has seen besides claims.
type record struct {
	mu       sync.Mutex
	fault    error
	refusals map[address]string
	lookups  map[address]bool
}

func (r *record) fail(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.fault == nil {
		r.fault = err
	}
}

func (r *record) refuse(subject Claim, message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.refusals == nil {
		r.refusals = map[address]string{}
	}
	r.refusals[subject.address()] = message
}

func (r *record) accept(subject Claim) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.refusals, subject.address())
}

// Fault returns the first failure of the cluster itself. After one, nothing that was seen can be
// trusted: reconcilers report it just as they report a refused object.
func (l *Lease) Fault() error {
	l.record.mu.Lock()
	defer l.record.mu.Unlock()
	return l.record.fault
}

// TakeRefusals returns, and forgets, each object whose last write the server refused, with the reason.
func (l *Lease) TakeRefusals() map[object.Ref]string {
	l.record.mu.Lock()
	refusals := l.record.refusals
	l.record.refusals = nil
	l.record.mu.Unlock()
	reasons := map[object.Ref]string{}
	for a, message := range refusals {
		if kind, err := l.mapper.KindFor(schema.GroupVersionResource{Group: a.Group, Resource: a.Resource}); err == nil {
			reasons[object.Ref{GroupKind: kind.GroupKind(), Namespace: a.namespace, Name: a.name}] = l.Shorten(message)
		}
	}
	return reasons
}

// Reason returns why a write to the object failed: in the server's words if it refused, else in err's.
func (l *Lease) Reason(ref object.Ref, err error) string {
	a, known := l.addressOf(ref)
	l.record.mu.Lock()
	message, refused := l.record.refusals[a]
	l.record.mu.Unlock()
	if !known || !refused {
		message = err.Error()
	}
	return l.Shorten(message)
}

const longestReason = 500

var (
	// The server quotes a refused value whole, even if that is the whole object.
	quotedValue = regexp.MustCompile(`(?s)Invalid value: (?:"?\{|\[|map\[|\w+\.\w+\{).*?(?:\}"?|\]): `)
	timestamp   = regexp.MustCompile(` at \d{4}-\d\d-\d\dT[\d:]+Z`)
)

// Shorten makes an error's text fit for a report: masked, short, and the same from run to run.
func (l *Lease) Shorten(message string) string {
	message = timestamp.ReplaceAllString(quotedValue.ReplaceAllString(message, "Invalid value: "), "")
	message = strings.Join(strings.Fields(l.Secrets.Scrub(message)), " ")
	if runes := []rune(message); len(runes) > longestReason {
		return string(runes[:longestReason-200]) + " ... " + string(runes[len(runes)-200:])
	}
	return message
}

// LookupConfig is for the templates' lookup function. The lease notes what it reads.
func (l *Lease) LookupConfig() *rest.Config {
	config := l.Config(Manager)
	g := config.Transport.(*guard)
	config.Transport = roundTripper(func(request *http.Request) (*http.Response, error) {
		subject := g.subject(request)
		l.record.mu.Lock()
		if l.record.lookups == nil {
			l.record.lookups = map[address]bool{}
		}
		l.record.lookups[subject.address()] = true
		l.record.mu.Unlock()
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
func (l *Lease) LookedUp(ref object.Ref) bool {
	wanted, known := l.addressOf(ref)
	l.record.mu.Lock()
	defer l.record.mu.Unlock()
	return known && slices.ContainsFunc(slices.Collect(maps.Keys(l.record.lookups)), func(a address) bool {
		return a.GroupResource == wanted.GroupResource &&
			(a.namespace == "" || a.namespace == wanted.namespace) && (a.name == "" || a.name == wanted.name)
	})
}

func (l *Lease) addressOf(ref object.Ref) (address, bool) {
	mapping, err := l.mapper.RESTMapping(ref.GroupKind)
	if err != nil {
		return address{}, false
	}
	return address{mapping.Resource.GroupResource(), ref.Namespace, ref.Name}, true
}

// LostRace reports whether a write failed only because a controller wrote first, which says nothing of the chart.
// Helm and kubectl pass such an error on as text.
func LostRace(err error) bool {
	return err != nil && strings.Contains(err.Error(), "the object has been modified; please apply your changes to the latest version")
}
