package experiment

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/source/render"
)

// unaffected reports whether the installed revision renders as its base does, apart from the chart's
// version: in an install, and in upgrades that change what the rollout would. Both then fare alike.
func (s *Series) unaffected(ctx context.Context) (bool, error) {
	if !s.MayBeUnaffected || s.Base == nil || !s.SamePrerequisites || !sameSettings(*s.Base, s.Revision) || s.release.offline.LooksUp {
		return false, nil
	}
	before, now, err := s.bothRenders(ctx)
	if before == nil || !reflect.DeepEqual(before, now) || s.versionAddsFields(ctx, before) {
		return false, err
	}
	upgrades, err := rolloutInputs(s.Revision)
	if err != nil {
		return false, err
	}
	for _, head := range upgrades {
		base := head
		base.Release = s.Base.Release
		if _, alike := s.upgradesAlike(ctx, base, head); !alike {
			return false, s.Sandbox.ClusterErr()
		}
	}
	return true, nil
}

// versionAddsFields reports whether the base has other fields under its own version than under the head's, as when a template compares versions.
func (s *Series) versionAddsFields(ctx context.Context, underHeadVersion object.Set) bool {
	if s.Base.Chart.Version == s.Revision.Chart.Version {
		return false
	}
	own, err := s.renderWithCRDs(ctx, s.Base.input())
	if err != nil {
		return true
	}
	for _, changes := range record.Differences(own, underHeadVersion) {
		if slices.ContainsFunc(changes, func(c object.Change) bool { return c.Old == nil || c.New == nil }) {
			return true
		}
	}
	return false
}

// rolloutInputs stand for a rollout's upgrades: to the next version on a later day, and to other image tags. A tag may default to the version.
func rolloutInputs(revision Revision) ([]render.Input, error) {
	versions, err := nextVersions(revision)
	if err != nil {
		return nil, err
	}
	next, retagged := revision.input(), revision.input()
	next.Version, next.Later = versions[len(versions)-1].Version, true
	retagged.Version = next.Version
	retagged.Overlay, err = imageTags(retagged)
	if len(retagged.Overlay) == 0 {
		return []render.Input{next}, err
	}
	return []render.Input{next, retagged}, nil
}

// ignoresVersion reports whether the upgrade to this input is the very one that the control has made, and seen to change nothing.
func (s *Series) ignoresVersion(ctx context.Context, control *record.Repeat, next render.Input) bool {
	if s.Thorough || control.Second != nil {
		return false
	}
	// Most charts show it in a label, which spares the renders.
	shown := false
	for _, manifest := range s.release.offline.Manifests {
		visitTexts(manifest.Object["metadata"], "", func(_, text string) { shown = shown || strings.Contains(text, s.Revision.Chart.Version) })
	}
	if shown {
		return false
	}
	output, alike := s.upgradesAlike(ctx, s.Revision.input(), next)
	return alike && len(output.Hooks) == 0 // A hook may pass once, and fail the second time.
}

// upgradesAlike reports whether two upgrades are known to send the same, and returns that.
// It is not known of a render that reads the cluster, or of values that the two Helms read differently.
func (s *Series) upgradesAlike(ctx context.Context, a, b render.Input) (_ render.Output, alike bool) {
	a.Upgrade = s.Revision.Under.KeepsReleases()
	b.Upgrade = a.Upgrade
	first, err := s.Render(ctx, a)
	if err != nil || first.LooksUp || len(a.Helm3Values)+len(b.Helm3Values) > 0 {
		return first, false
	}
	second, err := s.Render(ctx, b)
	return first, err == nil && !second.LooksUp && reflect.DeepEqual(object.Objects(first.All()), object.Objects(second.All()))
}
