package discover

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/driftgate/driftgate/internal/gitops"
	"github.com/driftgate/driftgate/internal/source/confine"
)

// repoChange is a scope's manifests in the head and in the base.
type repoChange struct {
	*scope
	*gitops.Comparison
	// rel is the scope's path, as the scans spell it.
	rel string
	// after holds what the scope selects, and before the whole base. Without a base tree, before is empty.
	after, before *gitops.Repo
	now, was      []gitops.Manifest
	// valuesFiles are the absolute paths of the files in a local chart's folder that some unit reads as its own values.
	valuesFiles map[string]bool
	// changedCharts remembers, by folder, what each unit asks about its own charts and its neighbours'.
	changedCharts map[string]bool
	mu            sync.Mutex
}

func (f *finder) scanChange(ctx context.Context, s *scope) (*repoChange, error) {
	c := &repoChange{scope: s, before: &gitops.Repo{}, valuesFiles: map[string]bool{}, changedCharts: map[string]bool{}}
	c.rel, _ = relative(s.root, s.path)
	tree := s.base.tree
	scanBase := sync.OnceValues(func() (*gitops.Repo, error) { return tree.scan(ctx, s, f.scanOptions(tree.head, tree)) })
	needsBase := tree != nil && slices.ContainsFunc(tree.Changes(), s.mayHaveHeldEntry)
	var ahead sync.WaitGroup
	defer ahead.Wait()
	if needsBase {
		ahead.Go(func() { _, _ = scanBase() }) // The call below gets its result.
	}
	var err error
	c.after, err = gitops.Scan(ctx, s.root, []string{c.rel}, f.scanOptions(s.root, nil))
	if err != nil {
		return nil, err
	}
	if needsBase || tree != nil && len(c.after.Manifests())+len(c.after.Faults) > 0 {
		c.before, err = scanBase()
		if err != nil {
			return nil, unreadableBase(err)
		}
	}
	c.Comparison = gitops.Compare(c.before, c.after)
	c.was, c.now = c.Manifests()
	for _, entry := range slices.Concat(c.before.Entries, c.after.Entries) {
		for _, file := range entry.Reads {
			if entry.LocalChart != "" && isManifest(file) && path.Base(file) != "values.yaml" {
				c.valuesFiles[filepath.Join(s.root, file)] = true
			}
		}
	}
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
func (t *baseTree) scan(ctx context.Context, s *scope, options gitops.Options) (*gitops.Repo, error) {
	if err := t.Export(ctx, "."); err != nil {
		return nil, err
	}
	rel, _ := relative(t.head, s.path)
	return gitops.Scan(ctx, t.dir, []string{rel, "."}, options)
}

// inScope reports whether the scope would have selected a manifest of the base.
func (c *repoChange) inScope(before gitops.Manifest) bool {
	rel, _ := relative(c.base.tree.head, c.path)
	return before.SelectedBy(rel)
}

// chartChanged takes a local chart's folder as the scans spell it.
func (c *repoChange) chartChanged(folder string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	changed, isKnown := c.changedCharts[folder]
	if !isKnown {
		changed = c.differsFromBase(location{root: c.root, path: filepath.Join(c.root, folder)})
		c.changedCharts[folder] = changed
	}
	return changed
}

// differsFromBase passes over the values files that lie in a chart's folder: the fingerprint has those that a unit reads.
func (c *repoChange) differsFromBase(chart location) bool {
	tree := c.base.tree
	if tree == nil {
		return true
	}
	return slices.ContainsFunc(reach(chart.root, chart.path), func(reached string) bool {
		if reached != chart.path {
			return tree.changed(reached)
		}
		resolved, err := filepath.EvalSymlinks(reached)
		if err == nil && resolved != reached && tree.changed(resolved) {
			return true
		}
		return slices.ContainsFunc(tree.Changes(), func(changed string) bool {
			file := filepath.Join(tree.head, changed)
			return confine.Within(reached, file) && !c.valuesFiles[file] || confine.Within(file, reached)
		})
	})
}

// sameObject reports whether two manifests are one object. A name holds where a file moves, and an ID where a namesake comes or goes.
func sameObject(a, b gitops.Manifest) bool {
	return a.ID == b.ID || a.Name == b.Name && path.Base(a.Path) == path.Base(b.Path)
}

// covers reports whether a failure of outer hides inner: it is the same object, one that leads to it, or its file.
func covers(outer, inner gitops.Manifest) bool {
	return sameObject(outer, inner) || slices.Contains(inner.Under, outer.ID) ||
		outer.Name == inner.Path || outer.Kind == "" && inner.Kind != "" && slices.Contains(inner.Reads, outer.Name)
}

func matching(manifests []gitops.Manifest, keep func(gitops.Manifest) bool) []gitops.Manifest {
	return slices.DeleteFunc(slices.Clone(manifests), func(m gitops.Manifest) bool { return !keep(m) })
}
