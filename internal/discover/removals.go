package discover

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"github.com/driftgate/driftgate/internal/gitops"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/source/confine"
	"github.com/driftgate/driftgate/internal/unit"
)

// removalCandidates has a target for each unit that the change has its controller delete, and a note for each that it only abandons.
func (f *finder) removalCandidates(change *repoChange) []candidate {
	var candidates []candidate
	for _, departure := range change.Departures() {
		if !change.inScope(departure.Manifest) || hiddenByFailure(departure.Manifest, change.now) || change.isRefusedAnew(departure.Manifest) {
			continue
		}
		if departure.Stays {
			f.note("%s", departure.Reason)
			continue
		}
		file := filepath.Join(change.base.tree.head, departure.Path)
		c := candidate{stem: departure.Name, variant: "removed", path: confine.Display(file), folder: file, base: change.base, changed: true, isUnit: true}
		c.key, c.replay = c.path+"\x00"+c.name(), []string{change.typed, "--target", c.name()}
		c.load = func(ctx context.Context) (unit.Target, error) {
			loaded, err := departure.Load(ctx, f.store)
			if err == nil || ctx.Err() != nil {
				return loaded, err
			}
			// The change may be the removal of what is broken.
			loaded = unit.Target{
				Path: c.path, Kind: departure.Kind, Deployed: true, UpgradeOnly: true, Reconcilers: []string{departure.Reconciler},
				Release: unit.Release{Namespace: unit.DefaultNamespace, Manifests: &unit.Manifests{Kind: departure.Kind, Name: path.Base(departure.Name)}},
			}
			return loaded, change.base.explain(ctx, &loaded, err)
		}
		candidates = append(candidates, c)
	}
	return candidates
}

// removedUnchecked are the units that the base could not check, and that are gone.
func (c *repoChange) removedUnchecked() []Skipped {
	var removed []Skipped
	for _, before := range c.before.Skipped {
		isThere := slices.ContainsFunc(c.now, func(m gitops.Manifest) bool { return sameObject(m, before) || slices.Contains(m.Under, before.ID) })
		if c.inScope(before) && !isThere && !hiddenByFailure(before, c.now) {
			removed = append(removed, Skipped{
				Name: before.Name, Path: confine.Display(filepath.Join(c.base.tree.head, before.Path)), Cause: result.KnownLimit,
				Reason: "this change removes it, and in the base " + before.Reason,
			})
		}
	}
	return removed
}
