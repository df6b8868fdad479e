package sandbox

import (
	"fmt"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/object"
)

// journal is what the guard has seen besides the inventory.
type journal struct {
	mu         sync.Mutex
	clusterErr error
	refusals   map[address]string
	lookups    map[address]bool
}

func (j *journal) fail(err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.clusterErr == nil {
		j.clusterErr = err
	}
}

func (j *journal) refuse(subject Item, message string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.refusals == nil {
		j.refusals = map[address]string{}
	}
	j.refusals[subject.address()] = message
}

func (j *journal) accept(subject Item) {
	j.mu.Lock()
	defer j.mu.Unlock()
	delete(j.refusals, subject.address())
}

// ClusterErr returns the first failure of the cluster itself. After one, nothing that was seen can be
// trusted: reconcilers report it just as they report a refused object.
func (box *Sandbox) ClusterErr() error {
	box.journal.mu.Lock()
	defer box.journal.mu.Unlock()
	return box.journal.clusterErr
}

// TakeRefusals returns, and forgets, each object whose last write the server refused, with the reason.
func (box *Sandbox) TakeRefusals() map[object.Ref]string {
	box.journal.mu.Lock()
	refusals := box.journal.refusals
	box.journal.refusals = nil
	box.journal.mu.Unlock()
	reasons := map[object.Ref]string{}
	for a, message := range refusals {
		if kind, err := box.mapper.KindFor(schema.GroupVersionResource{Group: a.Group, Resource: a.Resource}); err == nil {
			reasons[object.Ref{GroupKind: kind.GroupKind(), Namespace: a.namespace, Name: a.name}] = box.Shorten(message)
		}
	}
	return reasons
}

// Refuse notes that a reconciler will not send an object, as if the server had refused it, and returns that as an error.
func (box *Sandbox) Refuse(ref object.Ref, reason string) error {
	if a, served := box.addressOf(ref); served {
		box.journal.refuse(Item{GroupVersionResource: a.WithVersion(""), Namespace: a.namespace, Name: a.name}, reason)
	}
	return fmt.Errorf("%s: %s", ref, reason)
}

// Reason returns why a write to the object failed: in the server's words if it refused, else in err's.
func (box *Sandbox) Reason(ref object.Ref, err error) string {
	a, known := box.addressOf(ref)
	box.journal.mu.Lock()
	message, refused := box.journal.refusals[a]
	box.journal.mu.Unlock()
	if !known || !refused {
		message = err.Error()
	}
	return box.Shorten(message)
}

func (box *Sandbox) addressOf(ref object.Ref) (address, bool) {
	mapping, err := box.mapper.RESTMapping(ref.GroupKind)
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
