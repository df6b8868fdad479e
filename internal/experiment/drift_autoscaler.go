package experiment

import (
	"context"
	"errors"
	"strconv"

	"github.com/driftgate/driftgate/internal/edit"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/trial"
)

func (s *Series) tryAutoscalers(ctx context.Context) ([]record.Scaling, error) {
	var scalings []record.Scaling
	autoscalers := object.Autoscalers(s.fresh.Manifests)
	for _, subject := range s.subjects {
		autoscaler, found := autoscalers[subject.Ref()]
		if !found {
			continue
		}
		scaling, err := s.tryAutoscaler(ctx, subject, autoscaler)
		_, cannotScale := errors.AsType[*trial.RefusedError](err)
		switch {
		case err == nil:
			scalings = append(scalings, scaling)
		case !cannotScale:
			return nil, err
		}
		if err := subject.Restore(ctx); err != nil {
			return nil, err
		}
	}
	return scalings, nil
}

func (s *Series) tryAutoscaler(ctx context.Context, subject *trial.Subject, autoscaler object.Autoscaler) (record.Scaling, error) {
	scaling := record.Scaling{Ref: subject.Ref(), Autoscaler: autoscaler.Ref}
	scaling.From, _ = object.Replicas(subject.Installed)
	_, scaling.Stated = object.Replicas(subject.Desired)
	scaling.To = autoscaler.Next(scaling.From)

	scale := edit.Edit{
		Manager: "kube-controller-manager",
		Patch:   []edit.Operation{{Op: "add", Path: "/spec/replicas", Value: strconv.AppendInt(nil, scaling.To, 10)}},
	}
	if !s.Sandbox.IsStub(subject.Ref().GroupKind) {
		scale.Subresource = "scale"
	}
	outcome, err := subject.Try(ctx, scale, false)
	if err != nil {
		return scaling, err
	}
	scaling.Reason = outcome.Reason
	scaling.ByUpgrade = outcome.Verdict != result.Stuck && hasReplicas(subject, scaling.To)
	if scaling.ByUpgrade {
		if err := subject.Resend(ctx); err != nil {
			scaling.Reason = s.Sandbox.Reason(subject.Ref(), err)
		}
	}
	scaling.ScaledBack = !hasReplicas(subject, scaling.To)
	return scaling, s.Sandbox.ClusterErr()
}

func hasReplicas(subject *trial.Subject, wanted int64) bool {
	if subject.Live == nil {
		return false
	}
	replicas, _ := object.Replicas(subject.Live)
	return replicas == wanted
}
