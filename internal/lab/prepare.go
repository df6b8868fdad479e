package lab

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/unit"
)

// A stand-in CRD can switch on templates that need further ones, but not for long.
const standInRounds = 3

// Prepare gives the cluster what a release takes for granted: namespaces, and CRDs that nobody supplied.
// A chart that does not render gets only its namespace; the install then says what is wrong.
// afresh is false before an upgrade.
func (s *Session) Prepare(ctx context.Context, in render.Input, under spec.Spec, afresh bool) error {
	s.Sandbox.Secrets.Add(in.Secrets...)
	if values, err := in.Values(); err == nil {
		s.Sandbox.Secrets.LearnValues(values)
	}
	crds, _ := in.CRDs()
	var output render.Output
	for range standInRounds {
		output, _ = s.Render(ctx, in)
		made, err := s.Sandbox.SupplyCRDs(ctx, slices.Concat(crds, output.All()))
		if err != nil {
			return err
		}
		if !made {
			break
		}
	}
	s.noteSources(output.All())
	if in.Release == s.Release {
		s.HasHooks = len(output.Hooks) > 0
		s.noteSimulation(output)
		s.noteWaivers(output.All())
	}

	r, err := s.NewReconciler(under)
	if err != nil {
		return err
	}
	further := append([]string{in.Namespace}, r.Namespaces(in, output)...)
	if err := s.ownNamespace(ctx, in, output, r, afresh); err != nil {
		return err
	}
	if err := s.Sandbox.Prepare(ctx, slices.Concat(crds, output.All()), further...); err != nil {
		return err
	}
	return s.Sandbox.AwaitServiceAccounts(ctx, output.All())
}

// ownNamespace makes the release's namespace if the chart renders it too. Helm needs it there
// beforehand, and adopts it only with its own marks, which is how such charts get installed.
func (s *Session) ownNamespace(ctx context.Context, in render.Input, output render.Output, r reconcile.Reconciler, afresh bool) error {
	for _, manifest := range output.Manifests {
		if manifest.Ref() == (object.Ref{GroupKind: object.NamespaceKind, Name: in.Namespace}) {
			if afresh && len(s.Target.Prerequisites) == 0 {
				// The other version may not render it, and so have been given a plain one.
				if err := s.Sandbox.DropNamespace(ctx, in.Namespace); err != nil {
					return err
				}
			}
			namespace := manifest.DeepCopy()
			r.Adopt(in, namespace)
			return s.Sandbox.EnsureNamespace(ctx, namespace, false)
		}
	}
	return nil
}

// noteSimulation says which parts of the release did not really run.
func (s *Session) noteSimulation(output render.Output) {
	var standIns []string
	for _, manifest := range output.All() {
		if kind := manifest.Ref().GroupKind; s.Sandbox.IsStub(kind) && !slices.Contains(standIns, kind.Kind) {
			standIns = append(standIns, kind.Kind)
		}
	}
	if slices.Sort(standIns); len(standIns) > 0 {
		s.Note("No CRD was supplied for " + strings.Join(standIns, ", ") + ", so verdicts on them are approximate; --crds supplies one.")
	}
	if s.Sandbox.RealPods() {
		return
	}
	has := func(manifests []object.Manifest, kinds ...string) bool {
		return slices.ContainsFunc(manifests, func(m object.Manifest) bool { return slices.Contains(kinds, m.GetKind()) })
	}
	if has(output.Hooks, "Job", "Pod") {
		s.Note("Hook Jobs and Pods were marked finished without running.")
	}
	if has(output.All(), "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration") {
		s.Note("The chart's admission webhooks were never called.")
	}
	if has(output.All(), "APIService") {
		s.Note("The chart's aggregated API was never called.")
	}
}

// InstallPrerequisites installs what the target needs first. It stays for the whole sandbox.
func (s *Session) InstallPrerequisites(ctx context.Context) error {
	for _, prerequisite := range s.Target.Prerequisites {
		if err := s.installPrerequisite(ctx, prerequisite); err != nil {
			return fmt.Errorf("the prerequisite %s cannot be installed: %s", prerequisite.Name, s.Sandbox.Shorten(err.Error()))
		}
		s.Sandbox.Pin()
	}
	return nil
}

func (s *Session) installPrerequisite(ctx context.Context, prerequisite unit.Prerequisite) error {
	if prerequisite.Release == nil {
		manifests, err := object.Parse(prerequisite.Manifest, prerequisite.Name)
		if err != nil {
			return err
		}
		return s.Sandbox.Apply(ctx, manifests, s.Release.Namespace)
	}
	release, err := render.Load(*prerequisite.Release)
	if err != nil {
		return err
	}
	// Helm 3 takes the most charts, but a HelmRelease has settings of its own.
	under, err := spec.Parse(cmp.Or(release.Reconciler, string(spec.Helm3)))
	if err != nil {
		return err
	}
	r, err := s.NewReconciler(under)
	if err != nil {
		return err
	}
	in := render.Input{Release: release}
	if err := s.Prepare(ctx, in, under, true); err != nil {
		return err
	}
	if err := r.Install(ctx, in); err != nil {
		return err
	}
	sandbox.AwaitPolicies(r.Manifests())
	return s.Sandbox.AwaitReady(ctx, object.Objects(r.Manifests()))
}

// WithRevision returns a chart version as Flux rewrites it for a commit or a digest.
func WithRevision(version string) string { return withoutBuild(version) + headRevision }

func withoutBuild(version string) string {
	version, _, _ = strings.Cut(version, "+")
	return version
}
