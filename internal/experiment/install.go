package experiment

import (
	"context"
	"slices"
	"sync"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/trial"
)

// Install installs the revision, and lets the reconciler look at each object before anybody has edited it.
func (s *Series) Install(ctx context.Context) (*record.Install, error) {
	if s.Revision.Empty() {
		return &record.Install{}, nil
	}
	earlier, err := s.madeByBase(ctx)
	if err != nil {
		return nil, err
	}
	s.Revision.earlier = s.Revision.withoutNeighbours(earlier)
	installed, failure, err := s.install(ctx, s.Revision)
	if err != nil {
		return nil, err
	}
	s.release, s.fresh = installed, installed.state
	install := &record.Install{State: s.fresh, Failure: failure, Offline: installed.offline.Manifests, Hooks: installed.offline.Hooks}
	install.Earlier, install.APIVersions = s.Revision.earlier, slices.Concat(s.Sandbox.APIVersions, s.Revision.Argo.APIVersions)
	install.SharedNamespaces = s.Revision.SharedNamespaces
	for _, neighbour := range s.Revision.Neighbours {
		install.Neighbours = append(install.Neighbours, neighbour.Ref)
	}
	install.Around, err = s.around(ctx, install)
	if err != nil {
		return nil, err
	}
	for _, manifest := range install.All() {
		kind := manifest.Ref().GroupKind
		if s.Sandbox.IsStub(kind) && !slices.Contains(install.Stubs, kind) {
			install.Stubs = append(install.Stubs, kind)
		}
	}
	if failure != nil {
		return install, nil
	}
	subjects, err := installed.subjects()
	if err != nil {
		return nil, err
	}
	install.Controls, err = control(ctx, subjects, object.Autoscalers(s.fresh.Manifests))
	if err != nil {
		return nil, err
	}
	s.subjects = slices.DeleteFunc(subjects, func(subject *trial.Subject) bool { return !install.Controls[subject.Ref()].InSync() })
	install.Unaffected, err = s.unaffected(ctx)
	return install, err
}

// subjects returns the live objects, in order, ready for trials.
func (r *release) subjects() ([]*trial.Subject, error) {
	var subjects []*trial.Subject
	for _, ref := range object.Sorted(r.state.Live) {
		subject, err := trial.NewSubject(r.Sandbox, r.reconciler, r.state.Rendered[ref], r.state.Live[ref])
		if err != nil {
			return nil, err
		}
		subjects = append(subjects, subject)
	}
	return subjects, nil
}

func control(ctx context.Context, subjects []*trial.Subject, autoscalers map[object.Ref]object.Autoscaler) (map[object.Ref]record.Control, error) {
	controls := map[object.Ref]record.Control{}
	var mu sync.Mutex
	err := sandbox.Each(subjects, func(subject *trial.Subject) error {
		outcome, err := subject.Control(ctx)
		_, autoscaled := autoscalers[subject.Ref()]
		mu.Lock()
		defer mu.Unlock()
		controls[subject.Ref()] = record.Control{
			Verdict: outcome.Verdict, Reason: outcome.Reason, Seen: outcome.Last.Seen,
			Autoscaled: autoscaled, Aggregated: sandbox.Aggregated(subject.Installed),
		}
		return err
	})
	return controls, err
}
