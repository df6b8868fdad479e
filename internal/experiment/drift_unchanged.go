package experiment

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/sandbox"
)

// unchangedObjects returns those whose trials would end as in the base: it renders them just so, under the same settings.
func (s *Series) unchangedObjects(ctx context.Context) (map[object.Ref]bool, error) {
	if !s.SkipUnchanged || s.Base == nil || !sameSettings(*s.Base, s.Revision) {
		return nil, nil
	}
	// Nearly every object has the chart's version in a label, which no verdict depends on.
	in, headIn := s.Base.input(), s.Revision.input()
	in.Version = cmp.Or(headIn.Version, s.Revision.Chart.Version)
	output, renderErr := s.Render(ctx, in)
	crdsBefore, baseErr := in.CRDs()
	crdsNow, headErr := headIn.CRDs()
	if renderErr != nil || baseErr != nil || headErr != nil {
		return nil, s.Sandbox.ClusterErr() // Nothing is known to be unchanged.
	}
	before := object.SetOf(slices.Concat(crdsBefore, output.All()))
	now := object.SetOf(slices.Concat(crdsNow, s.release.offline.All()))
	unchanged := alike(before, now)
	for _, subject := range s.subjects {
		if subject.Entangled() || sandbox.Aggregated(subject.Installed) {
			delete(unchanged, subject.Ref())
		}
	}
	return unchanged, nil
}

func sameSettings(base, head Revision) bool {
	return base.Under.Text == head.Under.Text && base.Name == head.Name && base.Namespace == head.Namespace &&
		reflect.DeepEqual(base.Flux, head.Flux) && reflect.DeepEqual(base.Argo, head.Argo) && reflect.DeepEqual(base.Kustomization, head.Kustomization)
}

// alike returns the objects that are the same in both renders, and that no changed object has a say in.
func alike(before, now object.Set) map[object.Ref]bool {
	same, redefined := map[object.Ref]bool{}, map[schema.GroupKind]bool{}
	for _, side := range []object.Set{before, now} {
		for ref, obj := range side {
			switch {
			case before[ref] != nil && now[ref] != nil && reflect.DeepEqual(before[ref].Object, now[ref].Object):
				same[ref] = true
			case ref.GroupKind == object.CRDKind:
				redefined[object.DefinedKind(obj)] = true
			case ref.Group == "admissionregistration.k8s.io" || slices.Contains(governingKinds, ref.Kind):
				return nil
			}
		}
	}
	for ref := range same {
		if redefined[ref.GroupKind] {
			delete(same, ref)
		}
	}
	return same
}

// governingKinds decide which edits to other objects the server takes, or how they are judged.
var governingKinds = []string{"APIService", "HorizontalPodAutoscaler", "LimitRange", "Namespace", "ResourceQuota", "ScaledObject"}
