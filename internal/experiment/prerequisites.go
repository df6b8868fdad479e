package experiment

import (
	"cmp"
	"context"
	"fmt"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/reconcile/tools"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/unit"
)

// InstallPrerequisites installs what a target needs first. It stays until the sandbox is cleared.
// Manifests without a namespace go in this one.
func (s Site) InstallPrerequisites(ctx context.Context, prerequisites []unit.Prerequisite, namespace string) error {
	for _, prerequisite := range prerequisites {
		if err := s.installPrerequisite(ctx, prerequisite, namespace); err != nil {
			return fmt.Errorf("the prerequisite %s cannot be installed: %s", prerequisite.Name, s.Sandbox.Shorten(err.Error()))
		}
		s.Sandbox.Pin()
	}
	return nil
}

func (s Site) installPrerequisite(ctx context.Context, prerequisite unit.Prerequisite, namespace string) error {
	if prerequisite.Release == nil {
		manifests, err := object.Parse(prerequisite.Manifest, prerequisite.Name)
		if err != nil {
			return err
		}
		return s.Sandbox.Apply(ctx, manifests, namespace)
	}
	loaded, err := render.Load(*prerequisite.Release)
	if err != nil {
		return err
	}
	s.LearnSecrets(loaded)
	// Helm 3 takes the most charts, but a HelmRelease has settings of its own.
	under, err := spec.Parse(cmp.Or(loaded.Reconciler, string(spec.Helm3)))
	if err != nil {
		return err
	}
	reconciler, err := tools.New(s.Sandbox, under)
	if err != nil {
		return err
	}
	in := render.Input{Release: loaded}
	if _, err := s.prepare(ctx, reconciler, in, beforeInstall); err != nil {
		return err
	}
	if err := reconciler.Install(ctx, in); err != nil {
		return err
	}
	sandbox.AwaitPolicies(reconciler.Manifests())
	return s.Sandbox.AwaitReady(ctx, object.Objects(reconciler.Manifests()))
}
