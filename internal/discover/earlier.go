package discover

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"github.com/driftgate/driftgate/internal/gitops"
	"github.com/driftgate/driftgate/internal/source/confine"
)

// repoChange is a scope's manifests in the head and in the base.
type repoChange struct {
	*scope
	// rel is the scope's path, as the scans spell it.
	rel string
	// after holds what the scope selects, and before the whole base. Without a base tree, before is empty.
	after, before *gitops.Repo
	now, was      []gitops.Manifest
	// earlier gives the base's entry for a name in the head.
	earlier map[string]gitops.Entry
}

func scanChange(ctx context.Context, s *scope) (*repoChange, error) {
	c := &repoChange{scope: s, before: &gitops.Repo{}, earlier: map[string]gitops.Entry{}}
	c.rel, _ = relative(s.root, s.path)
	var err error
	if c.after, err = gitops.Scan(ctx, s.root, []string{c.rel}, gitops.Options{}); err != nil {
		return nil, err
	}
	c.now = c.after.Manifests()
	if tree := s.base.tree; tree != nil && (len(c.now) > 0 || slices.ContainsFunc(tree.Changes(), s.mayHaveHeldEntry)) {
		if c.before, err = tree.scan(ctx, s); err != nil {
			return nil, unreadableBase(err)
		}
	}
	c.was = c.before.Manifests()
	c.pairEntries()
	return c, nil
}

// mayHaveHeldEntry spares a chart repository the export of its whole base for a changed template or workflow.
func (s *scope) mayHaveHeldEntry(changed string) bool {
	file := filepath.Join(s.base.tree.head, changed)
	for dir := filepath.Dir(file); confine.Within(s.root, dir) && dir != s.root; dir = filepath.Dir(dir) {
		if isChart(dir) {
			return false
		}
	}
	return isManifest(file) && s.searches(filepath.Dir(file)) || file == s.path
}

// scan exports the whole base, because overlays and sources may be anywhere in it.
func (t *baseTree) scan(ctx context.Context, s *scope) (*gitops.Repo, error) {
	if err := t.Export(ctx, "."); err != nil {
		return nil, err
	}
	rel, _ := relative(t.head, s.path)
	return gitops.Scan(ctx, t.dir, []string{rel, "."}, gitops.Options{})
}

// inScope reports whether the scope would have selected a manifest of the base.
func (c *repoChange) inScope(before gitops.Manifest) bool {
	rel, _ := relative(c.base.tree.head, c.path)
	return before.SelectedBy(rel)
}

// pairEntries goes by name, and follows an entry whose name only a namesake or another overlay has changed.
func (c *repoChange) pairEntries() {
	c.pairBy(func(e gitops.Entry) string { return e.Name }, c.before.Entries)
	c.pairBy(func(e gitops.Entry) string { return e.ID }, c.unpaired())
	c.pairBy(func(e gitops.Entry) string { return e.Path + "\x00" + path.Base(e.Name) }, c.unpaired())
}

// pairBy pairs the entries that are alone with their key on both sides.
func (c *repoChange) pairBy(key func(gitops.Entry) string, candidates []gitops.Entry) {
	was, now := map[string][]gitops.Entry{}, map[string][]string{}
	for _, entry := range candidates {
		was[key(entry)] = append(was[key(entry)], entry)
	}
	for _, entry := range c.after.Entries {
		if _, paired := c.earlier[entry.Name]; !paired {
			now[key(entry)] = append(now[key(entry)], entry.Name)
		}
	}
	for shared, names := range now {
		if len(names) == 1 && len(was[shared]) == 1 {
			c.earlier[names[0]] = was[shared][0]
		}
	}
}

// unpaired lists the scope's entries in the base that none in the head follows.
func (c *repoChange) unpaired() []gitops.Entry {
	paired := map[string]bool{}
	for _, entry := range c.earlier {
		paired[entry.Name] = true
	}
	return slices.DeleteFunc(slices.Clone(c.before.Entries), func(entry gitops.Entry) bool {
		return paired[entry.Name] || !c.inScope(entry.Manifest)
	})
}

// sameObject reports whether two manifests are one object. A name holds where a file moves, and an ID where a namesake comes or goes.
func sameObject(a, b gitops.Manifest) bool {
	return a.ID == b.ID || a.Name == b.Name && path.Base(a.Path) == path.Base(b.Path)
}

// covers reports whether a failure of outer hides inner: it is the same object, one that leads to it, or its file.
func covers(outer, inner gitops.Manifest) bool {
	return sameObject(outer, inner) || slices.Contains(inner.Under, outer.ID) || outer.Name == inner.Path
}

func matching(manifests []gitops.Manifest, keep func(gitops.Manifest) bool) []gitops.Manifest {
	return slices.DeleteFunc(slices.Clone(manifests), func(m gitops.Manifest) bool { return !keep(m) })
}
