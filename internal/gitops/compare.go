package gitops

import (
	"cmp"
	"path"
	"slices"

	kube "github.com/driftgate/driftgate/internal/object"
)

// Comparison pairs the units of two trees by what they are in the cluster, wherever their files lie.
type Comparison struct {
	before, after *Repo
	// successor gives an applier of the base its self in the head, and predecessor the other way round.
	successor, predecessor map[*applier]*applier
	// guessed holds the head's appliers that are paired by their file alone, whose namespace the base may not have known.
	guessed map[*applier]bool
	// earlier gives the base's release for one of the head, and continued holds all those.
	earlier   map[*release]*release
	continued map[*release]bool
	// included holds the files that an overlay at a starting point of the base includes, if the head still has that overlay.
	included map[string]bool
}

// Compare takes a scan of the whole base.
func Compare(before, after *Repo) *Comparison {
	c := &Comparison{
		before: before, after: after, successor: map[*applier]*applier{}, predecessor: map[*applier]*applier{}, guessed: map[*applier]bool{},
		earlier: map[*release]*release{}, continued: map[*release]bool{}, included: map[string]bool{},
	}
	for _, start := range before.Starts {
		if start.Path != "" && after.checkout.exists(start.Path) {
			for _, file := range start.Reads {
				c.included[file] = file != start.Path
			}
		}
	}
	c.pairAppliers()
	c.pairReleases()
	return c
}

func (c *Comparison) pairAppliers() {
	startsBefore, startsAfter := startsOf(c.before), startsOf(c.after)
	// An object does not pass from one cluster to another, but a cluster's folder may be renamed.
	mayHaveMoved := func(a *applier) bool {
		return a.cluster.isLoose() && !a.cluster.isOverlay() || !startsBefore[a.cluster.dir] || !startsAfter[a.cluster.dir]
	}
	ifMoved := func(key func(*applier) string) func(*applier) string {
		return func(a *applier) string {
			if !mayHaveMoved(a) {
				return ""
			}
			return key(a)
		}
	}
	c.pairBy(func(a *applier) string { return a.id() + "\x00" + a.appliedByKey() + "\x00" + a.file })
	c.pairBy(func(a *applier) string { return a.id() + "\x00" + a.appliedByKey() })
	c.pairBy((*applier).id)
	c.pairBy(func(a *applier) string {
		if a.kind.Group != applicationKind.Group {
			return ""
		}
		return path.Join(a.cluster.dir, a.kind.Kind, cmp.Or(a.namespace, argoNamespace), a.name)
	})
	c.pairBy(ifMoved(func(a *applier) string { return path.Base(a.cluster.dir) + "\x00" + a.key() }))
	c.pairBy(ifMoved(func(a *applier) string { return a.key() }))

	// A starting point that has become a part of others, or the reverse, as when a base gets its overlays.
	for _, now := range c.after.appliers {
		for _, was := range c.before.appliers {
			isSame := was.kind == now.kind && was.name == now.name && (was.file == now.file || was.key() == now.key())
			if isSame && c.predecessor[now] == nil && was.cluster.dir != now.cluster.dir && (!startsAfter[was.cluster.dir] || !startsBefore[now.cluster.dir]) &&
				(c.successor[was] == nil || c.guessed[c.successor[was]]) {
				c.successor[was], c.predecessor[now], c.guessed[now] = now, was, true
			}
		}
	}
}

func startsOf(repo *Repo) map[string]bool {
	starts := map[string]bool{}
	for _, a := range repo.appliers {
		starts[a.cluster.dir] = true
	}
	return starts
}

// pairBy pairs the appliers that are left, and are alone with their key on both sides. An empty key pairs nothing.
func (c *Comparison) pairBy(key func(*applier) string) {
	group := func(appliers []*applier, paired map[*applier]*applier) map[string][]*applier {
		byKey := map[string][]*applier{}
		for _, a := range appliers {
			if paired[a] == nil {
				byKey[key(a)] = append(byKey[key(a)], a)
			}
		}
		return byKey
	}
	was, now := group(c.before.appliers, c.successor), group(c.after.appliers, c.predecessor)
	for shared, alike := range now {
		if shared != "" && len(alike) == 1 && len(was[shared]) == 1 {
			c.successor[was[shared][0]], c.predecessor[alike[0]] = alike[0], was[shared][0]
		}
	}
}

// pairReleases pairs the sources of paired appliers: by what they deploy, and then those that are left in their order.
func (c *Comparison) pairReleases() {
	was, now := releasesByApplier(c.before), releasesByApplier(c.after)
	for self, releases := range now {
		left := slices.Clone(was[c.predecessor[self]])
		for _, byPart := range []bool{true, false} {
			for _, r := range releases {
				i := slices.IndexFunc(left, func(before *release) bool { return !byPart || before.part == r.part })
				if c.earlier[r] == nil && i >= 0 && !c.isLetGo(self) {
					c.earlier[r], c.continued[left[i]] = left[i], true
					left = slices.Delete(left, i, i+1)
				}
			}
		}
	}
	c.pairAdoptions()
}

func releasesByApplier(repo *Repo) map[*applier][]*release {
	byApplier := map[*applier][]*release{}
	for _, entry := range repo.whole {
		if entry.release.self != nil {
			byApplier[entry.release.self] = append(byApplier[entry.release.self], entry.release)
		}
	}
	return byApplier
}

// pairAdoptions follows a Helm release that its old owner leaves in the cluster and a new one takes over.
func (c *Comparison) pairAdoptions() {
	for _, now := range c.after.whole {
		r := now.release
		if c.earlier[r] != nil || r.isPlain() || r.err != nil {
			continue
		}
		for _, was := range c.before.whole {
			old := was.release
			isSame := old.Release.Name == r.Release.Name && old.Release.Namespace == r.Release.Namespace && old.kind == r.kind && old.siteKey() == r.siteKey()
			if isSame && c.earlier[r] == nil && !c.continued[old] && old.err == nil && c.successor[old.self] == nil && !c.losesObjects(old.self) {
				c.earlier[r], c.continued[old] = old, true
			}
		}
	}
}

// Earlier returns what an entry of the head replaces. Plain manifests also replace their objects where another unit had those.
func (c *Comparison) Earlier(entry Entry) (Entry, bool) {
	now, was := entry.release, c.earlier[entry.release]
	taken := c.takenOver(now, was)
	if len(taken) == 0 || was != nil && (!was.isPlain() || was.err != nil) {
		if was == nil {
			return Entry{}, false
		}
		return was.entry(), true
	}
	base := *now
	base.objects, base.manifest.Fingerprint = nil, ""
	if was != nil {
		base = *was
	}
	base.objects = slices.Concat(base.objects, taken)
	return base.entry(), true
}

// takenOver returns the base's copies of the objects that a release has, and that other plain manifests of its cluster had.
func (c *Comparison) takenOver(now, was *release) []object {
	wanted := map[kube.Ref]bool{}
	for _, o := range now.objects {
		wanted[now.refOf(o)] = true
	}
	key := now.siteKey()
	if was != nil {
		key = was.siteKey()
		for _, o := range was.objects {
			delete(wanted, was.refOf(o))
		}
	}
	var taken []object
	for _, entry := range c.before.whole {
		other := entry.release
		if len(wanted) == 0 || len(other.objects) == 0 || other.siteKey() != key {
			continue
		}
		for _, o := range other.objects {
			if wanted[other.refOf(o)] {
				delete(wanted, other.refOf(o))
				taken = append(taken, o)
			}
		}
	}
	return taken
}

// Manifests lists those of both trees. A git generator that matches nothing in one, and something in the other,
// is shown to read this repository: it is empty, and not broken.
func (c *Comparison) Manifests() (was, now []Manifest) {
	withoutEmptySets := func(repo *Repo, counterpart map[*applier]*applier) []Manifest {
		return slices.DeleteFunc(repo.Manifests(), func(m Manifest) bool {
			return m.unmatched && slices.ContainsFunc(repo.appliers, func(set *applier) bool {
				return set.id() == m.ID && counterpart[set] != nil && counterpart[set].matchesFor(set)
			})
		})
	}
	return withoutEmptySets(c.before, c.successor), withoutEmptySets(c.after, c.predecessor)
}

// IsCertain reports whether an entry and the one that it replaces are known to be one object in one cluster.
func (c *Comparison) IsCertain(entry Entry) bool { return !c.guessed[entry.release.self] }

// IsLetGo reports whether the change takes an entry out of what applied it, and leaves its files where nothing includes them.
func (c *Comparison) IsLetGo(entry Entry) bool { return c.isLetGo(entry.release.self) }

func (c *Comparison) isLetGo(now *applier) bool {
	if now == nil {
		return false
	}
	top := now
	for top.appliedBy != nil {
		top = top.appliedBy
	}
	start := top.file
	if top.cluster.isOverlay() {
		start = top.cluster.start[0]
	}
	if c.included[start] && !top.appliesItself {
		return true
	}
	was := c.predecessor[top]
	if was == nil || was.appliedBy == nil || top.appliesItself {
		return false
	}
	parent := c.successor[was.appliedBy]
	return parent != nil && !parent.failed()
}
