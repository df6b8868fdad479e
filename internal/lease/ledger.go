package lease

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Claim is an object that the lease may change and must remove: one that was not there before.
type Claim struct {
	schema.GroupVersionResource
	Namespace string
	Name      string
	// Foreign marks an object that was there before, which only a disposable cluster lets a lease change.
	// Such a cluster cannot be wiped, and is replaced.
	Foreign bool
}

// address is an object's place in the API, whatever the version.
type address struct {
	schema.GroupResource
	namespace, name string
}

func (c Claim) address() address { return address{c.GroupResource(), c.Namespace, c.Name} }

var (
	namespaces = schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}
	claims     = schema.GroupVersionResource{Version: "v1", Resource: "persistentvolumeclaims"}
	crds       = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
)

type entry struct {
	Claim
	// created is set once a request of this lease has made the object.
	created bool
	// fixture marks what a release needs around it, which outlives Reset.
	fixture bool
}

type ledger struct {
	mu      sync.Mutex
	entries map[address]entry
}

func (l *ledger) has(a address) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, found := l.entries[a]
	return found
}

func (l *ledger) ownsNamespace(name string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	e, found := l.entries[address{GroupResource: namespaces.GroupResource(), name: name}]
	return found && !e.Foreign
}

// change updates the claim's entry, adding it if need be, and reports whether it is new.
func (l *ledger) change(claim Claim, update func(*entry)) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.entries == nil {
		l.entries = map[address]entry{}
	}
	e, found := l.entries[claim.address()]
	if !found {
		e.Claim = claim
	}
	e.Version = claim.Version // The last one written is the likeliest to be served.
	update(&e)
	l.entries[claim.address()] = e
	return !found
}

func (l *ledger) forget(claim Claim) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.entries, claim.address())
}

func (l *ledger) list(keep func(entry) bool) []Claim {
	l.mu.Lock()
	defer l.mu.Unlock()
	var found []Claim
	for e := range maps.Values(l.entries) {
		if keep(e) {
			found = append(found, e.Claim)
		}
	}
	slices.SortFunc(found, func(a, b Claim) int {
		return cmp.Or(cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return found
}

func (l *Lease) claim(claim Claim, update func(*entry)) {
	if l.ledger.change(claim, update) && l.OnClaim != nil {
		l.OnClaim(claim)
	}
}

// KeepAsFixtures makes all that exists so far outlive Reset, and count as nobody's leftovers.
func (l *Lease) KeepAsFixtures() {
	for _, claim := range l.ledger.list(func(entry) bool { return true }) {
		l.claim(claim, func(e *entry) { e.fixture = true })
	}
}
