package experiment

import (
	"context"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/edit"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/trial"
)

// Drift edits each object that is in sync, as autoscalers, controllers and people do, and leaves it as it was installed.
func (s *Series) Drift(ctx context.Context) (*record.Drift, error) {
	scalings, err := s.tryAutoscalers(ctx)
	if err != nil {
		return nil, err
	}
	finalizers, err := s.tryFinalizers(ctx)
	if err != nil {
		return nil, err
	}
	subjects, spared, err := s.worthTrying(ctx)
	if err != nil {
		return nil, err
	}
	trials, err := s.planTrials(ctx, subjects)
	if err != nil {
		return nil, err
	}
	if err := trial.Run(ctx, trials, s.OnlyTrials == nil); err != nil {
		return nil, err
	}
	drift := &record.Drift{Scalings: scalings, Finalizers: finalizers, Spared: spared}
	for _, t := range trials {
		drift.Trials = append(drift.Trials, s.recordOf(t))
	}
	// The config's edits are for whichever chart has the object; a file's are for this one.
	for _, e := range s.Edits {
		if !slices.ContainsFunc(s.fresh.Manifests, func(m object.Manifest) bool { return m.Ref().String() == e.Object }) {
			drift.Unmatched = append(drift.Unmatched, e)
		}
	}
	drift.NotReady, err = s.release.attempt(ctx, func() error { return s.Sandbox.AwaitReady(ctx, object.Objects(s.fresh.Manifests)) })
	return drift, err
}

func (s *Series) givenEdits(ref object.Ref) []edit.Edit {
	return slices.DeleteFunc(slices.Concat(s.Edits, s.ExtraEdits), func(e edit.Edit) bool { return e.Object != ref.String() })
}

func hasEdit(edits []edit.Edit, id string) bool {
	return slices.ContainsFunc(edits, func(e edit.Edit) bool { return e.ID == id })
}

func (s *Series) fromCRDFolder() map[object.Ref]bool {
	found := map[object.Ref]bool{}
	for _, manifest := range s.fresh.Manifests {
		found[manifest.Ref()] = manifest.FromCRDFolder()
	}
	return found
}

func (s *Series) planTrials(ctx context.Context, subjects []*trial.Subject) ([]*trial.Trial, error) {
	fromCRDFolder := s.fromCRDFolder()
	var trials []*trial.Trial
	schemas := schemaCache{}
	for _, subject := range subjects {
		edits := s.givenEdits(subject.Ref())
		if len(s.Edits) == 0 && !fromCRDFolder[subject.Ref()] {
			usual, err := s.catalogueFor(ctx, subject, schemas)
			if err != nil {
				return nil, err
			}
			edits = append(edits, slices.DeleteFunc(usual, func(e edit.Edit) bool { return hasEdit(edits, e.ID) })...)
		}
		for _, e := range edits {
			if s.OnlyTrials == nil || s.OnlyTrials(subject.Ref(), e.ID) {
				trials = append(trials, &trial.Trial{Subject: subject, Edit: e})
			}
		}
	}
	return trials, nil
}

type schemaCache map[schema.GroupVersionKind]*apiextensionsv1.JSONSchemaProps

func (s *Series) catalogueFor(ctx context.Context, subject *trial.Subject, schemas schemaCache) ([]edit.Edit, error) {
	kind := subject.Installed.GroupVersionKind()
	if _, cached := schemas[kind]; !cached {
		crd, err := s.Sandbox.Definition(ctx, kind.GroupKind())
		if err != nil {
			return nil, err
		}
		schemas[kind] = schemaOf(crd, kind.Version)
	}
	edits := edit.For(edit.Subject{Live: subject.Installed, Desired: subject.Desired, Schema: schemas[kind], Custom: sandbox.Custom(kind.GroupKind())})
	if sandbox.Aggregated(subject.Installed) {
		// The control plane would undo these before the reconciler could.
		edits = slices.DeleteFunc(edits, func(e edit.Edit) bool { return len(e.Patch) > 0 && strings.HasPrefix(e.Patch[0].Path, "/rules") })
	}
	return edits, nil
}

func schemaOf(crd *apiextensionsv1.CustomResourceDefinition, version string) *apiextensionsv1.JSONSchemaProps {
	if crd == nil {
		return nil
	}
	for _, served := range crd.Spec.Versions {
		if served.Name == version && served.Schema != nil {
			return served.Schema.OpenAPIV3Schema
		}
	}
	return nil
}

func (s *Series) recordOf(t *trial.Trial) record.Trial {
	ref := t.Subject.Ref()
	recorded := record.Trial{Ref: ref, Edit: t.Edit, Given: hasEdit(s.givenEdits(ref), t.Edit.ID), Refused: t.Refused}
	if t.Refused != "" {
		return recorded
	}
	recorded.Verdict, recorded.Reason, recorded.KnownIssue, recorded.Remedy = t.Verdict, t.Reason, t.Last.KnownIssue, t.Remedy
	recorded.Edited = t.Shown
	recorded.Command = t.Edit.Kubectl(t.Subject.Installed, s.Sandbox.Secrets.Scrub)
	recorded.LookedUp = s.Sandbox.LookedUp(ref)
	return recorded
}
