package gitops

import (
	"fmt"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/unit"
)

// These end a unit that keeps making itself anew under another name.
const (
	maxDepth = 12
	maxUnits = 10000
)

// followAll takes up every unit among the cluster's objects, and those that they bring in turn.
// Kustomizations go first, since they bring the sources and values of the others.
func (c *cluster) followAll() {
	for {
		k := c.nextKustomization()
		if k != nil {
			c.follow(k)
			continue
		}
		waiting := c.waiting(resourceSetKind, applicationKind, applicationSetKind, helmReleaseKind)
		if len(waiting) == 0 {
			return
		}
		// An Application that applies the folder in which it was found has the last word on the others there.
		first := slices.IndexFunc(waiting, c.appliesOwnFolder)
		if first >= 0 {
			waiting = waiting[first : first+1]
		}
		for _, o := range waiting {
			c.followUnit(o)
		}
	}
}

// waiting lists the objects of these kinds that have not been taken up, kind by kind.
func (c *cluster) waiting(kinds ...schema.GroupKind) []object {
	var objects []object
	for _, kind := range kinds {
		for _, o := range c.objects {
			if o.kind == kind && c.takenUp[o.instance()] == nil {
				objects = append(objects, o)
			}
		}
	}
	return objects
}

func (c *cluster) appliesOwnFolder(o object) bool {
	if o.kind != applicationKind || o.appliedBy != nil {
		return false
	}
	app, _ := decode[application](o) // A broken one is reported when its turn comes.
	return slices.ContainsFunc(app.sources(), func(s argoSource) bool {
		dir := path.Join(".", s.Path)
		base, isHere := c.baseFor(o.file, dir)
		return s.Chart == "" && s.Path != "" && isHere && within(c.dir, path.Join(base, dir))
	})
}

// admit takes up a unit, and reports whether it is to be followed. A cycle ends where a unit meets itself.
func (c *cluster) admit(o object) (*applier, bool) {
	ancestor := o.ancestor()
	if ancestor != nil {
		ancestor.appliesItself, c.takenUp[o.instance()] = true, ancestor
		// Only a starting point has nothing else to apply it.
		if ancestor.appliedBy != nil {
			c.failReading(o, origin{partial: true}, unsupportedf("it is in a cycle: %s applies it, and so does %s, to which it leads; remove one of the two", ancestor.appliedBy.object, o.appliedBy.object))
		}
		return ancestor, false
	}
	self := c.takeUp(o)
	switch {
	case len(o.above()) > maxDepth:
		c.fail(o, fmt.Errorf("it is more than %d units deep: look for one that keeps making another", maxDepth))
	case len(c.appliers) > maxUnits:
		c.fail(object{name: c.dir, file: o.file}, fmt.Errorf("it leads to more than %d units: look for one that keeps making others", maxUnits))
	default:
		return self, true
	}
	return self, false
}

func (c *cluster) followUnit(o object) {
	self, admitted := c.admit(o)
	if !admitted {
		return
	}
	switch o.kind {
	case resourceSetKind:
		c.followResourceSet(self)
	case applicationKind:
		c.followSources(self, c.argo().application(c, o))
	case applicationSetKind:
		c.followApplicationSet(self)
	default:
		// It is resolved again when every source is known.
		self.prunes, self.cascades = true, true
		r := c.helmRelease(o)
		self.followed = c.followChart(self, &r)
	}
}

// followSources takes an Application's releases, and what they deploy.
func (c *cluster) followSources(self *applier, releases []release) {
	self.cascades = self.cascades || slices.ContainsFunc(self.metadata().Finalizers, isResourcesFinalizer)
	for _, r := range releases {
		r.self = self
		self.prunes = self.prunes || r.err == nil && !r.Release.Argo.NoPrune
		r.Release.Followed = c.followChart(self, &r)
		c.adopt(self, r.children)
		c.found = append(c.found, r)
	}
}

func (c *cluster) followApplicationSet(set *applier) {
	var deletesResources bool
	set.prunes, deletesResources = deletesApplications(set.object)
	set.cascades = true
	for _, app := range c.argo().generate(c, set.object) {
		app.appliedBy = set
		self, admitted := c.admit(app)
		if !admitted {
			continue
		}
		self.cascades = deletesResources
		releases := c.argo().application(c, app)
		for i := range releases {
			releases[i].notes = append(releases[i].notes, c.destinationNote(app)...)
		}
		c.followSources(self, releases)
	}
}

// followResourceSet takes the Flux Operator to apply and prune as kustomize-controller does, whose library it uses.
func (c *cluster) followResourceSet(self *applier) {
	self.prunes, self.cascades = true, true
	objects, err := c.expandResourceSet(self.object)
	if err != nil {
		c.failReading(self.object, origin{reads: c.pathsNamedIn(self.object)}, err)
		return
	}
	r := release{object: self.object, names: c.names(self.object, self.String()), self: self}
	r.Reconciler = string(spec.FluxKustomize)
	r.Release.Kustomization = &unit.KustomizationSettings{Name: self.name, Namespace: self.effectiveNamespace(), Prune: true}
	r.takeObjects(objects, unit.DefaultNamespace)
	c.adopt(self, objects)
	c.found = append(c.found, r)
}

// adopt adds the objects that a unit applies to the cluster.
func (c *cluster) adopt(parent *applier, objects []object) {
	for i, o := range objects {
		objects[i].appliedBy = parent
		if o.kind == applicationKind {
			c.argo().learnOwn(o)
		}
	}
	c.add(objects)
}

// resolveHelmReleases comes last, when every source and every value has been found.
func (c *cluster) resolveHelmReleases() {
	for _, self := range c.appliers {
		if self.kind == helmReleaseKind && self.cascades { // Otherwise it failed before it could be followed.
			r := c.helmRelease(self.object)
			r.self, r.Release.Followed = self, self.followed
			if r.err == nil {
				r.err = c.addDependencies(&r, []object{r.object})
			}
			c.found = append(c.found, r)
		}
	}
}
