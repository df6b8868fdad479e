package helm

import (
	"context"
	"errors"
	"io"
	"time"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/kube"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage"
	"helm.sh/helm/v3/pkg/storage/driver"
	"k8s.io/cli-runtime/pkg/resource"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/driftgate/driftgate/internal/reconcile"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/source/render"
)

// Only Helm's own main sets this; without it, objects would belong to the binary's file name.
func init() { kube.ManagedFieldsManager = Manager }

type v3 struct{ sandbox *sandbox.Sandbox }

type v3Client struct {
	*kube.Client
	waiter waiter[kube.ResourceList]
}

// Build never validates on the client: that stands down before any server that can validate, but only after downloading its schema.
func (c v3Client) Build(reader io.Reader, _ bool) (kube.ResourceList, error) {
	return c.Client.Build(reader, false)
}

func (c v3Client) Wait(r kube.ResourceList, limit time.Duration) error {
	return c.waiter.Wait(r, limit)
}

func (c v3Client) WatchUntilReady(r kube.ResourceList, limit time.Duration) error {
	return c.waiter.WatchUntilReady(r, limit)
}

func (c v3Client) WaitForDelete(r kube.ResourceList, limit time.Duration) error {
	return c.waiter.WaitForDelete(r, limit)
}

func (h v3) client() *kube.Client { return kube.New(h.sandbox.Getter(h.sandbox.Config(Manager))) }

func (h v3) configure(ctx context.Context, in render.Input) (*action.Configuration, error) {
	core, err := corev1.NewForConfig(h.sandbox.Config(Manager))
	if err != nil {
		return nil, err
	}
	client := h.client()
	client.Namespace = in.Namespace
	config := &action.Configuration{
		RESTClientGetter: h.sandbox.Getter(h.sandbox.LookupConfig()),
		KubeClient:       v3Client{client, waiter[kube.ResourceList]{ctx: ctx, sandbox: h.sandbox}},
		Releases:         storage.Init(v3Storage{driver.NewSecrets(core.Secrets(in.Namespace))}),
		Log:              func(string, ...any) {},
	}
	return config, nil
}

func (h v3) load(ctx context.Context, in render.Input) (*action.Configuration, *chart.Chart, map[string]any, error) {
	if err := in.RefuseLargeFiles(); err != nil {
		return nil, nil, nil, err
	}
	useV3Funcs(in)
	var files []*loader.BufferedFile
	for _, file := range in.Files {
		files = append(files, &loader.BufferedFile{Name: file.Name, Data: file.Data})
	}
	loaded, err := loader.LoadFiles(files)
	if err != nil {
		return nil, nil, nil, err
	}
	if in.Version != "" {
		loaded.Metadata.Version = in.Version
	}
	values, err := in.ValuesForHelm3()
	if err != nil {
		return nil, nil, nil, err
	}
	config, err := h.configure(ctx, in)
	return config, loaded, values, err
}

func v3Revision(rendered *release.Release, err error) (revision, error) {
	if rendered == nil {
		return revision{}, err
	}
	return revision{number: rendered.Version, manifest: rendered.Manifest}, err
}

func (h v3) install(ctx context.Context, in render.Input, _ Options) (revision, error) {
	config, loaded, values, err := h.load(ctx, in)
	if err != nil {
		return revision{}, err
	}
	install := action.NewInstall(config)
	install.ReleaseName, install.Namespace, install.Timeout = in.Name, in.Namespace, timeout
	return v3Revision(install.RunWithContext(ctx, loaded, values))
}

func (h v3) upgrade(ctx context.Context, in render.Input, o Options, dryRun bool) (revision, error) {
	config, loaded, values, err := h.load(ctx, in)
	if err != nil {
		return revision{}, err
	}
	upgrade := action.NewUpgrade(config)
	upgrade.Namespace, upgrade.Timeout, upgrade.MaxHistory = in.Namespace, timeout, maxHistory
	upgrade.Force, upgrade.ResetValues, upgrade.ReuseValues = o.Replace, !o.ReuseValues, o.ReuseValues
	if dryRun {
		upgrade.DryRunOption = "server"
	}
	rendered, err := upgrade.RunWithContext(ctx, in.Name, loaded, values)
	if errors.Is(err, driver.ErrNoDeployedReleases) {
		err = errNoRelease
	}
	return v3Revision(rendered, err)
}

func (h v3) rollback(ctx context.Context, in render.Input, o Options, to revision) error {
	config, err := h.configure(ctx, in)
	if err != nil {
		return err
	}
	rollback := action.NewRollback(config)
	rollback.Version, rollback.Timeout, rollback.Force = to.number, timeout, o.Replace
	return rollback.Run(in.Name)
}

func (h v3) uninstall(ctx context.Context, in render.Input, _ Options, ownNamespace bool) error {
	config, err := h.configure(ctx, in)
	if err != nil {
		return err
	}
	uninstall := action.NewUninstall(config)
	uninstall.Timeout, uninstall.DeletionPropagation = timeout, "background"
	// A post-delete hook cannot be made in a namespace that is going. Once it is gone, the error is the same on every run.
	uninstall.Wait = ownNamespace
	_, err = uninstall.Run(in.Name)
	return err
}

func (h v3) update(original, target *resource.Info, _ Options, m method) error {
	_, err := h.client().Update(kube.ResourceList{original}, kube.ResourceList{target}, m.replace)
	return err
}

func (v3) remedies() []remedy {
	return []remedy{{"helm upgrade --force", reconcile.ReplaceTradeOff, Options{Replace: true}}}
}
