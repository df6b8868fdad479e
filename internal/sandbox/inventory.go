package sandbox

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Item is an object that the sandbox may change and must remove: one that was not there before.
type Item struct {
	schema.GroupVersionResource
	Namespace string
	Name      string
	// Foreign marks an object that was there before, which only a disposable cluster lets a sandbox change.
	// Such a cluster cannot be cleaned up, and is replaced.
	Foreign bool
	// Aggregated marks a ClusterRole that a controller writes to, and so can bring back after its deletion.
	Aggregated bool
}

// address is an object's place in the API, whatever the version.
type address struct {
	schema.GroupResource
	namespace, name string
}

func (item Item) address() address { return address{item.GroupResource(), item.Namespace, item.Name} }

var (
	namespaces = schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}
	pvcs       = schema.GroupVersionResource{Version: "v1", Resource: "persistentvolumeclaims"}
	crds       = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
)

type entry struct {
	Item
	// created is set once a request of this sandbox has made the object.
	created bool
	// pinned marks what a release needs around it, which outlives Reset.
	pinned bool
}

type inventory struct {
	mu      sync.Mutex
	entries map[address]entry
}

func (inv *inventory) has(a address) bool {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	_, found := inv.entries[a]
	return found
}

func (inv *inventory) created(a address) bool {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	return inv.entries[a].created
}

func (inv *inventory) ownsNamespace(name string) bool {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	e, found := inv.entries[address{GroupResource: namespaces.GroupResource(), name: name}]
	return found && !e.Foreign
}

// change updates the item's entry, adding it if need be, and reports whether another process has news to hear.
func (inv *inventory) change(item Item, update func(*entry)) (_ Item, news bool) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	if inv.entries == nil {
		inv.entries = map[address]entry{}
	}
	e, found := inv.entries[item.address()]
	if !found {
		e.Item = item
	}
	e.Version = item.Version // The last one written is the likeliest to be served.
	news = !found || item.Aggregated && !e.Aggregated
	e.Aggregated = e.Aggregated || item.Aggregated
	update(&e)
	inv.entries[item.address()] = e
	return e.Item, news
}

func (inv *inventory) forget(item Item) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	delete(inv.entries, item.address())
}

func (inv *inventory) list(keep func(entry) bool) []Item {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	var found []Item
	for e := range maps.Values(inv.entries) {
		if keep(e) {
			found = append(found, e.Item)
		}
	}
	slices.SortFunc(found, func(a, b Item) int {
		return cmp.Or(cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return found
}

func (box *Sandbox) track(item Item, update func(*entry)) {
	if item, news := box.inventory.change(item, update); news && box.OnTrack != nil {
		box.OnTrack(item)
	}
}

// Pin makes all that exists so far outlive Reset, and count as nobody's leftovers.
func (box *Sandbox) Pin() {
	for _, item := range box.inventory.list(func(entry) bool { return true }) {
		box.track(item, func(e *entry) { e.pinned = true })
	}
}
