package gitops

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"

	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/unit"
)

const driftOffNote = "Drift detection is off, as it is by default, so Flux leaves a manual edit until the next upgrade. " +
	"With `spec.driftDetection.mode: enabled` it would put back the chart's own fields at every interval; with `warn` it would report them."

func (c *cluster) helmRelease(o object) release {
	r := release{object: o, names: c.names(o, o.name)}
	if err := c.resolveHelmRelease(&r); err != nil {
		r.err = o.orUnknown(err)
	}
	if o.owner != nil {
		r.inputs = append(r.inputs, o.owner.variableSources...)
	}
	return r
}

func (c *cluster) resolveHelmRelease(r *release) error {
	hr, err := decode[*helmv2.HelmRelease](r.object)
	switch {
	case err != nil:
		return err
	case hr.Name == "":
		return errors.New("it has no metadata.name")
	}
	// One that is skipped is still resolved as far as it goes, to learn what it reads.
	err = cmp.Or(c.checkAPIVersion(r, hr.GroupVersionKind()), c.resolveInstall(r, hr))
	if hr.Spec.Suspend {
		return unsupportedf("it is suspended, so Flux does nothing with it")
	}
	return err
}

func (c *cluster) resolveInstall(r *release, hr *helmv2.HelmRelease) error {
	hr.Namespace = r.effectiveNamespace()
	r.Unknown = slices.Clone(r.unknown)
	flags := c.flagsOf("helm-controller")
	r.Release = unit.Release{Name: shorten(hr.GetReleaseName()), Namespace: hr.GetReleaseNamespace(), Flux: fluxSettings(hr, flags)}
	r.destination = kubeConfigName(hr.Spec.KubeConfig)
	r.resources = append(r.resources, Resource{
		ID: r.key(), Name: "the cluster or the service account of " + r.String(), File: r.file,
		Digest: digest([]byte(r.destination + "\x00" + hr.Spec.ServiceAccountName)), Intrinsic: true,
	})
	source, err := c.resolveChart(r, hr)
	if len(r.unknown) > 0 && hasPlaceholder(r.Remote.Name+r.Remote.Version) {
		err = r.lacksVariables("its chart")
	}
	c.charts[r.LocalChart] = true
	valuesErr := c.resolveValues(r, hr)
	if err != nil {
		return err
	}
	r.Bump = unit.BumpNeedless
	if r.LocalChart != "" && !source.TracksRevisions() {
		r.Bump = unit.BumpAdvised
	}
	r.Reconciler, err = fluxSpec(hr, source, flags)
	if err != nil {
		return err
	}
	if !hr.GetDriftDetection().MustDetectChanges() {
		r.notes = append(r.notes, driftOffNote)
	}
	return valuesErr
}

// kubeConfigName is empty for the cluster that Flux runs in.
func kubeConfigName(kubeConfig *meta.KubeConfigReference) string {
	switch {
	case kubeConfig == nil:
	case kubeConfig.SecretRef != nil:
		return kubeConfig.SecretRef.Name
	case kubeConfig.ConfigMapRef != nil:
		return kubeConfig.ConfigMapRef.Name
	}
	return ""
}

// shorten fits a release name into Helm's limit as helm-controller does.
func shorten(name string) string {
	const limit, digits = unit.MaxReleaseName, 12
	if len(name) <= limit {
		return name
	}
	return fmt.Sprintf("%s-%.*x", name[:limit-digits-1], digits/2, sha256.Sum256([]byte(name)))
}

func fluxSettings(hr *helmv2.HelmRelease, flags string) unit.FluxSettings {
	s := unit.FluxSettings{
		Name: hr.Name, Namespace: hr.Namespace, StorageNamespace: hr.GetStorageNamespace(),
		Ignore: hr.GetDriftDetection().Ignore, PostRenderers: hr.Spec.PostRenderers, CommonMetadata: hr.Spec.CommonMetadata,
		Install: hr.GetInstall(), Upgrade: hr.GetUpgrade(), Rollback: hr.GetRollback(), Uninstall: hr.GetUninstall(),
		PostRenderStrategy: hr.Spec.PostRenderStrategy,
	}
	if strings.Contains(flags, helm3DefaultsGate) {
		s.Install.ServerSideApply = cmp.Or(s.Install.ServerSideApply, new(false))
		s.PostRenderStrategy = cmp.Or(s.PostRenderStrategy, helmv2.PostRenderStrategyNoHooks)
	}
	// How long Flux waits and how often it retries does not change what it installs.
	s.Install.Timeout, s.Install.Strategy, s.Install.Remediation = nil, nil, nil
	s.Upgrade.Timeout, s.Upgrade.Strategy, s.Upgrade.Remediation = nil, nil, nil
	s.Rollback.Timeout, s.Uninstall.Timeout = nil, nil
	return s
}

var overrideManagerFlag = regexp.MustCompile(`--override-manager(?:=|",")([\w.:/-]+)`)

const (
	helm3DefaultsGate  = "UseHelm3Defaults=true"
	digestTrackingGate = "DisableChartDigestTracking=true"
)

func fluxSpec(hr *helmv2.HelmRelease, source spec.Source, flags string) (string, error) {
	var options []string
	if mode := hr.GetDriftDetection().GetMode(); mode != helmv2.DriftDetectionEnabled {
		if mode != helmv2.DriftDetectionWarn && mode != helmv2.DriftDetectionDisabled {
			return "", fmt.Errorf("spec.driftDetection.mode is %q: use enabled, warn or disabled", mode)
		}
		options = append(options, "mode="+string(mode))
	}
	if source == spec.SourceOCI && strings.Contains(flags, digestTrackingGate) {
		source = spec.SourceHelm
	}
	options = append(options, "source="+string(source))
	if neverServerSide(fluxSettings(hr, flags)) {
		options = append(options, "server-side=false")
	}
	if hr.GetUpgrade().Force {
		options = append(options, "force")
	}
	return string(spec.Flux) + ":" + strings.Join(append(options, overrideManagers(flags)...), ","), nil
}

// overrideManagers are the options of a SPEC for a controller's --override-manager flags.
func overrideManagers(flags string) []string {
	var options []string
	for _, match := range overrideManagerFlag.FindAllStringSubmatch(flags, -1) {
		option := "override-manager=" + match[1]
		if !slices.Contains(options, option) {
			options = append(options, option)
		}
	}
	return options
}

// neverServerSide is false for an upgrade left at auto, which keeps to the method of the release that it finds.
func neverServerSide(s unit.FluxSettings) bool {
	return s.Install.ServerSideApply != nil && !*s.Install.ServerSideApply &&
		s.Upgrade.ServerSideApply == helmv2.ServerSideApplyDisabled && s.Rollback.ServerSideApply != helmv2.ServerSideApplyEnabled
}
