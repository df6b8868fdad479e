package experiment

import (
	"context"
	"reflect"
	"strings"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/source/render"
)

// unaffected reports whether the installed revision renders as its base does, apart from the chart's version: in
// an install, and in an upgrade that has everything changed that the rollout would change. Both then fare alike.
func (s *Series) unaffected(ctx context.Context) (bool, error) {
	if !s.MayBeUnaffected || s.Base == nil || !s.SamePrerequisites || !sameSettings(*s.Base, s.Revision) {
		return false, nil
	}
	before, now, err := s.bothRenders(ctx)
	if before == nil || !reflect.DeepEqual(before, now) {
		return false, err
	}
	versions, err := nextVersions(s.Revision)
	if err != nil {
		return false, err
	}
	head := s.Revision.input()
	head.Overlay, err = imageTags(head)
	if err != nil {
		return false, err
	}
	head.Version, head.Later = versions[len(versions)-1].Version, true
	base := head
	base.Release = s.Base.Release
	return s.upgradesAlike(ctx, base, head), s.Sandbox.ClusterErr()
}

// ignoresVersion reports whether the upgrade to this input is the very one that the control has made, and seen to change nothing.
func (s *Series) ignoresVersion(ctx context.Context, control *record.Repeat, next render.Input) bool {
	// A hook may pass once, and fail the second time.
	if s.Thorough || control.Second != nil || len(s.release.offline.Hooks) > 0 {
		return false
	}
	// Most charts show it in a label, which spares the renders.
	shown := false
	for _, manifest := range s.release.offline.Manifests {
		visitTexts(manifest.Object["metadata"], "", func(_, text string) { shown = shown || strings.Contains(text, s.Revision.Chart.Version) })
	}
	return !shown && s.upgradesAlike(ctx, s.Revision.input(), next)
}

// upgradesAlike reports whether two upgrades are known to send the same. A render that reads the cluster is not known.
func (s Site) upgradesAlike(ctx context.Context, a, b render.Input) bool {
	a.Upgrade, b.Upgrade = true, true
	first, err := s.Render(ctx, a)
	if err != nil || first.LooksUp {
		return false
	}
	second, err := s.Render(ctx, b)
	return err == nil && !second.LooksUp && reflect.DeepEqual(object.Objects(first.All()), object.Objects(second.All()))
}
