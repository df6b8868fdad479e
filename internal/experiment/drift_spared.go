package experiment

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/trial"
)

// worthTrying leaves out the objects whose verdicts are known already, and counts them:
// those that the base has just so, and those that differ from an earlier one only in their names.
func (s *Series) worthTrying(ctx context.Context) (subjects []*trial.Subject, spared result.Spared, err error) {
	if s.Thorough || s.OnlyTrials != nil {
		return s.subjects, spared, nil
	}
	before, now, err := s.bothRenders(ctx)
	if err != nil {
		return nil, spared, err
	}
	var unchanged map[object.Ref]bool
	if before != nil && s.SamePrerequisites && sameSettings(*s.Base, s.Revision) {
		unchanged = alike(before, now)
	}
	namesMatter := s.Base != nil && before == nil || s.goesByName()
	fromCRDFolder := s.fromCRDFolder()
	autoscaled, tried := object.Autoscalers(s.fresh.Manifests), map[string]bool{}
	for _, subject := range smallestCRDsFirst(s.subjects) {
		ref := subject.Ref()
		_, isAutoscaled := autoscaled[ref]
		// The base's shape counts too, since a verdict that it had and the head has lost is an error.
		shape := fmt.Sprint(shapeOf(subject.Desired), shapeOf(before[ref]), isAutoscaled)
		switch {
		case fromCRDFolder[ref] || subject.Entangled() || sandbox.Aggregated(subject.Installed):
			subjects = append(subjects, subject)
		case unchanged[ref]:
			spared.Unchanged++
		case tried[shape] && !namesMatter && len(s.givenEdits(ref)) == 0:
			spared.Alike++
		default:
			subjects, tried[shape] = append(subjects, subject), true
		}
	}
	slices.SortFunc(subjects, func(a, b *trial.Subject) int { return a.Ref().Compare(b.Ref()) })
	return subjects, spared, nil
}

// smallestCRDsFirst lets the cheapest stand for the others: a write of a large CRD takes the server a second.
func smallestCRDsFirst(subjects []*trial.Subject) []*trial.Subject {
	sizes := map[*trial.Subject]int{}
	for _, subject := range subjects {
		if subject.Ref().GroupKind == object.CRDKind {
			text, _ := subject.Desired.MarshalJSON() // It came from JSON.
			sizes[subject] = len(text)
		}
	}
	return slices.SortedStableFunc(slices.Values(subjects), func(a, b *trial.Subject) int { return sizes[a] - sizes[b] })
}

// bothRenders returns what the base and the revision render without a cluster; nothing if there is no base, or it does not render.
func (s *Series) bothRenders(ctx context.Context) (before, now object.Set, err error) {
	if s.Base == nil {
		return nil, nil, nil
	}
	// Nearly every object has the chart's version in a label, which no verdict depends on.
	in, headIn := s.Base.input(), s.Revision.input()
	in.Version = cmp.Or(headIn.Version, s.Revision.Chart.Version)
	before, baseErr := s.renderWithCRDs(ctx, in)
	crdsNow, headErr := headIn.CRDs()
	if baseErr != nil || headErr != nil {
		return nil, nil, s.Sandbox.ClusterErr()
	}
	return before, object.SetOf(slices.Concat(crdsNow, s.release.offline.All())), nil
}

// renderWithCRDs adds those in crds/ to what the templates render.
func (s Site) renderWithCRDs(ctx context.Context, in render.Input) (object.Set, error) {
	output, err := s.Render(ctx, in)
	if err != nil {
		return nil, err
	}
	crds, err := in.CRDs()
	return object.SetOf(slices.Concat(crds, output.All())), err
}

// goesByName reports whether an ignore rule or an admission policy may single an object out.
func (s *Series) goesByName() bool {
	r := s.Revision
	return len(r.Flux.Ignore)+len(r.Argo.IgnoreDifferences) > 0 || r.Kustomization != nil && len(r.Kustomization.Ignore) > 0 ||
		s.HasPrerequisites || !s.Sandbox.Access.Disposable ||
		slices.ContainsFunc(s.fresh.Manifests, func(m object.Manifest) bool { return sandbox.IsPolicy(m.Ref()) })
}

// shapeOf spells an object without its own name, a CRD's spec, or the contents of a ConfigMap's or a Secret's keys.
func shapeOf(obj *unstructured.Unstructured) string {
	if obj == nil {
		return ""
	}
	shape := &unstructured.Unstructured{Object: maps.Clone(obj.Object)}
	if object.RefOf(obj).GroupKind == object.CRDKind {
		delete(shape.Object, "spec") // No edit touches it.
	}
	shape = shape.DeepCopy()
	if object.RefOf(obj).GroupKind == object.ConfigMapKind || object.RefOf(obj).GroupKind == object.SecretKind {
		for _, field := range []string{"data", "stringData", "binaryData"} {
			data := object.Map(shape.Object, field)
			for key, value := range data {
				data[key] = value == ""
			}
		}
	}
	text, _ := shape.MarshalJSON() // It came from JSON.
	return strings.ReplaceAll(string(text), strconv.Quote(obj.GetName()), `"\u0000"`)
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
