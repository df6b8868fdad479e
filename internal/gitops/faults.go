package gitops

import (
	"slices"

	kube "github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/source/locate"
)

// Fault is one of Flux's or Argo CD's own objects that the API server would refuse.
type Fault struct {
	// ID and Under are as in Manifest, and Name is Kind/name.
	ID, Name string
	Under    []string
	Path     string
	Line     int
	Reason   string

	places []string
}

// SameAs reports whether two trees have the one fault.
func (f Fault) SameAs(other Fault) bool { return f.Name == other.Name && f.Reason == other.Reason }

func (c *cluster) faults() []Fault {
	objects, refused := slices.Clone(c.objects), map[*applier]bool{}
	for _, a := range c.appliers {
		refused[a] = a.kind == applicationSetKind && c.validate(a.object) != nil
		// A set that is refused generates nothing, and its fault would be repeated for each Application.
		if a.appliedBy != nil && a.appliedBy.kind == applicationSetKind && !refused[a.appliedBy] {
			objects = append(objects, a.object)
		}
	}
	var faults []Fault
	for _, o := range objects {
		var err error
		if isControllerObject(o) {
			err = c.validate(o)
		} else {
			err = c.checkGroup(o)
		}
		isTold := func(r release) bool { return stateOf(r.err) == Invalid && r.sameAs(o) }
		if err != nil && !slices.ContainsFunc(c.found, isTold) {
			faults = append(faults, Fault{
				ID: c.id(o), Name: o.String(), Under: c.under(o), Path: o.file, Line: c.lineOf(o), Reason: err.Error(), places: o.places(),
			})
		}
	}
	return faults
}

// lineOf is where an object starts in its file; 0 if that cannot be told.
func (c checkout) lineOf(o object) int {
	if o.kind.Kind == "" || c.isDir(o.file) {
		return 0
	}
	text, err := c.read(o.file)
	if err != nil {
		return 0
	}
	return locate.Field(locate.File{Path: o.file, Text: string(text)}, nil, kube.Ref{GroupKind: o.kind, Name: o.name}, nil).Line
}
