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
	// loose is how many of them were there before any unit was followed.
	loose int
	// followed holds the Flux Kustomizations that were taken up.
	followed []*kustomization
	// appliers are all the units that were, and takenUp finds them by their object.
	appliers []*applier
	takenUp  map[instance]*applier
	// consumed holds the files that its builds read, and charts the local charts that it deploys.
	consumed, charts map[string]bool
	// territory lists the folders that its Kustomizations build, and the overlays from which its Applications take others.
	territory []string
	// isRoot says that it starts from a chart, and prefixesNames that its name goes before those of its Applications.
	isRoot, prefixesNames bool
	found                 []release
	site                  *site
	// destinations are the clusters that its Argo CD knows; nil until they are asked for.
	destinations []registered
}

func (x *index) newCluster(dir string) *cluster {
	return &cluster{index: x, dir: dir, takenUp: map[instance]*applier{}, consumed: map[string]bool{}, charts: map[string]bool{}}
}

// clusters finds the starting points, and keeps those that no other one leads to.
func (x *index) clusters() []*cluster {
	var kept []*cluster
	for _, c := range x.startingPoints() {
		for _, other := range kept {
			c.start = c.startBeyond(other)
		}
		if c.declaresReleases() {
			c.expand()
			kept = append(yield(kept, c), c)
		}
	}
	for _, root := range x.rootClusters(kept) {
		kept = append(yield(kept, root), root)
	}
	return kept
}

// yield takes from each cluster the part of its start that another leads to.
func yield(clusters []*cluster, to *cluster) []*cluster {
	var kept []*cluster
	for _, c := range clusters {
		rest := c.newCluster(c.dir)
		rest.start = c.startBeyond(to)
		switch {
		case len(rest.start) == len(c.start):
			kept = append(kept, c)
		case rest.declaresReleases():
			rest.expand()
			kept = append(kept, rest)
		}
	}
	return kept
}

func (c *cluster) startBeyond(other *cluster) []string {
	return slices.DeleteFunc(slices.Clone(c.start), func(file string) bool { return other.consumed[file] })
}

func (c *cluster) isOverlay() bool {
	return slices.ContainsFunc(c.start, func(file string) bool {
		_, isOverlay := c.uses[file]
		return isOverlay
	})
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
			c = x.newCluster(path.Dir(file))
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
	if c.isOverlay() {
		c.addOverlay(whole, c.dir, c.start[0])
	} else {
		for _, file := range c.start {
			c.add(c.manifests(file).objects)
			c.reportBroken(file, object{}, nil)
		}
		installation := path.Join(c.dir, bootstrapName)
		if file, ok := whole.kustomizationIn(installation); ok && len(c.all(kustomizationKind)) > 0 {
			c.addOverlay(whole, installation, file)
		}
	}
	c.loose = len(c.objects)
	c.followAll()
}

func (c *cluster) addOverlay(v view, dir, file string) {
	objects, _, _ := c.build(v, dir, object{name: dir, file: file}, nil)
	c.add(objects)
}

// build runs kustomize for subject, and reports what it could not build. With a broken document, it returns the objects of the others.
func (c *cluster) build(v view, dir string, subject object, flux *kustomization) (objects []object, read []string, whole bool) {
	b := newBuild(c.index, v)
	objects, err := b.run(dir, flux.amender(v))
	c.consume(b.read)
	for _, file := range b.broken {
		c.reportBroken(file, subject, objects)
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
	return objects, b.read, err == nil && len(b.broken) == 0
}

func (c *cluster) consume(files []string) {
	for _, file := range files {
		c.consumed[file] = true
	}
}

// reportBroken reports a file's broken releases or, if it is in a build, any broken document, which holds up the objects beside it.
func (c *cluster) reportBroken(file string, builtFor object, beside []object) {
	var errs []error
	for _, document := range c.manifests(file).broken {
		switch {
		case builtFor.file != "":
			errs = append(errs, document.err)
		case !document.isRelease():
		case bytes.Contains(document.text, []byte("{{")) && !bytes.Contains(document.text, []byte(applicationSetKind.Kind)):
			c.failReading(object{name: file, file: file}, origin{reads: []string{file}}, unsupportedf("it is a template, not a manifest"))
		default:
			errs = append(errs, document.err)
		}
	}
	if len(errs) > 0 {
		c.found = append(c.found, release{
			object: object{name: file, file: file, trail: builtFor.places()}, names: []string{file}, objects: beside, err: errors.Join(errs...),
		})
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

// add lets an object that a unit applies take the place of the same one as it was found at the start.
func (c *cluster) add(objects []object) {
	started := c.objects[:c.loose]
	for _, o := range objects {
		i := slices.IndexFunc(started, func(known object) bool { return known.appliedBy == nil && o.appliedBy != nil && known.sameAs(o) })
		if i < 0 {
			c.objects = append(c.objects, o)
			continue
		}
		// One that was followed as it was found is not followed again.
		self := c.takenUp[c.objects[i].instance()]
		if self != nil && o.ancestor() == nil {
			c.takenUp[o.instance()] = self
			self.appliedBy = o.appliedBy
		}
		c.objects[i] = o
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
	var matches []object
	for _, o := range c.objects {
		if o.name == name && o.kind == kind && o.effectiveNamespace() == namespace {
			matches = append(matches, o)
		}
	}
	if len(matches) == 0 {
		return object{}, false
	}
	near := slices.IndexFunc(matches, func(o object) bool {
		return o.owner == referrer.owner && (o.owner != nil || o.file == referrer.file)
	})
	return matches[max(near, 0)], true
}
