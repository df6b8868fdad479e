// Package reference follows the references between objects: selectors, backends, scale targets and roles.
// It does no I/O.
package reference

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/pod"
)

// Outcome is where a reference leads.
type Outcome string

// The outcomes.
const (
	Resolves Outcome = "resolves"
	// LacksPart says that the object is here, and has no such port.
	LacksPart Outcome = "lacks-part"
	// Nowhere says that nothing here answers to it.
	Nowhere Outcome = "nowhere"
	// Outside is Nowhere for a reference that may well be meant so, such as one into another's namespace.
	Outside Outcome = "outside"
)

// Target is what a reference names: an object, or the pods that a selector picks in Object's namespace.
type Target struct {
	Object   object.Ref
	Selector string
	// Port is a name or a number, and empty if the reference is to the whole.
	Port string
}

// String names the target without its port.
func (t Target) String() string {
	if t.Object.Name == "" {
		return "pods with " + t.Selector
	}
	return t.Object.String()
}

// Kinds are those of the objects that could answer to the target.
func (t Target) Kinds() []schema.GroupKind {
	if t.Object.Name == "" {
		return pod.Kinds
	}
	return []schema.GroupKind{t.Object.GroupKind}
}

// Link is one reference, followed.
type Link struct {
	From object.Ref
	// Role is what the target is to From, such as "backend".
	Role    string
	Field   object.Path
	To      Target
	Outcome Outcome
	// Ports are those that the target has, if it lacks the one named.
	Ports []string
}

// Follow returns the references that a release's objects make, each once.
// They may lead to these, or to others that are around them.
func Follow(release, around object.Set) []Link {
	w := newWorld(release, around)
	var links []Link
	for _, ref := range object.Sorted(release) {
		for _, row := range table {
			if row.group != ref.Group || !slices.Contains(row.kinds, ref.Kind) {
				continue
			}
			for _, at := range find(release[ref].Object, row.path) {
				link, made := row.follow(w, release[ref], at.fields)
				link.From, link.Role, link.Field = ref, row.role, at.path
				if made && !slices.ContainsFunc(links, link.same) {
					links = append(links, link)
				}
			}
		}
	}
	return links
}

func (l Link) same(other Link) bool {
	return l.From == other.From && l.Role == other.Role && l.To == other.To
}

// ResolvedIn reports whether a link of now led somewhere in the version before: that version had
// its target, or had in its place a link that resolved.
func (l Link) ResolvedIn(before, now []Link) bool {
	return slices.ContainsFunc(before, func(old Link) bool {
		if old.Outcome != Resolves {
			return false
		}
		replaced := old.From == l.From && old.Role == l.Role && !slices.ContainsFunc(now, old.same) && !slices.ContainsFunc(before, l.same)
		return old.To == l.To || replaced && l.Outcome != Outside
	})
}
