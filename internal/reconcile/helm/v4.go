package helm

import (
	"context"
	"errors"
	"io"
	"strconv"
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
	config.CustomTemplateFuncs = in.TemplateFuncs()
	config.HookOutputFunc = func(string, string, string) io.Writer { return io.Discard }
	return config, nil
}

func load(in render.Input, o Options) (*chartv2.Chart, map[string]any, error) {
	if err := in.RefuseLargeFiles(); err != nil && o.Controller != nil {
		return nil, nil, err
	}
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
	return revision{stored.Version, stored.Manifest, stored.ApplyMethod == string(releasev1.ApplyMethodServerSideApply)}, err
}

func (h v4) install(ctx context.Context, in render.Input, o Options) (revision, error) {
	config, err := h.configure(ctx, in, o, !in.Flux.Install.DisableWait)
	if err != nil {
		return revision{}, err
	}
	chart, values, err := load(in, o)
	if err != nil {
		return revision{}, err
	}
	install := action.NewInstall(config)
	install.ReleaseName, install.Namespace, install.Timeout = in.Name, in.Namespace, timeout
	install.WaitStrategy = kube.HookOnlyStrategy
	m := o.installMethod(in.Flux)
	install.ServerSideApply, install.ForceConflicts = m.serverSide, m.forceConflicts
	if o.Controller != nil {
		o.Controller.setInstall(install, in)
		// helm-controller never reads the older install.skipCRDs.
		if err := o.Controller.ApplyCRDs(ctx, in, in.Flux.Install.CRDs, m.serverSide); err != nil {
			return revision{}, err
		}
	}
	return v4Revision(install.RunWithContext(ctx, chart, values))
}

func (h v4) upgrade(ctx context.Context, in render.Input, o Options, dryRun bool) (revision, error) {
	config, err := h.configure(ctx, in, o, !in.Flux.Upgrade.DisableWait)
	if err != nil {
		return revision{}, err
	}
	chart, values, err := load(in, o)
	if err != nil {
		return revision{}, err
	}
	last, err := v4Revision(config.Releases.Last(in.Name))
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return revision{}, errNoRelease
	}
	if err != nil {
		return revision{}, err
	}
	m := o.upgradeMethod(in.Flux, last.serverSide)
	upgrade := action.NewUpgrade(config)
	upgrade.Namespace, upgrade.Timeout, upgrade.MaxHistory = in.Namespace, timeout, maxHistory
	upgrade.WaitStrategy, upgrade.ResetValues, upgrade.ReuseValues = kube.HookOnlyStrategy, !o.ReuseValues, o.ReuseValues
	upgrade.ServerSideApply, upgrade.ForceConflicts, upgrade.ForceReplace = strconv.FormatBool(m.serverSide), m.forceConflicts, m.replace
	if o.Controller != nil {
		o.Controller.setUpgrade(upgrade, in)
	}
	if dryRun {
		upgrade.DryRunStrategy = action.DryRunServer
	} else if o.Controller != nil {
		if err := o.Controller.ApplyCRDs(ctx, in, in.Flux.Upgrade.CRDs, m.serverSide); err != nil {
			return revision{}, err
		}
	}
	rendered, err := upgrade.RunWithContext(ctx, in.Name, chart, values)
	if errors.Is(err, driver.ErrNoDeployedReleases) {
		err = errNoRelease
	}
	return v4Revision(rendered, err)
}

func (h v4) rollback(ctx context.Context, in render.Input, o Options, to revision) error {
	config, err := h.configure(ctx, in, o, !in.Flux.Rollback.DisableWait)
	if err != nil {
		return err
	}
	m := o.rollbackMethod(in.Flux, to.serverSide)
	rollback := action.NewRollback(config)
	rollback.Version, rollback.Timeout, rollback.WaitStrategy = to.number, timeout, kube.HookOnlyStrategy
	rollback.ServerSideApply, rollback.ForceConflicts, rollback.ForceReplace = strconv.FormatBool(m.serverSide), m.forceConflicts, m.replace
	if o.Controller != nil {
		rollback.DisableHooks, rollback.CleanupOnFail = in.Flux.Rollback.DisableHooks, in.Flux.Rollback.CleanupOnFail
	}
	return rollback.Run(in.Name)
}

func (h v4) uninstall(ctx context.Context, in render.Input, o Options, ownNamespace bool) error {
	config, err := h.configure(ctx, in, o, false)
	if err != nil {
		return err
	}
	uninstall := action.NewUninstall(config)
	uninstall.Timeout, uninstall.WaitStrategy, uninstall.DeletionPropagation = timeout, kube.HookOnlyStrategy, "background"
	if o.Controller != nil {
		uninstall.DisableHooks, uninstall.KeepHistory = in.Flux.Uninstall.DisableHooks, in.Flux.Uninstall.KeepHistory
		uninstall.DeletionPropagation = in.Flux.Uninstall.GetDeletionPropagation()
	}
	_, err = uninstall.Run(in.Name)
	if err != nil && o.Controller != nil && ownNamespace {
		// helm-controller takes a release whose records are gone for uninstalled, whatever else failed.
		if _, lookupErr := config.Releases.Last(in.Name); errors.Is(lookupErr, driver.ErrReleaseNotFound) {
			return nil
		}
	}
	return err
}

func (h v4) update(original, target *resource.Info, o Options, m method) error {
	_, err := h.client(o).Update(kube.ResourceList{original}, kube.ResourceList{target},
		kube.ClientUpdateOptionServerSideApply(m.serverSide, m.forceConflicts), kube.ClientUpdateOptionForceReplace(m.replace))
	return err
}

func (v4) remedies() []remedy {
	return []remedy{
		// A release from Helm 3 stays client-side by default, and Helm then refuses --force-conflicts.
		{"helm upgrade --force-conflicts --server-side=true", "it also takes back fields that other controllers have changed", Options{ForceConflicts: true}},
		{"helm upgrade --server-side=false --force-replace", reconcile.ReplaceTradeOff, Options{ClientSide: true, Replace: true}},
	}
}
