package e2e

import (
	"errors"
	"testing"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/trial"
)

// driftChartWithLookup also has a Secret that the chart reads back, so that an upgrade builds on an edit to it.
func driftChartWithLookup(t *testing.T) workspace {
	t.Helper()
	return fixture(t, "drift").write("chart/templates/lookup.yaml", fixture(t, "looked-up-password").read("chart/templates/secret.yaml"))
}

func TestAShortTrialAgreesWithAWholeUpgrade(t *testing.T) {
	for _, spec := range []string{"helm3", "helm4"} {
		t.Run(spec, func(t *testing.T) {
			s := install(t, driftChartWithLookup(t).path("chart"), spec)
			trials := catalogueTrials(t, s.Sandbox, s.Reconciler, s.Fresh.Manifests)
			must(t, trial.Run(t.Context(), trials, false))
			short := verdicts{}
			for _, tr := range trials {
				if tr.Refused == "" {
					short[trialName(tr.Edit)] = tr.Verdict
				}
			}
			wantEqual(t, "the edit that lookup keeps", short["secret-change on Secret/app"], result.Survived)
			wantEqual(t, "short verdicts", short, wholeVerdicts(t, s.Sandbox, trials, func() error {
				return s.Reconciler.Upgrade(t.Context(), render.Input{Release: s.Release})
			}))
		})
	}
}

// wholeVerdicts makes each edit, upgrades the whole release, and judges by the plain meaning of the verdicts.
func wholeVerdicts(t *testing.T, box *sandbox.Sandbox, trials []*trial.Trial, upgrade func() error) verdicts {
	t.Helper()
	found := verdicts{}
	for _, tr := range trials {
		err := tr.Subject.Make(t.Context(), tr.Edit)
		if _, refused := errors.AsType[*trial.RefusedError](err); refused {
			continue
		}
		must(t, err)
		found[trialName(tr.Edit)] = wholeVerdict(t, box, tr.Subject, upgrade)
		must(t, tr.Subject.Restore(t.Context()))
	}
	return found
}

func wholeVerdict(t *testing.T, box *sandbox.Sandbox, s *trial.Subject, upgrade func() error) result.Verdict {
	t.Helper()
	var failure error
	for range 3 {
		before := s.Live
		failure = upgrade()
		var err error
		s.Live, err = box.Get(t.Context(), s.Desired)
		must(t, err)
		if failure == nil || len(object.Diff(before, s.Live)) == 0 {
			break
		}
	}
	left := object.Diff(s.Installed, s.Live).Unordered().Where(func(c object.Change) bool { return !object.Allocated(s.Desired, c) })
	switch {
	case failure != nil:
		return result.Stuck
	case len(left) > 0:
		return result.Survived
	}
	return result.Converged
}
