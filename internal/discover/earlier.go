package discover

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/driftgate/driftgate/internal/gitops"
	"github.com/driftgate/driftgate/internal/source/charts"
	"github.com/driftgate/driftgate/internal/unit"
)

// earlierEntries are the base's entries by name, or why they cannot be known.
type earlierEntries struct {
	byName map[string]gitops.Entry
	err    error
}

// mayHaveHeldEntry spares a chart repository the export of its whole base for a deleted template.
func (s *scope) mayHaveHeldEntry(deleted string) bool {
	file := filepath.Join(s.base.tree.head, deleted)
	for dir := filepath.Dir(file); charts.Within(s.root, dir) && dir != s.root; dir = filepath.Dir(dir) {
		if isChart(dir) {
			return false
		}
	}
	return isManifest(file) && charts.Within(s.path, file)
}

// entries exports the whole base, because overlays and sources may be anywhere in it.
func (t *baseTree) entries(ctx context.Context, s *scope) earlierEntries {
	earlier := earlierEntries{byName: map[string]gitops.Entry{}}
	rel, _ := relative(t.head, s.path)
	if earlier.err = t.Export(ctx, "."); earlier.err != nil || !exists(filepath.Join(t.dir, rel)) {
		return earlier
	}
	repo, err := gitops.Scan(t.dir, []string{rel})
	if err != nil {
		return earlierEntries{err: err}
	}
	for _, entry := range repo.Entries {
		earlier.byName[entry.Name] = entry
	}
	return earlier
}

// followRenames files an entry under its new name when only a namesake, added or removed, has changed that.
func (e earlierEntries) followRenames(repo *gitops.Repo) {
	type place struct{ file, name string }
	gone, added := map[place][]string{}, map[place][]string{}
	for name, entry := range e.byName {
		if !slices.ContainsFunc(repo.Entries, func(now gitops.Entry) bool { return now.Name == name }) {
			gone[place{entry.Path, path.Base(name)}] = append(gone[place{entry.Path, path.Base(name)}], name)
		}
	}
	for _, entry := range repo.Entries {
		if _, existed := e.byName[entry.Name]; !existed {
			added[place{entry.Path, path.Base(entry.Name)}] = append(added[place{entry.Path, path.Base(entry.Name)}], entry.Name)
		}
	}
	for at, was := range gone {
		if now := added[at]; len(was) == 1 && len(now) == 1 {
			e.byName[now[0]] = e.byName[was[0]]
			delete(e.byName, was[0])
		}
	}
}

// strandedEntries fail for each manifest that still names a chart folder which the change has moved or removed.
func strandedEntries(s *scope, repo *gitops.Repo, earlier earlierEntries) []candidate {
	var stranded []candidate
	for _, skipped := range repo.Skipped {
		file, chart := filepath.Join(s.root, skipped.Path), earlier.byName[skipped.Name].LocalChart
		if chart == "" || isChart(filepath.Join(s.root, chart)) || s.base.pathChanged(file) {
			continue
		}
		c := namedEntry(s, skipped.Name, file)
		c.changed, c.load = true, func(context.Context) (unit.Target, error) {
			return unit.Target{}, fmt.Errorf("%s installs the chart in %s, which this change moves or removes: mend its path", c.path, chart)
		}
		stranded = append(stranded, c)
	}
	return stranded
}

func (f *finder) noteDeletedEntries(repo *gitops.Repo, earlier earlierEntries) {
	var gone []string
	for name := range earlier.byName {
		if !slices.ContainsFunc(repo.Entries, func(entry gitops.Entry) bool { return entry.Name == name }) &&
			!slices.ContainsFunc(repo.Skipped, func(skipped gitops.Skipped) bool { return skipped.Name == name }) {
			gone = append(gone, name)
		}
	}
	slices.Sort(gone)
	f.noteList("Removed releases, not checked", gone)
}
