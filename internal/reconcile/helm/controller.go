package helm

import (
	"bytes"
	"cmp"
	"context"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v4/pkg/action"

	"github.com/driftgate/driftgate/internal/source/render"
)

// Controller is how helm-controller drives Helm 4. It also follows the release's FluxSettings.
type Controller struct {
	Manager    string
	PostRender func(in render.Input, manifests []byte) ([]byte, error)
	// ApplyCRDs sends crds/ before an install or an upgrade, by that action's method.
	ApplyCRDs func(ctx context.Context, in render.Input, policy helmv2.CRDsPolicy, serverSide bool) error
}

type postRenderer func([]byte) ([]byte, error)

func (p postRenderer) Run(manifests *bytes.Buffer) (*bytes.Buffer, error) {
	changed, err := p(manifests.Bytes())
	return bytes.NewBuffer(changed), err
}

func (c *Controller) postRenderer(in render.Input) (postRenderer, action.PostRenderStrategy) {
	strategy := cmp.Or(action.PostRenderStrategy(in.Flux.PostRenderStrategy), action.PostRenderStrategyCombined)
	return func(manifests []byte) ([]byte, error) { return c.PostRender(in, manifests) }, strategy
}

func (c *Controller) setInstall(install *action.Install, in render.Input) {
	settings := in.Flux.Install
	install.PostRenderer, install.PostRenderStrategy = c.postRenderer(in)
	install.SkipCRDs = true
	install.TakeOwnership, install.DisableHooks = !settings.DisableTakeOwnership, settings.DisableHooks
	install.SkipSchemaValidation = settings.DisableSchemaValidation
}

func (c *Controller) setUpgrade(upgrade *action.Upgrade, in render.Input) {
	settings := in.Flux.Upgrade
	upgrade.PostRenderer, upgrade.PostRenderStrategy = c.postRenderer(in)
	upgrade.TakeOwnership, upgrade.DisableHooks = !settings.DisableTakeOwnership, settings.DisableHooks
	upgrade.ResetValues, upgrade.ReuseValues = !settings.PreserveValues, settings.PreserveValues
	upgrade.SkipSchemaValidation, upgrade.CleanupOnFail = settings.DisableSchemaValidation, settings.CleanupOnFail
}
