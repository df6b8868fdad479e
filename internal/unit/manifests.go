package unit

import (
	"encoding/json"

	"github.com/driftgate/driftgate/internal/object"
)

// Manifests are what a Flux Kustomization, or an Application without a chart, deploys: built, substituted, and ready to apply.
// Without objects, they stand for what is left of any unit that a change removes.
type Manifests struct {
	// Kind and Name are those of the object that deploys them.
	Kind, Name string
	Objects    []Manifest
	// Texts holds each object's file as it is written, so that findings can point at a line.
	Texts map[string]string
}

// Manifest is one object.
type Manifest struct {
	// Ref is what the cluster knows it by.
	Ref object.Ref
	// File is relative to the working directory, with forward slashes.
	File string
	JSON json.RawMessage
	// Guessed says that a placeholder stands in it for a variable that cannot be known.
	Guessed bool
}

// Neighbour is an object that another unit deploys to the same cluster.
type Neighbour struct {
	Ref object.Ref
	// Unit is that one's kind and name. It is empty for another source of the same Application, which is synced together with this one.
	Unit string
}

// Empty reports whether the release is manifests, and has none.
func (r Release) Empty() bool { return r.Manifests != nil && len(r.Manifests.Objects) == 0 }

// Subject is the kind and the name that stand for the release as a whole.
func (r Release) Subject() (kind, name string) {
	if r.Manifests != nil {
		return r.Manifests.Kind, r.Manifests.Name
	}
	return "Chart", r.Chart.Name
}
