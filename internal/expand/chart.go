package expand

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"

	"github.com/driftgate/driftgate/internal/cluster/embedded"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/source/sensitive"
	"github.com/driftgate/driftgate/internal/unit"
)

func renderChart(ctx context.Context, release unit.Release) (string, error) {
	loaded, err := render.Load(release)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return "", fmt.Errorf("the chart's copy is %w: %w", unit.ErrUnavailable, err)
	}
	if err != nil {
		return "", unit.Invalid(err)
	}
	text, err := helmTemplate(ctx, render.Input{Release: loaded})
	if ctx.Err() != nil {
		return "", unavailable(context.Cause(ctx))
	}
	if err != nil {
		// Learning takes up to three more renders, so only an error pays for it.
		var secrets object.Secrets
		sensitive.Learn(&secrets, loaded)
		return "", unit.Invalidf("%s", secrets.Scrub(err.Error()))
	}
	return text, nil
}

func helmTemplate(ctx context.Context, in render.Input) (string, error) {
	kubeVersion, err := common.ParseKubeVersion(cmp.Or(in.Argo.KubeVersion, embedded.Version))
	if err != nil {
		return "", err
	}
	chart, err := in.Chart()
	if err != nil {
		return "", err
	}
	values, err := in.Values()
	if err != nil {
		return "", err
	}
	config := action.NewConfiguration()
	config.CustomTemplateFuncs = in.TemplateFuncs()
	install := action.NewInstall(config)
	install.DryRunStrategy, install.Replace = action.DryRunClient, true
	install.IncludeCRDs = !in.Argo.SkipCRDs
	install.ReleaseName, install.Namespace = in.Name, in.Namespace
	install.KubeVersion, install.APIVersions = kubeVersion, in.Argo.APIVersions
	install.SkipSchemaValidation = in.Argo.SkipSchemaValidation || in.Flux.Install.DisableSchemaValidation
	rendered, err := install.RunWithContext(ctx, chart, values)
	if err != nil {
		return "", err
	}
	return rendered.(*releasev1.Release).Manifest, nil
}
