package gitops

import (
	"context"
	"slices"

	kube "github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/unit"
)

// TakenOverByCharts returns what an entry loses, of its own objects and of those that are withdrawn, and another
// unit's chart now renders. Only a new or changed chart can have gained an object, so no other is downloaded.
// A chart that cannot be rendered takes nothing over: the loss is reported, and that chart's own target says why.
func (c *Comparison) TakenOverByCharts(ctx context.Context, charts unit.Charts, entry Entry, isChanged func(localChart string) bool) []unit.Neighbour {
	now, was := entry.release, c.earlier[entry.release]
	heirs := slices.DeleteFunc(slices.Clone(now.site.releases), func(other *release) bool {
		before := c.earlier[other]
		isSame := before != nil && before.manifest.Fingerprint == other.manifest.Fingerprint && !slices.ContainsFunc(other.manifest.Charts, isChanged)
		return other == now || other.isPlain() || isSame
	})
	if was == nil || len(heirs) == 0 {
		return nil
	}
	had, baseErr := was.refs(ctx, charts)
	has, headErr := now.refs(ctx, charts)
	if baseErr != nil || headErr != nil {
		return nil
	}
	lost := slices.DeleteFunc(slices.Concat(had, c.Withdrawn(entry)), func(ref kube.Ref) bool { return slices.Contains(has, ref) })

	var taken []unit.Neighbour
	for _, heir := range heirs {
		isWithinReach := func(ref kube.Ref) bool { return ref.Namespace == "" || ref.Namespace == heir.Release.Namespace }
		if !slices.ContainsFunc(lost, isWithinReach) {
			continue
		}
		rendered, err := heir.refs(ctx, charts)
		if err != nil {
			continue
		}
		name := heir.String()
		if heir.self == now.self {
			name = ""
		}
		for _, ref := range lost {
			if slices.Contains(rendered, ref) {
				taken = append(taken, unit.Neighbour{Ref: ref, Unit: name})
			}
		}
	}
	return taken
}

// refs are those of a release's plain manifests, or of what its chart renders.
func (r *release) refs(ctx context.Context, charts unit.Charts) ([]kube.Ref, error) {
	if !r.isPlain() {
		rendered, err := r.inventory(ctx, charts)
		return rendered.objects, err
	}
	var refs []kube.Ref
	for _, o := range r.objects {
		refs = append(refs, r.refOf(o))
	}
	return refs, nil
}
