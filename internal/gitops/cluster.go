package gitops

import (
	"bytes"
	"cmp"
	"errors"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// bootstrapName is what flux bootstrap calls its folder, namespace, source and Kustomization.
const bootstrapName = "flux-system"

// cluster is all that follows from one starting point: an overlay or a folder of manifests that nothing else includes.
type cluster struct {
	*index
	dir string
	// start is the kustomization file, or the loose manifests.
	start   []string
	objects []object
	// followed holds the Flux Kustomizations that were taken up.
	followed []*kustomization
	// consumed holds the files that its builds read.
	consumed map[string]bool
	found    []release
	// destinations are the clusters that its Argo CD knows; nil until they are asked for.
	destinations []registered
}

// clusters finds the starting points, and keeps those that no other one leads to.
func (x *index) clusters() []*cluster {
	var kept []*cluster
	for _, c := range x.startingPoints() {
		for _, other := range kept {
			c.yieldTo(other)
		}
		if !c.declaresReleases() {
			continue
		}
		c.expand()
		kept = append(slices.DeleteFunc(kept, func(other *cluster) bool {
			other.yieldTo(c)
			return !other.declaresReleases()
		}), c)
	}
	return kept
}

func (c *cluster) yieldTo(other *cluster) {
	c.start = slices.DeleteFunc(c.start, func(file string) bool { return other.consumed[file] })
}

func (c *cluster) declaresReleases() bool {
	return slices.ContainsFunc(c.start, func(file string) bool { return slices.ContainsFunc(c.reach(file), c.declaresRelease) })
}

// startingPoints puts first those that are likely to lead to the others, which spares building these twice.
func (x *index) startingPoints() []*cluster {
	var points []*cluster
	loose := map[string]*cluster{}
	for _, file := range x.files {
		_, isOverlay := x.uses[file]
		c := loose[path.Dir(file)]
		switch {
		case x.partial[file]:
			continue
		case isOverlay || c == nil:
			c = &cluster{index: x, dir: path.Dir(file), consumed: map[string]bool{}}
			points = append(points, c)
		}
		c.start = append(c.start, file)
		if !isOverlay {
			loose[c.dir] = c
		}
	}
	rank := x.ranks(points)
	slices.SortStableFunc(points, func(a, b *cluster) int { return cmp.Compare(rank[a], rank[b]) })
	return points
}

func (x *index) ranks(points []*cluster) map[*cluster]int {
	const leads, isLedTo, leadsNowhere = 0, 1, 2
	leadsTo := map[string][]string{}
	for _, o := range x.objects() {
		if k, err := newKustomization(o); err == nil && k != nil {
			base, _ := x.baseFor(o.file, k.dir())
			leadsTo[o.file] = append(leadsTo[o.file], path.Join(base, k.dir()))
		}
	}
	rank := map[*cluster]int{}
	for _, c := range points {
		var own []string
		for _, file := range c.start {
			own = append(own, x.reach(file)...)
		}
		rank[c] = leadsNowhere
		if slices.ContainsFunc(own, func(file string) bool { return leadsTo[file] != nil }) {
			rank[c] = leads
			for file, dirs := range leadsTo {
				if slices.ContainsFunc(dirs, func(dir string) bool { return within(c.dir, dir) }) && !slices.Contains(own, file) {
					rank[c] = isLedTo
				}
			}
		}
	}
	return rank
}

func (c *cluster) expand() {
	whole := view{checkout: c.checkout, base: "."}
	if _, isOverlay := c.uses[c.start[0]]; isOverlay {
		c.addOverlay(whole, c.dir, c.start[0])
	} else {
		for _, file := range c.start {
			c.add(c.manifests(file).objects)
			c.reportBroken(file, nil, false)
		}
		installation := path.Join(c.dir, bootstrapName)
		if file, ok := whole.kustomizationIn(installation); ok && len(c.all(kustomizationKind)) > 0 {
			c.addOverlay(whole, installation, file)
		}
	}
	for k := c.nextKustomization(); k != nil; k = c.nextKustomization() {
		c.followed = append(c.followed, k)
		c.follow(k)
	}
}

func (c *cluster) addOverlay(v view, dir, file string) {
	objects, _, _ := c.build(v, dir, object{name: dir, file: file}, nil)
	c.add(objects)
}

// build runs kustomize for subject, and reports what it could not build.
func (c *cluster) build(v view, dir string, subject object, flux *kustomization) (objects []object, read []string, built bool) {
	b := newBuild(c.index, v)
	objects, err := b.run(dir, flux.forGenerator(v))
	for _, file := range b.read {
		c.consumed[file] = true
	}
	for _, file := range b.broken {
		c.reportBroken(file, subject.places(), true)
	}
	for _, what := range b.leftOut {
		c.failReading(subject, origin{reads: b.unfollowed, partial: true}, unsupportedf("what comes from this is not checked: %s", what))
	}
	if err != nil && len(b.leftOut) > 0 {
		err = unsupportedf("it does not build without what is remote: %v", err)
	}
	if err != nil {
		subject.trail = slices.Concat(subject.trail, b.read)
		c.failReading(subject, origin{reads: b.read}, err)
	}
	return objects, b.read, err == nil
}

// reportBroken reports a file's broken releases or, if it is known to be applied, any broken document.
func (c *cluster) reportBroken(file string, trail []string, applied bool) {
	var errs []error
	for _, document := range c.manifests(file).broken {
		switch {
		case applied:
			errs = append(errs, document.err)
		case !document.isRelease():
		case bytes.Contains(document.text, []byte("{{")) && !bytes.Contains(document.text, []byte(applicationSetKind.Kind)):
			c.failReading(object{name: file, file: file}, origin{reads: []string{file}}, unsupportedf("it is a template, not a manifest"))
		default:
			errs = append(errs, document.err)
		}
	}
	if len(errs) > 0 {
		c.found = append(c.found, release{object: object{name: file, file: file, trail: trail}, names: []string{file}, err: errors.Join(errs...)})
	}
}

// fail records something other than a release that is broken or skipped.
func (c *cluster) fail(o object, err error) {
	c.failReading(o, origin{}, err)
}

// failReading is fail for something that reads more than its own object.
func (c *cluster) failReading(o object, from origin, err error) {
	names := []string{o.name}
	if o.kind.Kind != "" {
		names = c.names(o, o.String())
	}
	c.found = append(c.found, release{object: o, names: names, origin: from, err: err})
}

// add lets an object that Flux applies take the place of the same one as it was found at the start.
func (c *cluster) add(objects []object) {
	for _, o := range objects {
		i := slices.IndexFunc(c.objects, func(known object) bool { return known.owner == nil && o.owner != nil && known.sameAs(o) })
		if i < 0 {
			c.objects = append(c.objects, o)
		} else {
			c.objects[i] = o
		}
	}
}

func (c *cluster) all(kind schema.GroupKind) []object {
	var objects []object
	for _, o := range c.objects {
		if o.kind == kind {
			objects = append(objects, o)
		}
	}
	return objects
}

// find resolves a reference. Among namesakes it takes the one that is applied or written with the referrer.
func (c *cluster) find(referrer object, kind schema.GroupKind, namespace, name string) (object, bool) {
	namespace = cmp.Or(namespace, referrer.effectiveNamespace())
	matches := slices.DeleteFunc(c.all(kind), func(o object) bool { return o.name != name || o.effectiveNamespace() != namespace })
	if len(matches) == 0 {
		return object{}, false
	}
	near := slices.IndexFunc(matches, func(o object) bool {
		return o.owner == referrer.owner && (o.owner != nil || o.file == referrer.file)
	})
	return matches[max(near, 0)], true
}
