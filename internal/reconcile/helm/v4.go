package helm

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"

	"helm.sh/helm/v4/pkg/action"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/release"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	"k8s.io/cli-runtime/pkg/resource"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/driftgate/driftgate/internal/reconcile"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/source/render"
)

// Controller is how helm-controller drives Helm 4. It also follows the release's FluxSettings.
type Controller struct {
	Manager    string
	PostRender func(in render.Input, manifests []byte) ([]byte, error)
}

type postRenderer func([]byte) ([]byte, error)

func (p postRenderer) Run(manifests *bytes.Buffer) (*bytes.Buffer, error) {
	changed, err := p(manifests.Bytes())
	return bytes.NewBuffer(changed), err
}

func (c *Controller) postRenderer(in render.Input) postRenderer {
	return func(manifests []byte) ([]byte, error) { return c.PostRender(in, manifests) }
}

type v4 struct{ sandbox *sandbox.Sandbox }

type v4Client struct {
	*kube.Client
	waiter kube.Waiter
}

// Build is as Helm 3's.
func (c v4Client) Build(reader io.Reader, _ bool) (kube.ResourceList, error) {
	return c.Client.Build(reader, false)
}

func (c v4Client) GetWaiter(kube.WaitStrategy) (kube.Waiter, error) { return c.waiter, nil }

func (c v4Client) GetWaiterWithOptions(kube.WaitStrategy, ...kube.WaitOption) (kube.Waiter, error) {
	return c.waiter, nil
}

var managerLock sync.Mutex

// client also sets the SDK's process-wide field manager. Helm 4 and Flux can therefore take turns
// in one process, as in a handover, but cannot run side by side: that is one reason for workers.
func (h v4) client(o Options) *kube.Client {
	managerLock.Lock()
	defer managerLock.Unlock()
	if kube.ManagedFieldsManager != o.manager() {
		kube.ManagedFieldsManager = o.manager()
	}
	return kube.New(h.sandbox.Getter(h.sandbox.Config(o.manager())))
}

// storageNamespace is where a release's records are kept.
func storageNamespace(in render.Input, o Options) string {
	if o.Controller != nil && in.Flux.StorageNamespace != "" {
		return in.Flux.StorageNamespace
	}
	return in.Namespace
}

func (h v4) configure(ctx context.Context, in render.Input, o Options, awaitReady bool) (*action.Configuration, error) {
	core, err := corev1.NewForConfig(h.sandbox.Config(o.manager()))
	if err != nil {
		return nil, err
	}
	client := h.client(o)
	client.Namespace = in.Namespace
	config := action.NewConfiguration()
	config.RESTClientGetter = h.sandbox.Getter(h.sandbox.LookupConfig())
	config.KubeClient = v4Client{client, waiter[kube.ResourceList]{ctx, h.sandbox, awaitReady && o.Controller != nil}}
	config.Releases = storage.Init(v4Storage{driver.NewSecrets(core.Secrets(storageNamespace(in, o)))})
	config.HookOutputFunc = func(string, string, string) io.Writer { return io.Discard }
	return config, nil
}

func load(in render.Input) (*chartv2.Chart, map[string]any, error) {
	chart, err := in.Chart()
	if err != nil {
		return nil, nil, err
	}
	values, err := in.Values()
	return chart, values, err
}

func v4Revision(rendered release.Releaser, err error) (revision, error) {
	stored, _ := rendered.(*releasev1.Release)
	if stored == nil {
		return revision{}, err
	}
	return revision{stored.Manifest, stored.ApplyMethod == string(releasev1.ApplyMethodServerSideApply)}, err
}

func (h v4) install(ctx context.Context, in render.Input, o Options) (revision, error) {
	config, err := h.configure(ctx, in, o, !in.Flux.Install.DisableWait)
	if err != nil {
		return revision{}, err
	}
	chart, values, err := load(in)
	if err != nil {
		return revision{}, err
	}
	install := action.NewInstall(config)
	install.ReleaseName, install.Namespace, install.Timeout = in.Name, in.Namespace, timeout
	install.WaitStrategy = kube.HookOnlyStrategy
	install.ServerSideApply, install.ForceConflicts = !o.ClientSide, o.ForceConflicts && !o.ClientSide
	if settings := in.Flux.Install; o.Controller != nil {
		install.PostRenderer, install.SkipCRDs = o.Controller.postRenderer(in), true
		install.TakeOwnership, install.DisableHooks = !settings.DisableTakeOwnership, settings.DisableHooks
		install.SkipSchemaValidation = settings.DisableSchemaValidation
	}
	return v4Revision(install.RunWithContext(ctx, chart, values))
}

// method says how the next revision is sent. Helm's "auto" keeps to the last revision's method,
// and helm-controller drops whichever of its two kinds of force does not go with that.
func method(config *action.Configuration, in render.Input, o Options) (serverSide string, _ Options, err error) {
	if o.Controller == nil {
		if o.ClientSide {
			return "false", o, nil
		}
		return "auto", o, nil
	}
	last, err := v4Revision(config.Releases.Last(in.Name))
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return "", o, errNoRelease
	}
	if !o.ClientSide && (last.serverSide || in.Flux.Upgrade.ServerSideApply == "enabled") {
		return "true", o.under(true), err
	}
	return "false", o.under(false), err
}

func (o Options) under(serverSide bool) Options {
	if o.Controller != nil {
		o.ForceConflicts, o.Replace = serverSide, o.Replace && !serverSide
	}
	return o
}

func (h v4) upgrade(ctx context.Context, in render.Input, o Options, dryRun bool) (revision, error) {
	config, err := h.configure(ctx, in, o, !in.Flux.Upgrade.DisableWait)
	if err != nil {
		return revision{}, err
	}
	chart, values, err := load(in)
	if err != nil {
		return revision{}, err
	}
	upgrade := action.NewUpgrade(config)
	if upgrade.ServerSideApply, o, err = method(config, in, o); err != nil {
		return revision{}, err
	}
	upgrade.Namespace, upgrade.Timeout, upgrade.MaxHistory = in.Namespace, timeout, maxHistory
	upgrade.WaitStrategy, upgrade.ResetValues = kube.HookOnlyStrategy, true
	upgrade.ForceReplace, upgrade.ForceConflicts = o.Replace, o.ForceConflicts
	if settings := in.Flux.Upgrade; o.Controller != nil {
		upgrade.PostRenderer = o.Controller.postRenderer(in)
		upgrade.TakeOwnership, upgrade.DisableHooks = !settings.DisableTakeOwnership, settings.DisableHooks
		upgrade.ResetValues, upgrade.ReuseValues = !settings.PreserveValues, settings.PreserveValues
		upgrade.SkipSchemaValidation, upgrade.CleanupOnFail = settings.DisableSchemaValidation, settings.CleanupOnFail
	}
	if dryRun {
		upgrade.DryRunStrategy = action.DryRunServer
	}
	rendered, err := upgrade.RunWithContext(ctx, in.Name, chart, values)
	if errors.Is(err, driver.ErrNoDeployedReleases) {
		err = errNoRelease
	}
	return v4Revision(rendered, err)
}

func (h v4) rollback(ctx context.Context, in render.Input, o Options) error {
	config, err := h.configure(ctx, in, o, true)
	if err != nil {
		return err
	}
	rollback := action.NewRollback(config)
	if rollback.ServerSideApply, o, err = method(config, in, o); err != nil {
		return err
	}
	rollback.Timeout, rollback.WaitStrategy = timeout, kube.HookOnlyStrategy
	rollback.ForceReplace, rollback.ForceConflicts = o.Replace, o.ForceConflicts
	return rollback.Run(in.Name)
}

func (h v4) uninstall(ctx context.Context, in render.Input, o Options) error {
	config, err := h.configure(ctx, in, o, false)
	if err != nil {
		return err
	}
	uninstall := action.NewUninstall(config)
	uninstall.Timeout, uninstall.WaitStrategy, uninstall.DeletionPropagation = timeout, kube.HookOnlyStrategy, "background"
	if settings := in.Flux.Uninstall; o.Controller != nil {
		uninstall.DisableHooks, uninstall.KeepHistory = settings.DisableHooks, settings.KeepHistory
		uninstall.DeletionPropagation = settings.GetDeletionPropagation()
	}
	_, err = uninstall.Run(in.Name)
	return err
}

func (h v4) update(original, target *resource.Info, o Options, serverSide bool) error {
	o = o.under(serverSide)
	_, err := h.client(o).Update(kube.ResourceList{original}, kube.ResourceList{target},
		kube.ClientUpdateOptionServerSideApply(serverSide, o.ForceConflicts), kube.ClientUpdateOptionForceReplace(o.Replace))
	return err
}

func (v4) remedies() []remedy {
	return []remedy{
		{"helm upgrade --force-conflicts", "it also takes back fields that other controllers have changed", Options{ForceConflicts: true}},
		{"helm upgrade --server-side=false --force-replace", reconcile.ReplaceTradeOff, Options{ClientSide: true, Replace: true}},
	}
}
